/* Inputs, timing and reporting shared by each OpenACC program and its CUDA twin. */
#ifndef YARDSTICK_H
#define YARDSTICK_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 7 };

/* A repeatable pseudo-random number in [0, 1). */
static inline double noise(uint64_t index, uint64_t seed) {
  uint64_t x = (index + 1) * 0x9e3779b97f4a7c15u + seed * 0xd1b54a32d192ed03u;
  x = (x ^ (x >> 31)) * 0xbf58476d1ce4e5b9u;
  return (double)((x ^ (x >> 29)) >> 11) * 0x1p-53;
}

static inline double *random_doubles(size_t n, uint64_t seed) {
  double *a = (double *)malloc(n * sizeof *a);
  for (size_t i = 0; i < n; i++) a[i] = noise(i, seed);
  return a;
}

static inline float *random_floats(size_t n, uint64_t seed) {
  float *a = (float *)malloc(n * sizeof *a);
  for (size_t i = 0; i < n; i++) a[i] = (float)noise(i, seed);
  return a;
}

/* Signed weights by position: a misplaced or missing element does not average out. */
#define CHECKSUM(sum, a, n)                                                                        \
  double sum = 0;                                                                                  \
  for (size_t at_ = 0; at_ < (size_t)(n); at_++) sum += (double)(a)[at_] * (noise(at_, 99) - 0.5)

static inline double now_ms(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec * 1e3 + (double)t.tv_nsec * 1e-6;
}

static inline int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Median wall time of one step: ROUNDS rounds of `steps` steps, after one warm-up round. The
 * volatile counter keeps acc2gpu from batching the steps, so each ends with a wait, as a twin's
 * does. */
#define MEASURE(ms, steps, ...)                                                                    \
  do {                                                                                             \
    double times_[ROUNDS + 1];                                                                     \
    for (int round_ = 0; round_ <= ROUNDS; round_++) {                                             \
      double start_ = now_ms();                                                                    \
      for (volatile int step_ = 0; step_ < (steps); step_++) {                                     \
        __VA_ARGS__;                                                                               \
      }                                                                                            \
      times_[round_] = (now_ms() - start_) / (steps);                                              \
    }                                                                                              \
    qsort(times_ + 1, ROUNDS, sizeof *times_, ascending);                                          \
    (ms) = times_[1 + ROUNDS / 2];                                                                 \
  } while (0)

static inline void report(const char *name, double ms, double checksum) {
  printf("%s %.5f %.9e\n", name, ms, checksum);
}

#endif
