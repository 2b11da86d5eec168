/* Groups of regions whose helpers pass structs, cast to rows, set scalars or use a queue. */
#include <stdio.h>

enum { N = 60, M = 10 };
static int failures;
#define EXPECT(test) ((test) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #test)))

typedef struct { int n; double *v; } Vector;
typedef struct { double sum, squares; } Sums;

static Sums sums(Vector a) {
  double sum, squares = 0;
#pragma acc kernels present(a.v[0:a.n])
  {
    sum = 0;
    for (int i = 0; i < a.n; i++) sum += a.v[i], squares += a.v[i] * a.v[i];
  }
  return (Sums){sum, squares};
}

static void fill(Vector a, double value, int is_on_device) {
#pragma acc data copyout(a.v[0:a.n]) if(is_on_device)
#pragma acc parallel if(is_on_device)
  {
    double half = value / 2;
#pragma acc loop
    for (int i = 0; i < a.n; i++) a.v[i] = 2 * half;
  }
}

/* A copy keeps the length that it was made with. */
static void raise_half(Vector x, Sums *last) {
  Vector whole = x;
  x.n /= 2;
  *last = sums(whole);
  fill(x, last->sum / whole.n + 1, last != NULL);
}

static int by_value(Vector x, int steps, Sums *last) {
  fill(x, 1, 1);
  while (steps--) raise_half(x, last);
  return steps;
}

static void number(int rows, int columns, double *flat) {
  double(*a)[columns] = (double(*)[columns])flat;
#pragma acc parallel loop collapse(2) present(a[0:rows])
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) a[i][j] = 100 * i + j;
}

static double column_sum(int rows, const double *flat, int column) {
  const double(*a)[2][M / 2] = (const void *)flat;
  double sum = 0;
#pragma acc parallel loop reduction(+:sum) present(a[0:rows][0:2][0:M / 2])
  for (int i = 0; i < rows; i++) sum += a[i][1][column];
  return sum;
}

static double as_rows(double *x) {
  number(N / M, M, x);
  double first = column_sum(N / M, x, 1);
#pragma acc serial present(x[0:N])
  x[M / 2] = first;
  return column_sum(2, x, 0);
}

static double queued_sum(const double *x) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum) present(x[0:N]) async(1)
  for (int i = 0; i < N; i++) sum += x[i];
#pragma acc wait(1)
  return sum;
}

/* The first wait may bring `*shift`. */
static double in_a_queue(double *x, const double *shift) {
  int step = 0;
  do {
    double mean = queued_sum(x) / N, by = *shift;
#pragma acc parallel loop present(x[0:N]) async(1)
    for (int i = 0; i < N; i++) x[i] += mean + by;
  } while (++step < 2);
#pragma acc wait
  return step * queued_sum(x);
}

static double on_the_device(double *x, double *y) {
  double sum = 0;
#pragma acc data copy(sum)
  {
#pragma acc parallel loop reduction(+:sum) present(x[0:N]) async(2)
    for (int i = 0; i < N; i++) sum += x[i];
#pragma acc parallel loop present(y[0:N]) async(2)
    for (int i = 0; i < N; i++) y[i] = sum;
#pragma acc parallel loop present(x[0:N], y[0:N], sum) async(2)
    for (int i = 0; i < N; i++) x[i] = y[i] + sum;
#pragma acc wait(2)
  }
  return sum;
}

int main(void) {
  static double x[N], y[N];
  Sums last;
#pragma acc data create(x, y)
  {
    EXPECT(by_value((Vector){N, x}, 2, &last) == -1 && last.sum == 90 && last.squares == 150);
    EXPECT(as_rows(x) == 1536 + 105);
    fill((Vector){N, x}, 1, 1), fill((Vector){N, y}, 5, 1);
    EXPECT(in_a_queue(x, &last.sum) == 2 * N * 274);
#pragma acc update self(y[0:1]) async(1)
    EXPECT(in_a_queue(x, y) == 2 * N * 1111);
    EXPECT(on_the_device(x, y) == N * 1111);
    EXPECT(queued_sum(x) == 2 * N * N * 1111);
  }
  return failures != 0;
}
