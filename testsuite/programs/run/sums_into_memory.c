/* Loops under `kernels` that sum into a member or an element. The near misses reach that place by
 * a second name, read the sum as it grows, or never touch a place that does not exist. */
#include <stdio.h>

enum { N = 500 };
static int failures;
#define EXPECT(test) ((test) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #test)))

typedef struct { int n, negative; double *x, energy, moment[2]; } State;

static void members(State *s) {
#pragma acc kernels present(s[0:1])
  for (int i = 0; i < s->n; i++) {
    s->energy += s->x[i] * s->x[i];
    for (int k = 0; k < 2; k++) s->moment[k] += (k + 1) * s->x[i];
    if (s->x[i] < 0) s->negative++;
  }
}

static void element(int rows, int columns, const double *x, double *sums, int at) {
#pragma acc kernels present(x[0:N])
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) sums[at] += x[i * columns + j];
}

/* With no columns there is no sum, but all the rest. */
static int beside_other_work(int columns, double *sums, int at, int *marks) {
  int i = -1;
#pragma acc kernels
  for (i = 0; i < N; i++) {
    marks[i] = i;
    for (int j = 0; j < columns; j++) sums[at] += j;
  }
  return i;
}

static void flag(const double *x, double least, int *is_found) {
#pragma acc kernels present(x[0:N]) copy(is_found[0:1])
  for (int i = 0; i < N; i++)
    if (x[i] > least) *is_found = 1;
}

static void in_order(double *x, int at, int *count) {
#pragma acc kernels present(x[0:N])
  for (int i = 0; i < N; i++) x[at] += x[i];
#pragma acc kernels present(x[0:N]) copy(count[0:1])
  for (int i = 0; i < N; i++) x[i] = ++count[0];
}

int main(void) {
  static double x[N];
  double sums[2] = {1, 2};
  int is_found = 0, count = 0;
  for (int i = 0; i < N; i++) x[i] = i % 2 ? 2 : -1;
  State s = {N, 1, x, 1, {1, 1}};
#pragma acc data copy(x)
  {
#pragma acc data copy(s) copyin(s.x[0:N])
    members(&s);
    EXPECT(s.energy == 1251 && s.moment[0] == 251 && s.moment[1] == 501 && s.negative == 251);
    element(10, 50, x, sums, 1);
    element(10, 0, x, NULL, 1 << 30);
    EXPECT(sums[0] == 1 && sums[1] == 252);
    static int marks[N];
    EXPECT(beside_other_work(0, sums, 1, marks) == N && marks[N - 1] == N - 1 && sums[1] == 252);
    flag(x, 2, &is_found), flag(x, 2, NULL);
    EXPECT(!is_found);
    flag(x, 1, &is_found);
    EXPECT(is_found);
    element(10, 50, x, x, 3);
#pragma acc update self(x)
    EXPECT(x[3] == 252);
    in_order(x, 2, &count);
  }
  EXPECT(x[N - 1] == N && count == N);
  return failures != 0;
}
