/* A sequential loop whose loads run ahead of it, in registers. */
#ifndef ACC2GPU_LOOKAHEAD_H
#define ACC2GPU_LOOKAHEAD_H

#include "loops.h"
#include "values.h"

namespace acc {

template <class... T> ACC_DEVICE auto loaded_from(values<T *...> places) {
  decltype(bundle(*(T *)nullptr...)) loaded;
  spread([&](auto... place) { loaded = bundle(*place...); }, places);
  return loaded;
}

/* Few threads cannot keep memory busy from their registers. They need this many trips on their way
 * to the cache, where more threads would only crowd each other out of it. */
ACC_DEVICE unsigned trips_in_flight(unsigned bytes_per_trip) {
  constexpr unsigned bytes_per_multiprocessor = 28 << 10, most_trips = 48;
  return least(bytes_per_multiprocessor / bytes_per_trip * multiprocessors() / blockDim.x /
                   gridDim.x,
               most_trips);
}

/* Calls body(index, what locate(index) points to...) in order. The loads of `depth` trips start
 * together, while the `depth` before them run: a GPU cannot wait for some of a thread's loads and
 * not others. Each of `hooks` is called before every `depth` trips, with how many are left. */
template <int depth, int step, class Index, class Locate, class Body, class... Hooks>
ACC_DEVICE void for_each_ahead(range<Index> trips, Locate locate, Body body, Hooks... hooks) {
  using Count = typename counter<sizeof(Index) <= 4>::type;
  using Loaded = decltype(loaded_from(locate(trips.first)));
  Loaded next[depth] = {};
  Index index = trips.first;
  Count left = Count(trips.count);
  auto fetch = [&](int from) {
#pragma unroll
    for (int i = 0; i < depth; i++)
      if (Count(from + i) < left) next[i] = loaded_from(locate(Index(index + (from + i) * step)));
  };
  fetch(0);
  const Count reach = trips_in_flight(sizeof(Loaded));
#pragma unroll 1
  for (;; index += depth * step, left -= depth) {
    (hooks(left), ...);
    Loaded now[depth];
#pragma unroll
    for (int i = 0; i < depth; i++) now[i] = next[i];
    fetch(depth);
    if (reach >= 2 * depth && reach + depth <= left)
#pragma unroll
      for (int i = 0; i < depth; i++) {
        auto places = locate(Index(index + (int(reach) + i) * step));
        spread([](auto... place) { (prefetch(place), ...); }, places);
      }
#pragma unroll
    for (int i = 0; i < depth; i++) {
      if (Count(i) >= left) return;
      spread(body, now[i], Index(index + i * step));
    }
    if (left == depth) return;
  }
}

template <class... T> ACC_DEVICE void prefetch_all(const volatile T *...elements) {
  (prefetch((const void *)elements), ...);
}

} // namespace acc
#endif
