/* The random numbers of <openacc_curand.h> where neither cuRAND nor hipRAND makes them: a hash of a
 * counter under a key, so that any position is reached at once. Valid as C and as C++. */
#ifndef ACC2GPU_GENERATOR_H
#define ACC2GPU_GENERATOR_H

#ifndef ACC2GPU_ANYWHERE
#define ACC2GPU_ANYWHERE __inline__
#endif

/* As large as the libraries' XORWOW state, which they keep in the same bytes. */
typedef struct curandStateXORWOW {
  unsigned long acc2gpu_position, acc2gpu_keys[2], acc2gpu_unused[3];
} curandStateXORWOW_t;

/* A bijection in which each bit depends on all: SplitMix64's finalizer. */
static ACC2GPU_ANYWHERE unsigned long acc2gpu_mix(unsigned long __x) {
  __x = (__x ^ __x >> 30) * 0xbf58476d1ce4e5b9UL;
  __x = (__x ^ __x >> 27) * 0x94d049bb133111ebUL;
  return __x ^ __x >> 31;
}

static ACC2GPU_ANYWHERE void acc2gpu_seed(unsigned long __seed, unsigned long __sequence,
                                          unsigned long __offset, curandStateXORWOW_t *__state) {
  curandStateXORWOW_t __fresh = {0, {0, 0}, {0, 0, 0}};
  __fresh.acc2gpu_position = __offset;
  __fresh.acc2gpu_keys[0] = acc2gpu_mix(__seed + 0x9e3779b97f4a7c15UL);
  __fresh.acc2gpu_keys[1] = acc2gpu_mix(__fresh.acc2gpu_keys[0] + acc2gpu_mix(__sequence + 1));
  *__state = __fresh;
}

static ACC2GPU_ANYWHERE unsigned acc2gpu_draw(curandStateXORWOW_t *__state) {
  unsigned long __x =
      acc2gpu_mix(__state->acc2gpu_position++ * 0x9e3779b97f4a7c15UL + __state->acc2gpu_keys[0]);
  return (unsigned)(acc2gpu_mix(__x ^ __state->acc2gpu_keys[1]) >> 32);
}

/* Above 0, and at most 1. */
static ACC2GPU_ANYWHERE float acc2gpu_uniform(curandStateXORWOW_t *__state) {
  return (float)((acc2gpu_draw(__state) >> 8) + 1) / 16777216.0f;
}

static ACC2GPU_ANYWHERE double acc2gpu_uniform_double(curandStateXORWOW_t *__state) {
  unsigned long __high = acc2gpu_draw(__state);
  return (double)((__high << 21 | acc2gpu_draw(__state) >> 11) + 1) / 9007199254740992.0;
}

/* The Box-Muller transform. */
static ACC2GPU_ANYWHERE double acc2gpu_normal(curandStateXORWOW_t *__state) {
  double __radius = sqrt(-2 * log(acc2gpu_uniform_double(__state)));
  return __radius * cos(6.283185307179586 * acc2gpu_uniform_double(__state));
}

#endif
