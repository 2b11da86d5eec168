/* The place of a minimum or maximum is the one that C gives, with ties, NaN and empty loops. */
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 6000, ROWS = 5, WIDTH = N / ROWS };

static void pivot(float *a, int n, double *out, int on) {
  float big = 0;
  int at = -1;
#pragma acc kernels if(on)
  for (int i = 0; i < n; i++)
    if (fabsf(a[i]) > big) big = fabsf(a[i]), at = i;
  out[0] = big, out[1] = at;
}

static void last_and_first(float *a, int n, double *out, int on) {
  double least = a[0], most = -INFINITY, sum = 0;
  long low = -1, high = -1;
#pragma acc parallel loop copy(least, most, low, high, sum) if(on)
  for (int i = n - 1; i >= 0; i--) {
    if (i % 5 && a[i] <= least) {
      low = i;
      least = a[i];
    }
    if (most < a[i]) most = a[i], high = 2 * i;
    sum += i;
  }
  out[0] = least, out[1] = low, out[2] = most, out[3] = high, out[4] = sum;
}

static void in_a_plane(float *a, int n, double *out, int on) {
  float most = -INFINITY, beside = 0;
  int row = -1, column = -1;
#pragma acc kernels if(on)
  for (int y = 0; y < n / 100; y++)
    for (int x = 98; x >= 0; x--) {
      int k = y * 100 + x;
      if (a[k] >= most) most = a[k], row = y, column = x, beside = a[k + 1];
    }
  out[0] = most, out[1] = row, out[2] = column, out[3] = beside;
}

static void by_subscript(float *a, int n, double *out, int on) {
#pragma acc parallel loop present(a[0:N]) copy(out[0:ROWS]) if(on)
  for (int y = 0; y < ROWS; y++) {
    int at = n ? 0 : -(1 << 28);
    for (int x = 1; x < n / ROWS; x++)
      if (a[y * WIDTH + x] < a[y * WIDTH + at]) at = x;
    out[y] = at;
  }
}

static void nearest(float *a, int n, double *out, int on) {
#pragma acc parallel loop present(a[0:N]) copy(out[0:N]) if(on)
  for (int i = 0; i < n / 4; i++) {
    float best = INFINITY;
    int at = -1;
    for (int k = 0; k < n / 600; k++) {
      float d = 0;
      for (int j = 0; j < n / 1500; j++) d += fabsf(a[4 * i + j] - a[N / 2 + 4 * k + j]);
      if (d < best) best = d, at = k;
    }
    out[i] = at;
  }
}

/* The near misses: a load that the loop changes later, and a value that is rounded when kept. */
static void overwritten(float *a, int n, double *out, int on) {
  float least = 99, seen = 0;
#pragma acc kernels present(a[0:N]) if(on)
  for (int i = 0; i < n; i++) {
    float value = a[i];
    if (value < least) least = value, seen = a[i];
    a[i] = 7;
  }
  out[0] = least, out[1] = seen;
}

static void rounded(float *a, int n, double *out, int on) {
  float least = 99;
  int at = -1;
#pragma acc kernels if(on)
  for (int i = 0; i < n; i++)
    if (a[i] - 1e-9 < least) least = a[i] - 1e-9, at = i;
  out[0] = least, out[1] = at;
}

/* The comparison keeps the rest of the test from dividing by zero. */
static void guarding(float *a, int n, double *out, int on) {
  float least = 0;
  int at = -1;
#pragma acc kernels if(on)
  for (int i = 0; i < n; i++)
    if (a[i] < least && i / (a[i] < 0 ? 2 : n - N) % 2) least = a[i], at = i;
  out[0] = least, out[1] = at;
}

static float value_at(int i, int data) {
  if (data == 1 && i % 3 == 0) return NAN;
  return data == 2 ? -INFINITY : data == 3 ? i % 2 ? 0.0f : -0.0f : (float)(i * 37 % 101 - 50);
}

int main(void) {
  void (*const cases[])(float *, int, double *, int) = {
      pivot, last_and_first, in_a_plane, by_subscript, nearest, overwritten, rounded, guarding};
  static double out[2][N];
  static float a[N];
  for (unsigned test = 0; test < sizeof cases / sizeof *cases; test++)
    for (int data = 0; data < 5; data++) {
      memset(out, 0, sizeof out);
      for (int on = 0; on < 2; on++) {
        for (int i = 0; i < N; i++) a[i] = value_at(i, data);
#pragma acc data copyin(a) if(on)
        cases[test](a, data == 4 ? 0 : N, out[on], on);
      }
      if (memcmp(out[0], out[1], sizeof out[0])) return printf("case %u, data %d\n", test, data);
    }
  return 0;
}
