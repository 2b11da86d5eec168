/* <openacc_curand.h> for kernels. A file that uses it includes this after acc2gpu_device.h. */
#ifndef ACC2GPU_C_RANDOM_H
#define ACC2GPU_C_RANDOM_H

#if defined(__HIPCC__) && __has_include(<hiprand/hiprand_kernel.h>)
#include <hiprand/hiprand_kernel.h>
#define ACC2GPU_RAND(name) hiprand##name
#elif defined(__CUDACC__) && !defined(__HIPCC__) && __has_include(<curand_kernel.h>)
#include <curand_kernel.h>
#define ACC2GPU_RAND(name) curand##name
#else
#include "generator.h"
#define ACC2GPU_RAND(name) acc2gpu_own##name
using acc2gpu_ownState_t = curandStateXORWOW_t;
static __device__ inline void skipahead(unsigned long count, acc2gpu_ownState_t *state) {
  state->acc2gpu_position += count;
}
#define acc2gpu_own_init acc2gpu_seed
#define acc2gpu_own acc2gpu_draw
#define acc2gpu_own_uniform acc2gpu_uniform
#define acc2gpu_own_uniform_double acc2gpu_uniform_double
#define acc2gpu_own_normal acc2gpu_normal
#define acc2gpu_own_normal_double acc2gpu_normal
#endif

namespace acc::random {

/* The program's state as the library's type, for the length of one call. */
template <class State> struct borrowed {
  State *home;
  ACC2GPU_RAND(State_t) state;
  static_assert(sizeof state <= sizeof(State), "the generator's state does not fit");

  __device__ explicit borrowed(State *home, bool is_seeded = true) : home(home), state() {
    if (is_seeded) __builtin_memcpy((void *)&state, home, sizeof state);
  }
  __device__ ~borrowed() { __builtin_memcpy(home, (const void *)&state, sizeof state); }
};

template <class State>
__device__ void init(unsigned long long seed, unsigned long long sequence,
                     unsigned long long offset, State *home) {
  borrowed<State> generator(home, false);
  ACC2GPU_RAND(_init)(seed, sequence, offset, &generator.state);
}

template <class State> __device__ void skip(unsigned long long count, State *home) {
  borrowed<State> generator(home);
  ::skipahead(count, &generator.state);
}

#define ACC2GPU_DRAW(Result, name, suffix)                                                         \
  template <class State> __device__ Result name(State *home) {                                     \
    borrowed<State> generator(home);                                                               \
    return ACC2GPU_RAND(suffix)(&generator.state);                                                 \
  }
ACC2GPU_DRAW(unsigned, bits, )
ACC2GPU_DRAW(float, uniform, _uniform)
ACC2GPU_DRAW(double, uniform_double, _uniform_double)
ACC2GPU_DRAW(float, normal, _normal)
ACC2GPU_DRAW(double, normal_double, _normal_double)
#undef ACC2GPU_DRAW

} // namespace acc::random
#endif
