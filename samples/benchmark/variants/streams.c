/* Variants of triad, dot and histogram. Work is bytes moved. */
#include "variant.h"

enum { N = 100000007 };

static void triad_floats(float *a, const float *b, const float *c) {
  double ms;
  MEASURE(ms, 10, _Pragma("acc parallel loop") for (int i = 0; i < N; i++) a[i] = c[i] * 3 + b[i]);
#pragma acc update self(a[0 : N])
  for (int s = 0, i; s < SAMPLES; s++)
    i = sample(s, N, 1), expect_close(a[i], c[i] * 3 + b[i], 1e-6);
  report_variant("triad", "float, odd size", ms, 12.0 * N / (24.0 * (1 << 26)));
}

static void triad_unaligned(size_t n, float *a, const float *b, const float *c) {
  double ms;
  MEASURE(ms, 10, _Pragma("acc kernels") for (size_t i = n; i > 0; i--) a[i] = b[i - 1] - c[i + 1]);
#pragma acc update self(a[0 : N])
  for (int s = 0, i; s < SAMPLES; s++)
    i = 1 + sample(s, (int)n, 1), expect_close(a[i], b[i - 1] - c[i + 1], 0);
  report_variant("triad", "kernels, size_t, downwards, unaligned", ms,
                 12.0 * N / (24.0 * (1 << 26)));
}

static void larger_part(int n, float *a, const float *b, const float *c) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    if (b[i] > 0.5f)
      a[i] = b[i] + c[i];
    else
      a[i] = 0;
}

static void triad_branching(float *a, const float *b, const float *c) {
  double ms;
  MEASURE(ms, 10, larger_part(N, a, b, c));
#pragma acc update self(a[0 : N])
  for (int s = 0, i; s < SAMPLES; s++)
    i = sample(s, N, 1), expect_close(a[i], b[i] > 0.5f ? b[i] + c[i] : 0, 0);
  report_variant("triad", "float, with if and else", ms, 12.0 * N / (24.0 * (1 << 26)));
}

static double largest_gap(long n, const float *a, const float *b) {
  double gap = 0;
#pragma acc parallel loop
  for (long i = 0; i < n; i++) gap = fmax(gap, fabsf(a[i] - b[i]));
  return gap;
}

static void dot_maximum(const float *a, const float *b) {
  double ms, gap = 0, want = 0;
  MEASURE(ms, 10, gap = largest_gap(N, a, b));
  for (int i = 0; i < N; i++) want = fmax(want, fabsf(a[i] - b[i]));
  expect_close(gap, want, 0);
  report_variant("dot", "float maximum, odd size, no clause", ms, 8.0 * N / (16.0 * (1 << 26)));
}

static void count_by_threes(int bins, unsigned *count, const float *key) {
#pragma acc kernels loop independent
  for (int i = 0; i < N; i++) {
#pragma acc atomic
    count[(int)(key[i] * (float)(bins - 1))] += 3;
  }
}

static void histogram_pointer(const float *key) {
  enum { BINS = 1000 };
  unsigned count[BINS] = {0}, want[BINS] = {0};
  double ms;
#pragma acc data copy(count)
  MEASURE(ms, 3, count_by_threes(BINS, count, key));
  for (int i = 0; i < N; i++) want[(int)(key[i] * (float)(BINS - 1))] += 3 * 3 * (ROUNDS + 1);
  for (int bin = 0; bin < BINS; bin++) expect_close(count[bin], want[bin], 0);
  report_variant("histogram", "1,000 unsigned bins, counted at run time", ms,
                 (double)N / (1 << 26));
}

static void histogram_longs(const float *key) {
  enum { BINS = 64 };
  long count[BINS] = {0}, want[BINS] = {0};
  double ms;
#pragma acc data copy(count)
  MEASURE(
      ms, 3, _Pragma("acc parallel loop") for (int i = 0; i < N; i++) {
        _Pragma("acc atomic") count[(int)(key[i] * (BINS - 1))]++;
      });
  for (int i = 0; i < N; i++) want[(int)(key[i] * (BINS - 1))] += 3L * (ROUNDS + 1);
  for (int bin = 0; bin < BINS; bin++) expect_close((double)count[bin], (double)want[bin], 0);
  report_variant("histogram", "64 long bins", ms, (double)N / (1 << 26));
}

int main(void) {
  float *a = random_floats(N, 1), *b = random_floats(N, 2), *c = random_floats(N, 3);
#pragma acc data copyin(a[0 : N], b[0 : N], c[0 : N])
  {
    triad_floats(a, b, c);
    triad_unaligned(N - 2, a, b, c);
    triad_branching(a, b, c);
    dot_maximum(b, c);
    histogram_pointer(b);
    histogram_longs(b);
  }
}
