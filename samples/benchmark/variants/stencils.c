/* Variants of stencil with other neighbourhoods, and with rows behind pointers. Work is bytes
 * moved. */
#include "variant.h"

enum { N = 8001, M = 7999, EDGE = 399, CELLS = N * M };

static const double stencil_bytes = 8.0 * 512 * 512 * 512;

static void blur(int n, int m, float *out, const float *in) {
#pragma acc parallel loop collapse(2)
  for (int i = 2; i < n - 2; i++)
    for (int j = 2; j < m - 2; j++) {
      float sum = 0;
      for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++) sum += in[(i + y) * m + j + x];
      out[i * m + j] = sum * 0.04f;
    }
}

static void square_window(float *out, const float *in) {
  double ms;
  MEASURE(ms, 10, blur(N, M, out, in));
#pragma acc update self(out[0 : CELLS])
  for (int s = 0; s < SAMPLES; s++) {
    int at = (2 + sample(s, N - 4, 1)) * M + 2 + sample(s, M - 4, 2);
    double sum = 0;
    for (int k = 0; k < 25; k++) sum += in[at + (k / 5 - 2) * M + k % 5 - 2];
    expect_close(out[at], sum / 25, 1e-5);
  }
  report_variant("stencil", "5 by 5 points, in loops", ms, 8.0 * CELLS / stencil_bytes);
}

static void blur_cube(int n, float out[n][n][n], float in[n][n][n]) {
#pragma acc parallel loop collapse(3)
  for (int k = 1; k < n - 1; k++)
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < n - 1; i++) {
        float sum = 0;
        for (int z = -1; z < 2; z++)
          for (int y = -1; y < 2; y++)
            for (int x = -1; x < 2; x++) sum += in[k + z][j + y][i + x];
        out[k][j][i] = sum / 27;
      }
}

static void cubic_window(int n, float out[n][n][n], float in[n][n][n]) {
  double ms;
  MEASURE(ms, 10, blur_cube(n, out, in));
#pragma acc update self(out[0 : n])
  for (int s = 0; s < SAMPLES; s++) {
    int k = sample(s, n - 2, 1), j = sample(s, n - 2, 2), i = sample(s, n - 2, 3);
    double sum = 0;
    for (int at = 0; at < 27; at++) sum += in[k + at / 9][j + at / 3 % 3][i + at % 3];
    expect_close(out[k + 1][j + 1][i + 1], sum / 27, 1e-5);
  }
  report_variant("stencil", "27 points, in loops", ms, 8.0 * n * n * n / stencil_bytes);
}

static void relax_rows(int n, int m, double **out, double **in) {
#pragma acc parallel loop present(out[0 : n][0 : m], in[0 : n][0 : m])
  for (int i = 1; i < n - 1; i++)
#pragma acc loop
    for (int j = 1; j < m - 1; j++)
      out[i][j] = 0.25 * (in[i][j - 1] + in[i][j + 1] + in[i - 1][j] + in[i + 1][j]);
}

static void rows_behind_pointers(void) {
  static double *in[N], *out[N];
  double ms;
  for (int i = 0; i < N; i++) in[i] = random_doubles(M, i), out[i] = random_doubles(M, N + i);
#pragma acc data copyin(in[0 : N][0 : M]) copy(out[0 : N][0 : M])
  MEASURE(ms, 10, relax_rows(N, M, out, in));
  for (int s = 0; s < SAMPLES; s++) {
    int i = 1 + sample(s, N - 2, 1), j = 1 + sample(s, M - 2, 2);
    expect_close(out[i][j], (in[i][j - 1] + in[i][j + 1] + in[i - 1][j] + in[i + 1][j]) / 4, 1e-14);
  }
  report_variant("stencil", "5 points of a double **", ms, 16.0 * CELLS / stencil_bytes);
}

int main(void) {
  float *in = random_floats(CELLS, 1), *out = random_floats(CELLS, 2);
#pragma acc data copyin(in[0 : CELLS], out[0 : CELLS])
  {
    square_window(out, in);
    cubic_window(EDGE, (void *)out, (void *)in);
  }
  rows_behind_pointers();
}
