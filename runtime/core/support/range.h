/* Ranges of addresses. Integers, because a section's base may lie outside any object. */
#ifndef CORE_SUPPORT_RANGE_H
#define CORE_SUPPORT_RANGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Range {
  uintptr_t low, high;
} Range;

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t larger(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

/* As memcpy, with no call for the usual sizes of a scalar. */
static inline void copy_value(void *to, const void *from, size_t bytes) {
  if (bytes == sizeof(uint64_t))
    memcpy(to, from, sizeof(uint64_t));
  else if (bytes == sizeof(uint32_t))
    memcpy(to, from, sizeof(uint32_t));
  else
    memcpy(to, from, bytes);
}

static inline Range range_at(const volatile void *start, size_t bytes) {
  return (Range){(uintptr_t)start, (uintptr_t)start + bytes};
}

static inline Range shifted(Range range, uintptr_t by) {
  return (Range){range.low + by, range.high + by};
}

static inline size_t range_size(Range range) { return range.high - range.low; }
static inline bool is_empty(Range range) { return range.low >= range.high; }

static inline bool covers(Range outer, Range inner) {
  return outer.low <= inner.low && inner.high <= outer.high;
}

/* All of memory stands for a range that is not known. */
static inline Range all_memory(void) { return (Range){0, UINTPTR_MAX}; }
static inline bool is_unknown(Range range) { return !range.low && range.high == UINTPTR_MAX; }

static inline Range intersection(Range a, Range b) {
  uintptr_t low = larger(a.low, b.low);
  return (Range){low, larger(low, smaller(a.high, b.high))};
}

static inline bool overlaps(Range a, Range b) { return !is_empty(intersection(a, b)); }

static inline Range hull(Range a, Range b) {
  if (is_empty(a) || is_empty(b)) return is_empty(a) ? b : a;
  return (Range){smaller(a.low, b.low), larger(a.high, b.high)};
}

#endif
