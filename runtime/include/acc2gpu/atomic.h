/* Atomic operations on every scalar of up to 8 bytes. Each returns the old value, and orders no
 * other access. The hardware's instruction is used where there is one, and else compare-and-swap.
 *
 * A GPU's atomics fault on a thread's own memory, so that is updated plainly. The test costs
 * nothing where the compiler can see which memory a pointer leads to. */
#ifndef ACC2GPU_ATOMIC_H
#define ACC2GPU_ATOMIC_H

#include "c_objects.h"

namespace acc {

template <size_t size> struct bits_holder;
template <> struct bits_holder<1> : type_holder<unsigned char> {};
template <> struct bits_holder<2> : type_holder<unsigned short> {};
template <> struct bits_holder<4> : type_holder<unsigned> {};
template <> struct bits_holder<8> : type_holder<unsigned long long> {};

template <class T> using bits_of = typename bits_holder<sizeof(T)>::type;
/* The narrowest unit that the hardware's atomics work on. */
template <class T> using word_of = typename bits_holder<(sizeof(T) < 4 ? 4 : sizeof(T))>::type;

template <class T>
__device__ __forceinline__ volatile bits_of<T> *bits_at(const volatile T *address) {
  if (alignof(T) < sizeof(T) && (size_t)address % sizeof(T))
    fail("an atomic float _Complex must be aligned to 8 bytes");
  return (volatile bits_of<T> *)address;
}

template <class T> __device__ __forceinline__ T atomic_load(const volatile T *address) {
  if (is_local((const T *)address)) return *(const T *)address;
  return bit_cast<T>(bits_of<T>(*bits_at(address)));
}

template <class T>
__device__ __forceinline__ void atomic_store(volatile T *address, exactly<T> value) {
  if (is_local((T *)address))
    *(T *)address = value;
  else
    *bits_at(address) = bit_cast<bits_of<T>>(value);
}

template <class T, class Update>
__device__ __forceinline__ T plain_update(T *address, Update update) {
  T old = *address;
  *address = update(old);
  return old;
}

#ifdef ACC2GPU_PLATFORM_EMU_H
/* The emulator checks a narrow target when it is read, and would take its neighbours for strays. */
__attribute__((no_sanitize("thread", "address"))) inline unsigned
swap_with_neighbours(unsigned *word, unsigned expected, unsigned value) {
  unsigned found = *word;
  if (found == expected) *word = value;
  return found;
}
#else
__device__ __forceinline__ unsigned swap_with_neighbours(unsigned *word, unsigned expected,
                                                         unsigned value) {
  return atomicCAS(word, expected, value);
}
#endif

/* Stores update(old). A narrow target is swapped within its word, whose other bytes are kept. */
template <class T, class Update>
__device__ __forceinline__ T atomic_update(volatile T *address, Update update) {
  using Bits = bits_of<T>;
  using Word = word_of<T>;
  if (is_local((T *)address)) return plain_update((T *)address, update);
  unsigned offset = sizeof(T) < sizeof(Word) ? (size_t)address % sizeof(Word) : 0,
           shift = 8 * offset;
  Word *word = (Word *)((char *)address - offset), mask = Word(Bits(-1)) << shift;
  for (Word seen = Word(*bits_at(address)) << shift;;) {
    T old = bit_cast<T>(Bits(seen >> shift)), next = update(old);
    Word wanted = (seen & ~mask) | Word(bit_cast<Bits>(next)) << shift;
    Word found = sizeof(T) < sizeof(Word) ? swap_with_neighbours((unsigned *)word, seen, wanted)
                                          : atomicCAS(word, seen, wanted);
    if (found == seen) return old;
    seen = found;
  }
}

template <class T>
__device__ __forceinline__ T atomic_exchange(volatile T *address, exactly<T> value) {
  auto replace = [&](T) { return value; };
  if constexpr (sizeof(T) < 4)
    return atomic_update(address, replace);
  else if (is_local((T *)address))
    return plain_update((T *)address, replace);
  else
    return bit_cast<T>(atomicExch((bits_of<T> *)bits_at(address), bit_cast<bits_of<T>>(value)));
}

/* The types that the toolkits' overloads take. An integer is added as unsigned, so it may wrap. */
template <class T> struct wrapping : type_holder<word_of<T>> {};
template <> struct wrapping<float> : type_holder<float> {};
template <> struct wrapping<double> : type_holder<double> {};

#define ACC2GPU_NATIVE_ATOMIC(name, instruction, is_bitwise, result)                               \
  template <class T> __device__ __forceinline__ T name(volatile T *address, exactly<T> value) {    \
    using Native = typename wrapping<T>::type;                                                     \
    auto update = [&](T old) { return T(result); };                                                \
    if constexpr (sizeof(T) < 4)                                                                   \
      return atomic_update(address, update);                                                       \
    else if (is_local((T *)address))                                                               \
      return plain_update((T *)address, update);                                                   \
    else if (is_bitwise && !has_bitwise_atomics((T *)address))                                     \
      return atomic_update(address, update);                                                       \
    else                                                                                           \
      return T(instruction((Native *)address, Native(value)));                                     \
  }

ACC2GPU_NATIVE_ATOMIC(atomic_add, atomicAdd, false, Native(old) + Native(value))
ACC2GPU_NATIVE_ATOMIC(atomic_and, atomicAnd, true, (old & value))
ACC2GPU_NATIVE_ATOMIC(atomic_or, atomicOr, true, old | value)
ACC2GPU_NATIVE_ATOMIC(atomic_xor, atomicXor, true, old ^ value)

#undef ACC2GPU_NATIVE_ATOMIC

/* The instruction flushes subnormal floats to zero. Beside an operand of 2^-101 or more, such a
 * target is rounded away in any case, and no sum is subnormal. */
__device__ __forceinline__ float atomic_add(volatile float *address, float value) {
  if (__builtin_expect(!(fabsf(value) < 0x1p-101f), 1)) return atomic_add<float>(address, value);
  float seen = atomic_load(address);
  if (bit_cast<unsigned>(seen + value) == bit_cast<unsigned>(seen)) return seen;
  return atomic_update(address, [&](float old) { return old + value; });
}

template <class T> __device__ __forceinline__ T atomic_sub(volatile T *address, exactly<T> value) {
  return atomic_add(address, T(-typename wrapping<T>::type(value)));
}

/* Floating-point updates whose old value nobody wants. */
template <class T>
__device__ __forceinline__ void scatter_add(volatile T *address, exactly<T> value) {
  add_by_runs(address, value, [&](T sum) { atomic_add(address, sum); });
}
template <class T>
__device__ __forceinline__ void scatter_sub(volatile T *address, exactly<T> value) {
  scatter_add(address, -value);
}

} // namespace acc
#endif
