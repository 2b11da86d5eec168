/* C's objects where C++ has none like them: compound literals, variable-length arrays, and values
 * that device code can only carry. */
#ifndef ACC2GPU_C_OBJECTS_H
#define ACC2GPU_C_OBJECTS_H

#include "platform.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define ACC2GPU_ANYWHERE __host__ __device__ __forceinline__

namespace acc {

template <class T> struct type_holder {
  using type = T;
};

/* T, for a parameter that must not take part in deducing it. */
template <class T> using exactly = typename type_holder<T>::type;

template <class To, class From> ACC2GPU_ANYWHERE To bit_cast(const From &from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy((void *)&to, &from, sizeof to);
  return to;
}

__device__ inline void fail(const char *reason) {
  printf("acc2gpu: %s\n", reason);
  trap();
}

template <size_t size, size_t boundary> struct opaque {
  alignas(boundary) unsigned char bytes[size];
};

/* C++ does not copy a volatile struct. */
template <class T> ACC2GPU_ANYWHERE T &unqualified(volatile T &object) { return (T &)object; }

/* Gives a compound literal, or a variable whose declaration a jump may pass, its value. */
template <class T> ACC2GPU_ANYWHERE T &initialize(volatile T &object, const exactly<T> &value) {
  return unqualified(object) = value;
}

/* An array passed by value. */
template <class Array> struct boxed {
  Array elements;
};

template <class Array>
ACC2GPU_ANYWHERE Array &initialize_array(volatile void *array, const boxed<Array> &value) {
  __builtin_memcpy((void *)array, (const void *)&value, sizeof value);
  return *(Array *)array;
}

/* The storage of a variable-length array: the thread's own memory if it is small, else the heap. */
template <class T> struct variable_array {
  alignas(16) char small[512];
  T *elements;

  __device__ explicit variable_array(long length) {
    size_t bytes = length > 0 ? length * sizeof(T) : 0;
    elements = (T *)(bytes <= sizeof small ? small : malloc(bytes));
    if (!elements)
      fail("the device's heap has no room for a variable-length array; "
           "raise NVCOMPILER_ACC_CUDA_HEAPSIZE");
  }
  variable_array(const variable_array &) = delete;
  __device__ ~variable_array() {
    if ((char *)elements != small) free((void *)elements);
  }
};

/* For a value that no reference can be to, such as a packed member. */
template <class T> ACC2GPU_ANYWHERE T copied(T value) { return value; }

} // namespace acc
#endif
