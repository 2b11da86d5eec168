/* The iterations of counted loops, numbered from zero so that threads can share them out. */
#ifndef ACC2GPU_RANGES_H
#define ACC2GPU_RANGES_H

#include "platform.h"

#define ACC_DEVICE __device__ __forceinline__
#define ACC_ANYWHERE __host__ __device__ __forceinline__

namespace acc {

using trip = unsigned long;

template <class T> ACC_ANYWHERE constexpr T least(T a, T b) { return b < a ? b : a; }
template <class T> ACC_ANYWHERE constexpr T most(T a, T b) { return a < b ? b : a; }
ACC_ANYWHERE constexpr trip divide_up(trip a, trip b) { return a ? (a - 1) / b + 1 : 0; }

/* Unsigned arithmetic gives the right answer even where the distance does not fit the type. */
template <class T> ACC_ANYWHERE T advanced(T value, trip by) { return T(trip(value) + by); }
template <class T> ACC_ANYWHERE T *advanced(T *value, trip by) { return value + long(by); }
template <class T> ACC_ANYWHERE trip distance(T from, T to) { return trip(to) - trip(from); }
template <class T> ACC_ANYWHERE trip distance(T *from, T *to) { return trip(to - from); }

template <class Index> struct range {
  Index first;
  long step;
  trip count;

  ACC_ANYWHERE Index operator[](trip at) const { return advanced(first, at * trip(step)); }
  ACC_ANYWHERE Index last() const { return (*this)[count - 1]; }
  ACC_ANYWHERE Index end() const { return (*this)[count]; }
  template <class Body, class... Inner>
  ACC_DEVICE void visit(trip at, Body &body, Inner... inner) const {
    body((*this)[at], inner...);
  }
};

template <class T> ACC_ANYWHERE trip trips_between(T low, T high, bool inclusive, long stride) {
  if (stride <= 0 || (inclusive ? high < low : high <= low)) return 0;
  return (distance(low, high) - !inclusive) / trip(stride) + 1;
}

/* C defines what happens when such an index steps past the end of its type. */
#ifdef ACC2GPU_WRAPV
template <class Index> constexpr bool wraps = true;
#else
template <class Index> constexpr bool wraps = sizeof(Index)<sizeof(int) || Index(-1)> Index(0);
#endif
template <class T> constexpr bool wraps<T *> = false;

template <bool rises, bool inclusive, class Limit>
ACC_ANYWHERE trip trips_to(Limit from, Limit limit, long stride) {
  return rises ? trips_between(from, limit, inclusive, stride)
               : trips_between(limit, from, inclusive, stride);
}

/* An index that wraps around may pass the test again, and go on for another lap. After as many laps
 * as its step is long it repeats itself, and the loop is given only the first. */
template <bool rises, bool inclusive, class Index, class Limit>
ACC_ANYWHERE range<Index> counted(Index first, Limit limit, long step) {
  long stride = rises ? step : -step;
  range<Index> once = {first, step, trips_to<rises, inclusive>(Limit(first), limit, stride)};
  if constexpr (wraps<Index>) {
    constexpr trip all_bits = ~trip(0) >> 8 * (sizeof(trip) - sizeof(Index));
    constexpr trip lowest = Index(-1) > Index(0) ? 0 : ~(all_bits / 2);
    const trip length = step < 0 ? -trip(step) : trip(step);
    range<Index> all = once;
    for (trip laps = 0; trips_to<rises, inclusive>(Limit(all.end()), limit, 1); laps++) {
      if (laps == length) return once;
      trip height = trip(all.end()) - lowest;
      all.count += stride > 0 ? trips_to<rises, inclusive>(Limit(all.end()), limit, stride)
                              : (step < 0 ? height : all_bits - height) / length + 1;
    }
    return all;
  } else {
    return once;
  }
}

/* for (i = first; i < limit; i += step), and then <=, >, >= and !=. */
template <class Index, class Limit>
ACC_ANYWHERE range<Index> below(Index first, Limit limit, long step) {
  return counted<true, false>(first, limit, step);
}

template <class Index, class Limit>
ACC_ANYWHERE range<Index> up_to(Index first, Limit limit, long step) {
  return counted<true, true>(first, limit, step);
}

template <class Index, class Limit>
ACC_ANYWHERE range<Index> above(Index first, Limit limit, long step = 1) {
  return counted<false, false>(first, limit, step);
}

template <class Index, class Limit>
ACC_ANYWHERE range<Index> down_to(Index first, Limit limit, long step = 1) {
  return counted<false, true>(first, limit, step);
}

/* The index may wrap around on its way to the limit, and step over it until a later lap. */
template <class Index, class Limit>
ACC_ANYWHERE range<Index> until(Index first, Limit limit, long step = 1) {
  if (!step) return {first, step, 0};
  Index end = Index(limit);
  trip gap = step > 0 ? distance(first, end) : distance(end, first);
  trip length = step > 0 ? trip(step) : -trip(step);
  if constexpr (sizeof(Index) < sizeof(trip)) {
    constexpr trip lap = trip(1) << 8 * sizeof(Index);
    gap &= lap - 1;
    if constexpr (wraps<Index>)
      for (trip laps = 0; gap % length && laps < length; laps++) gap += lap;
  }
  return {first, step, gap / length};
}

/* A loop that counts up by one. Its index can be stepped as C would, with no wrapping around. */
template <class Index> struct unit_range : range<Index> {};

template <class Index, class Limit> ACC_ANYWHERE unit_range<Index> below(Index first, Limit limit) {
  return {{first, 1, trips_between(Limit(first), limit, false, 1)}};
}

template <class Index, class Limit> ACC_ANYWHERE unit_range<Index> up_to(Index first, Limit limit) {
  return {{first, 1, trips_between(Limit(first), limit, true, 1)}};
}

/* Two or more loops as one. Consecutive trips differ in the last of them. */
template <class Outer, class Inner> struct nested {
  Outer outer;
  Inner inner;
  trip count;

  template <class Body, class... Rest>
  ACC_DEVICE void visit(trip at, Body &body, Rest... rest) const {
    trip row = count >> 32 ? at / inner.count : unsigned(at) / unsigned(inner.count);
    outer.visit(row, body, inner[at - row * inner.count], rest...);
  }
};

template <class Outer, class Index, class... Rest>
ACC_ANYWHERE auto nest_within(Outer outer, range<Index> inner, Rest... rest) {
  nested<Outer, range<Index>> pair = {outer, inner, outer.count * inner.count};
  if constexpr (sizeof...(Rest) == 0)
    return pair;
  else
    return nest_within(pair, rest...);
}

template <class Index, class... Rest> ACC_ANYWHERE auto nest(range<Index> outer, Rest... rest) {
  return nest_within(outer, rest...);
}

/* The last two loops of a nest, and how often the others repeat them. */
template <class I, class J> using plane = nested<range<I>, range<J>>;
template <class Layers, class I, class J>
using layered = nested<nested<Layers, range<I>>, range<J>>;

template <class I, class J> ACC_ANYWHERE plane<I, J> plane_of(const plane<I, J> &loops) {
  return loops;
}
template <class Layers, class I, class J>
ACC_ANYWHERE plane<I, J> plane_of(const layered<Layers, I, J> &loops) {
  return nest(loops.outer.inner, loops.inner);
}

template <class I, class J> trip layers_of(const plane<I, J> &) { return 1; }
template <class Layers, class I, class J> trip layers_of(const layered<Layers, I, J> &loops) {
  return loops.outer.outer.count;
}

} // namespace acc
#endif
