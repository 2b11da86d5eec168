/* Passes that try a copy of a region, and give it up, must leave these as they were. */
#include <assert.h>

#define LARGER(x, y) __extension__({ double left = (x), right = (y); left > right ? left : right; })

enum { N = 100 };

static void alone(int n, double *a, const double *b) {
#pragma acc parallel loop present(a[0:n], b[0:n])
  for (int i = 0; i < n; i++) a[i] = LARGER(b[i], LARGER(i, 7));
}

static double in_a_row(int n, double *a, double *b) {
  double sum = 0;
#pragma acc parallel loop present(a[0:n], b[0:n])
  for (int i = 0; i < n; i++) {
    assert(a[i] >= 7);
    b[i] = a[i] + 1;
  }
#pragma acc kernels loop reduction(+:sum) present(b[0:n])
  for (int i = 0; i < n; i++) sum += LARGER(b[i], n / 2);
  return sum;
}

int main(void) {
  double a[N], b[N], sum, wanted = 0;
  for (int i = 0; i < N; i++) b[i] = i % 2 * 60;
#pragma acc data create(a) copyin(b)
  {
    alone(N, a, b);
    sum = in_a_row(N, a, b);
  }
  for (int i = 0; i < N; i++) wanted += LARGER(LARGER(i % 2 * 60, i) + 1, N / 2);
  return sum != wanted;
}
