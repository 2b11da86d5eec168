/* <ctype.h> in the "C" locale, and <string.h>. Pointers are void because the program's char may be
 * unsigned. */
#ifndef ACC2GPU_C_TEXT_H
#define ACC2GPU_C_TEXT_H

#include "c_library.h"

namespace acc {

/* As glibc numbers them, since its macros test these bits. */
namespace character {
enum {
  blank = 1,
  cntrl = 2,
  punct = 4,
  alnum = 8,
  upper = 0x100,
  lower = 0x200,
  alpha = 0x400,
  digit = 0x800,
  xdigit = 0x1000,
  space = 0x2000,
  print = 0x4000,
  graph = 0x8000
};
}

ACC2GPU_ANYWHERE unsigned short character_classes(int c) {
  using namespace character;
  if (c < 0 || c > 127) return 0;
  if (c == ' ') return blank | space | print;
  if (c < ' ' || c == 127)
    return cntrl | (c >= '\t' && c <= '\r' ? space : 0) | (c == '\t' ? blank : 0);
  if (c >= '0' && c <= '9') return print | graph | alnum | digit | xdigit;
  int small = c | 32;
  if (small < 'a' || small > 'z') return print | graph | punct;
  return print | graph | alnum | alpha | (c == small ? lower : upper) | (small <= 'f' ? xdigit : 0);
}

#define ACC2GPU_CLASS(name)                                                                        \
  ACC2GPU_ANYWHERE int is##name(int c) { return character_classes(c) & character::name; }
ACC2GPU_CLASS(alnum)
ACC2GPU_CLASS(alpha)
ACC2GPU_CLASS(blank)
ACC2GPU_CLASS(cntrl)
ACC2GPU_CLASS(digit)
ACC2GPU_CLASS(graph)
ACC2GPU_CLASS(lower)
ACC2GPU_CLASS(print)
ACC2GPU_CLASS(punct)
ACC2GPU_CLASS(space)
ACC2GPU_CLASS(upper)
ACC2GPU_CLASS(xdigit)
#undef ACC2GPU_CLASS

ACC2GPU_ANYWHERE int is_ascii(int c) { return !(c & ~127); }

/* glibc takes a negative char for the unsigned one. */
ACC2GPU_ANYWHERE int as_byte(int c) { return c >= -128 && c < -1 ? c + 256 : c; }
ACC2GPU_ANYWHERE int tolower(int c) { return c >= 'A' && c <= 'Z' ? c + 32 : as_byte(c); }
ACC2GPU_ANYWHERE int toupper(int c) { return c >= 'a' && c <= 'z' ? c - 32 : as_byte(c); }

ACC2GPU_ANYWHERE const unsigned char *bytes_at(const void *text) {
  return (const unsigned char *)text;
}

__host__ __device__ inline void *memchr(const void *memory, int c, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (bytes_at(memory)[i] == (unsigned char)c) return (char *)memory + i;
  return nullptr;
}

__host__ __device__ inline size_t strnlen(const void *text, size_t most) {
  size_t length = 0;
  while (length < most && bytes_at(text)[length]) length++;
  return length;
}

__host__ __device__ inline int strncasecmp(const void *a, const void *b, size_t size) {
  for (size_t i = 0; i < size; i++) {
    int left = tolower(bytes_at(a)[i]), right = tolower(bytes_at(b)[i]);
    if (left != right || !left) return left - right;
  }
  return 0;
}

ACC2GPU_ANYWHERE int strcasecmp(const void *a, const void *b) {
  return strncasecmp(a, b, ~size_t(0));
}

/* How many characters at the start are all in the set, or all not. */
__host__ __device__ inline size_t span_in(const void *text, const void *set, bool is_in) {
  size_t length = 0, members = strlen(set);
  while (bytes_at(text)[length] && !!memchr(set, bytes_at(text)[length], members) == is_in)
    length++;
  return length;
}

ACC2GPU_ANYWHERE size_t strspn(const void *text, const void *set) {
  return span_in(text, set, true);
}
ACC2GPU_ANYWHERE size_t strcspn(const void *text, const void *set) {
  return span_in(text, set, false);
}

ACC2GPU_ANYWHERE void zero_bytes(void *to, size_t size) { memset(to, 0, size); }
ACC2GPU_ANYWHERE void copy_bytes(const void *from, void *to, size_t size) {
  acc::memmove(to, from, size);
}

__host__ __device__ inline void *memccpy(void *to, const void *from, int last, size_t most) {
  const void *found = acc::memchr(from, last, most);
  size_t size = found ? bytes_at(found) - bytes_at(from) + 1 : most;
  memcpy(to, from, size);
  return found ? (char *)to + size : nullptr;
}

/* These return a pointer to the char that they were given. */

template <class T> __host__ __device__ T *strchr(const T *text, int c) {
  return (T *)memchr(text, c, strlen(text) + 1);
}

template <class T> __host__ __device__ T *strrchr(const T *text, int c) {
  for (size_t i = strlen(text) + 1; i--;)
    if (bytes_at(text)[i] == (unsigned char)c) return (T *)text + i;
  return nullptr;
}

template <class T> __host__ __device__ T *strpbrk(const T *text, const void *set) {
  text += strcspn(text, set);
  return *text ? (T *)text : nullptr;
}

template <class T> __host__ __device__ T *strstr(const T *text, const void *part) {
  for (size_t length = strlen(part); strncmp(text, part, length); text++)
    if (!*text) return nullptr;
  return (T *)text;
}

template <class T> __host__ __device__ T *strncpy(T *to, const void *from, size_t size) {
  size_t length = strnlen(from, size);
  for (size_t i = 0; i < size; i++) to[i] = i < length ? bytes_at(from)[i] : 0;
  return to;
}

template <class T> __host__ __device__ T *stpncpy(T *to, const void *from, size_t size) {
  return acc::strncpy(to, from, size) + strnlen(from, size);
}

template <class T> __host__ __device__ T *stpcpy(T *to, const void *from) {
  size_t length = strlen(from);
  return acc::strncpy(to, from, length + 1) + length;
}

template <class T> __host__ __device__ T *strcpy(T *to, const void *from) {
  acc::stpcpy(to, from);
  return to;
}

template <class T> __host__ __device__ T *strncat(T *to, const void *from, size_t most) {
  size_t length = strnlen(from, most);
  acc::strncpy(to + strlen(to), from, length)[length] = 0;
  return to;
}

template <class T> __host__ __device__ T *strcat(T *to, const void *from) {
  return acc::strncat(to, from, ~size_t(0));
}

} // namespace acc
#endif
