/* Counts under `kernels`, with no `atomic`. The near misses read their counts, or round. */
#include <stdio.h>
#include <string.h>

enum { N = 6000, BINS = 50 };

static int out[2][N];
static long weights[2][BINS];
static float sums[2][BINS];

static void plain(int *count, const int *key, int on) {
#pragma acc kernels if(on)
  for (int i = 0; i < N; i++) count[key[i] % BINS]++;
}

static void two_tables(int *count, const int *key, int on) {
  long *weight = weights[on];
#pragma acc kernels copy(weight[0:BINS]) if(on)
  for (int y = 0; y < N / 100; y++)
    for (int x = 0; x < 100; x++) {
      int bin = key[y * 100 + x];
      if (bin % 3) count[bin] -= x;
      weight[BINS - 1 - bin] += y;
    }
}

static void ranks(int *count, const int *key, int on) {
#pragma acc kernels if(on)
  for (int i = BINS; i < N; i++) {
    count[key[i]]++;
    count[i] = count[key[i]];
  }
}

static void atomic_ranks(int *count, const int *key, int on) {
#pragma acc kernels if(on)
  for (int i = BINS; i < N; i++) {
    int rank;
    count[key[i]]++;
#pragma acc atomic read
    rank = count[key[i]];
#pragma acc atomic write
    count[i] = rank;
  }
}

static void own_keys(int *count, const int *key, int on) {
#pragma acc kernels if(on)
  for (int i = 0; i < N; i++) count[(count[key[i]] & 1023) % BINS] += 3;
}

static void rounding(int *count, const int *key, int on) {
  float *sum = sums[on];
  (void)count;
#pragma acc kernels copy(sum[0:BINS]) if(on)
  for (int i = 0; i < N; i++) sum[key[i]] += 1.0f / (i + 1);
}

int main(void) {
  void (*const cases[])(int *, const int *, int) = {plain, ranks, own_keys, rounding, plain, two_tables, atomic_ranks};
  for (int test = 0; test < 7; test++) {
    for (int on = 0; on < 2; on++) {
      int *count = out[on], key[N];
      for (int i = 0; i < N; i++) count[i] = i % 11, key[i] = i * 7 % BINS;
      /* In the fifth, the keys are the counts themselves. */
#pragma acc data copy(count[0:N]) copyin(key) if(on)
      cases[test](count, test == 4 ? count : key, on);
    }
    if (memcmp(out[0], out[1], sizeof out[0]) || memcmp(sums[0], sums[1], sizeof sums[0]) ||
        memcmp(weights[0], weights[1], sizeof weights[0]))
      return printf("case %d differs\n", test);
  }
  return 0;
}
