/* A sequential loop whose loads run ahead of it, in registers. */
#ifndef ACC2GPU_LOOKAHEAD_H
#define ACC2GPU_LOOKAHEAD_H

#include "loops.h"
#include "values.h"

namespace acc {

/* Calls body(index, what load(index) gave...) in order. The loads of `depth` trips start together,
 * while the `depth` before them run: a GPU cannot wait for some of a thread's loads and not others.
 * Each of `hooks` is called before every `depth` trips, with how many are left. */
template <int depth, int step, class Index, class Load, class Body, class... Hooks>
ACC_DEVICE void for_each_ahead(range<Index> trips, Load load, Body body, Hooks... hooks) {
  using Count = typename counter<sizeof(Index) <= 4>::type;
  using Loaded = decltype(load(trips.first));
  Loaded next[depth] = {};
  Index index = trips.first;
  Count left = Count(trips.count);
  auto fetch = [&](int from) {
#pragma unroll
    for (int i = 0; i < depth; i++)
      if (Count(from + i) < left) next[i] = load(Index(index + (from + i) * step));
  };
  fetch(0);
#pragma unroll 1
  for (;; index += depth * step, left -= depth) {
    (hooks(left), ...);
    Loaded now[depth];
#pragma unroll
    for (int i = 0; i < depth; i++) now[i] = next[i];
    fetch(depth);
#pragma unroll
    for (int i = 0; i < depth; i++) {
      if (Count(i) >= left) return;
      spread(body, now[i], Index(index + i * step));
    }
    if (left == depth) return;
  }
}

} // namespace acc
#endif
