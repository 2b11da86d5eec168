/* The parts of the C library, and of GCC's built-in functions, that a toolkit lacks or gives
 * another type. translator/ir/library.c says which C function becomes which. */
#ifndef ACC2GPU_C_LIBRARY_H
#define ACC2GPU_C_LIBRARY_H

#include "../openacc.h"
#include "c_long_double.h"

#if !defined(__CUDA_ARCH__) && !defined(__HIPCC__)
/* <assert.h> would not declare it under NDEBUG. */
extern "C" void __assert_fail(const char *, const char *, unsigned, const char *) noexcept;
#endif

namespace acc {

/* A product that the host would have rounded: no compiler can fuse it with a later sum. */
template <class T> ACC2GPU_ANYWHERE T rounded(T product) {
#if defined(__CUDA_ARCH__)
  T exact;
  if constexpr (sizeof product == sizeof(float))
    exact = __fmul_rn(product, 1);
  else
    exact = __dmul_rn(product, 1);
  /* A copied NaN keeps its bits. With an early return instead, nvcc would pack no accesses. */
  return product != product ? product : exact;
#elif defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+v"(product));
  return product;
#else
  return *(volatile T *)&product;
#endif
}

template <class A, class B> ACC2GPU_ANYWHERE auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> ACC2GPU_ANYWHERE auto max(A a, B b) { return a < b ? b : a; }
ACC2GPU_ANYWHERE float min(float a, float b) { return fminf(a, b); }
ACC2GPU_ANYWHERE float max(float a, float b) { return fmaxf(a, b); }
ACC2GPU_ANYWHERE double min(double a, double b) { return fmin(a, b); }
ACC2GPU_ANYWHERE double max(double a, double b) { return fmax(a, b); }

/* A launcher evaluates this on the device's behalf, so the answer is the same there. */
ACC2GPU_ANYWHERE int on_device(int type) {
#ifdef __HIPCC__
  if (type == acc_device_radeon) return 1;
#endif
  return type == acc_device_not_host || type == acc_device_nvidia;
}

__device__ inline int gang_index() {
  return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

/* Floating point */

constexpr ACC2GPU_ANYWHERE double quiet_nan(const void *) { return __builtin_nan(""); }
constexpr ACC2GPU_ANYWHERE float quiet_nanf(const void *) { return __builtin_nanf(""); }

template <class T> ACC2GPU_ANYWHERE int is_nan(T x) { return isnan(x); }
template <class T> ACC2GPU_ANYWHERE int is_finite(T x) { return isfinite(x); }
template <class T> ACC2GPU_ANYWHERE int is_infinite(T x) { return !isinf(x) ? 0 : x < 0 ? -1 : 1; }
template <class T> ACC2GPU_ANYWHERE int sign_bit(T x) { return signbit(x); }

template <class T> ACC2GPU_ANYWHERE int is_normal(T x) {
  return isfinite(x) && fabs(x) >= T(sizeof x == sizeof(float) ? 0x1p-126 : 0x1p-1022);
}

ACC2GPU_ANYWHERE int is_normal(long_double x) {
  return isfinite(x) && x.parts().exponent > -x.bias;
}

template <class T>
ACC2GPU_ANYWHERE int classify(int nan, int infinite, int normal, int subnormal, int zero, T x) {
  return isnan(x) ? nan : isinf(x) ? infinite : is_normal(x) ? normal : x != 0 ? subnormal : zero;
}

#define ACC2GPU_COMPARISON template <class A, class B> ACC2GPU_ANYWHERE int
ACC2GPU_COMPARISON is_greater(A a, B b) { return a > b; }
ACC2GPU_COMPARISON is_greater_equal(A a, B b) { return a >= b; }
ACC2GPU_COMPARISON is_less(A a, B b) { return a < b; }
ACC2GPU_COMPARISON is_less_equal(A a, B b) { return a <= b; }
ACC2GPU_COMPARISON is_less_greater(A a, B b) { return a < b || a > b; }
ACC2GPU_COMPARISON is_unordered(A a, B b) { return !(a < b || a >= b); }
#undef ACC2GPU_COMPARISON

template <class T> ACC2GPU_ANYWHERE T next_toward(T from, long_double to) {
  if (from == to || isnan(to)) return T(to);
  return nextafter(from, T(from < to ? __builtin_huge_val() : -__builtin_huge_val()));
}

/* Bits */

template <class T> ACC2GPU_ANYWHERE int count_ones(T bits) {
#ifdef __CUDA_ARCH__
  return sizeof bits > sizeof(int) ? __popcll(bits) : __popc(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

template <class T> ACC2GPU_ANYWHERE int leading_zeros(T bits) {
#ifdef __CUDA_ARCH__
  return sizeof bits > sizeof(int) ? __clzll(bits) : __clz(bits);
#else
  return sizeof bits > sizeof(int) ? __builtin_clzll(bits) : __builtin_clz(bits);
#endif
}

template <class T> ACC2GPU_ANYWHERE int trailing_zeros(T bits) {
  return count_ones(~bits & (bits - 1));
}
template <class T> ACC2GPU_ANYWHERE int parity(T bits) { return count_ones(bits) & 1; }

ACC2GPU_ANYWHERE int first_set(unsigned long long bits) {
  return bits ? trailing_zeros(bits) + 1 : 0;
}

template <class T> ACC2GPU_ANYWHERE T swap_bytes(T bits) {
  T swapped = 0;
  for (size_t i = 0; i < sizeof bits; i++) swapped = swapped << 8 | (bits >> 8 * i & 0xff);
  return swapped;
}

/* Memory and strings. They take void pointers because the program's char may be unsigned. */

__host__ __device__ inline void *memmove(void *to, const void *from, size_t size) {
  for (size_t step = 0; step < size; step++) {
    size_t i = to < from ? step : size - 1 - step;
    ((char *)to)[i] = ((const char *)from)[i];
  }
  return to;
}

__host__ __device__ inline int compare_bytes(const void *a, const void *b, size_t size,
                                             bool is_text) {
  const unsigned char *left = (const unsigned char *)a, *right = (const unsigned char *)b;
  for (size_t i = 0; i < size; i++)
    if (left[i] != right[i] || (is_text && !left[i])) return left[i] - right[i];
  return 0;
}

ACC2GPU_ANYWHERE int memcmp(const void *a, const void *b, size_t size) {
  return compare_bytes(a, b, size, false);
}
ACC2GPU_ANYWHERE int strncmp(const void *a, const void *b, size_t size) {
  return compare_bytes(a, b, size, true);
}
ACC2GPU_ANYWHERE int strcmp(const void *a, const void *b) { return strncmp(a, b, ~size_t(0)); }

__host__ __device__ inline size_t strlen(const void *text) {
  size_t length = 0;
  while (((const char *)text)[length]) length++;
  return length;
}

__device__ inline void *calloc(size_t count, size_t size) {
  void *memory = size && count > ~size_t(0) / size ? nullptr : malloc(count * size);
  return memory ? memset(memory, 0, count * size) : nullptr;
}

/* Output */

__device__ inline int puts(const void *text) { return printf("%s\n", (const char *)text); }

__device__ inline int put_text(const void *text) { return printf("%s", (const char *)text), 0; }

/* Output appears when the host next waits, whatever the program asks. */
__device__ inline int flush() { return 0; }

__device__ inline int put_character(int character) {
  printf("%c", character);
  return (unsigned char)character;
}

__device__ inline void assertion_failed(const void *condition, const void *file, unsigned line,
                                        const void *function) {
  __assert_fail((const char *)condition, (const char *)file, line, (const char *)function);
}

} // namespace acc
#endif
