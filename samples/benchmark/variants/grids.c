/* Variants of jacobi, stencil, transpose and matvec. Work is bytes moved. */
#include "variant.h"

enum { CELLS = 8191 * 6007 };

static double relax(int n, int m, double u[n][m], double next[n][m], double f[n][m]) {
  double change = 0;
#pragma acc parallel loop collapse(2) reduction(max : change)
  for (int j = 1; j <= m - 2; j++)
    for (int i = 1; i <= n - 2; i++) {
      next[i][j] = (f[i][j] + u[i + 1][j] + u[i - 1][j] + u[i][j + 1] + u[i][j - 1]) / 4;
      change = fmax(fabs(u[i][j] - next[i][j]), change);
    }
  return change;
}

static void jacobi_swapped(int n, int m, double u[n][m], double next[n][m], double f[n][m]) {
  double ms, change = 0;
  MEASURE(ms, 10, change = relax(n, m, u, next, f));
#pragma acc update self(next[0 : n])
  for (int s = 0; s < SAMPLES; s++) {
    int i = 1 + sample(s, n - 2, 1), j = 1 + sample(s, m - 2, 2);
    expect_close(next[i][j], (f[i][j] + u[i + 1][j] + u[i - 1][j] + u[i][j + 1] + u[i][j - 1]) / 4,
                 1e-14);
    expect_close(fmax(fabs(u[i][j] - next[i][j]), change), change, 0);
  }
  report_variant("jacobi", "array parameters, loops swapped, odd sizes", ms,
                 24.0 * n * m / (40.0 * 4096 * 4096));
}

static double seven_points(const double *in, int at, int row, int plane) {
  return in[at - plane] + in[at - row] + in[at - 1] - 6 * in[at] + in[at + 1] + in[at + row] +
         in[at + plane];
}

static void laplacian(int nx, int ny, int nz, double *out, const double *in) {
#pragma acc kernels
  for (int z = 1; z < nz - 1; z++)
    for (int y = 1; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++) {
        int at = (z * ny + y) * nx + x;
        out[at] = in[at - nx * ny] + in[at - nx] + in[at - 1] - 6 * in[at] + in[at + 1] +
                  in[at + nx] + in[at + nx * ny];
      }
}

static void stencil_flat(int nx, int ny, int nz, double *out, const double *in) {
  double ms;
  MEASURE(ms, 10, laplacian(nx, ny, nz, out, in));
#pragma acc update self(out[0 : CELLS])
  for (int s = 0; s < SAMPLES; s++) {
    int at = ((1 + sample(s, nz - 2, 1)) * ny + 1 + sample(s, ny - 2, 2)) * nx + 1 +
             sample(s, nx - 2, 3);
    expect_close(out[at], seven_points(in, at, nx, nx * ny), 1e-9);
  }
  report_variant("stencil", "double, kernels, flat index, odd sizes", ms,
                 16.0 * nx * ny * nz / (8.0 * 512 * 512 * 512));
}

static void transpose_scaled(int n, int m, double *out, const double *in) {
  double ms;
  MEASURE(ms, 10,
          _Pragma("acc parallel loop") for (int j = 0; j < m; j++) for (int i = 0; i < n; i++)
              out[j * n + i] = 2 * in[i * m + j]);
#pragma acc update self(out[0 : CELLS])
  for (int s = 0; s < SAMPLES; s++) {
    int i = sample(s, n, 1), j = sample(s, m, 2);
    expect_close(out[j * n + i], 2 * in[i * m + j], 0);
  }
  report_variant("transpose", "double, no tile clause, odd sizes", ms,
                 16.0 * n * m / (8.0 * 8192 * 8192));
}

static void both_products(int n, int m, const double *a, const double *x, double *rows,
                          double *columns) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    rows[i] = 0;
    for (int j = 0; j < m; j++) rows[i] += x[j] * a[i * m + j];
  }
#pragma acc kernels
  for (int j = 0; j < m; j++) {
    columns[j] = 0;
    for (int i = 0; i < n; i++) columns[j] = columns[j] + x[i] * a[i * m + j];
  }
}

static void matvec_in_place(int n, int m, const double *a, const double *x, double *results) {
  double ms;
  MEASURE(ms, 10, both_products(n, m, a, x, results, results + n));
#pragma acc update self(results[0 : n + m])
  for (int s = 0; s < SAMPLES; s++) {
    int row = sample(s, n, 1), column = sample(s, m, 2);
    double across = 0, down = 0;
    for (int j = 0; j < m; j++) across += x[j] * a[row * m + j];
    for (int i = 0; i < n; i++) down += x[i] * a[i * m + column];
    expect_close(results[row], across, 1e-12);
    expect_close(results[n + column], down, 1e-12);
  }
  report_variant("matvec", "sums kept in the arrays, odd sizes", ms,
                 (double)n * m / (8192.0 * 8192));
}

static void matvec_few_rows(int n, int m, const double *a, const double *x, double *results) {
  double ms;
  MEASURE(
      ms, 3, _Pragma("acc kernels") for (int i = 0; i < n; i++) {
        results[i] = 0;
        for (int j = 0; j < m; j++) results[i] += a[i * m + j] * x[j];
      });
#pragma acc update self(results[0 : n])
  double last = 0;
  for (int j = 0; j < m; j++) last += a[(n - 1) * m + j] * x[j];
  expect_close(results[n - 1], last, 1e-11);
  report_variant("matvec", "only 20 rows", ms, (n + 1.0) * m / (2.0 * 8192 * 8192));
}

int main(void) {
  double *a = random_doubles(CELLS, 1), *b = random_doubles(CELLS, 2),
         *out = random_doubles(CELLS, 3);
#pragma acc data copyin(a[0 : CELLS], b[0 : CELLS], out[0 : CELLS])
  {
    jacobi_swapped(5003, 6007, (void *)a, (void *)out, (void *)b);
    stencil_flat(365, 371, 359, out, a);
    transpose_scaled(8191, 6007, out, a);
    matvec_in_place(8191, 6007, a, b, out);
    matvec_few_rows(20, CELLS / 20, a, b, out);
  }
}
