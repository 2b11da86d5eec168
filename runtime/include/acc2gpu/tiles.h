/* Walks nests of unit-step loops in tiles, with 32-bit positions and no division. The launcher has
 * checked that the counts fit. */
#ifndef ACC2GPU_TILES_H
#define ACC2GPU_TILES_H

#include "loops.h"

namespace acc {

/* Lanes are laid over the last loop from a multiple of this, so that a warp's accesses start on a
 * cache line even where the loop starts at 1. */
enum { lane_alignment = 32 };

template <class Index> ACC_ANYWHERE int lead_in(const range<Index> &lanes) {
  return int(lanes.first & (lane_alignment - 1));
}

/* What a body returns for its last assignment, which happens when this is let go. */
template <class T> struct late_store {
  T &target, value;
  ACC_DEVICE ~late_store() { target = value; }
};
template <class T> ACC_DEVICE late_store<T> store_later(T &target, exactly<T> value) {
  return {target, value};
}

/* Calls visit(0) to visit(count - 1). Their late stores follow them all, so no load waits for one.
 */
template <int count, int at = 0, class Visit> ACC_DEVICE void visit_all(Visit visit) {
  if constexpr (__is_same(decltype(visit(0)), void)) {
#pragma unroll
    for (int i = 0; i < count; i++) visit(i);
  } else if constexpr (at < count) {
    auto store = visit(at);
    visit_all<count, at + 1>(visit);
  }
}

/* Calls body(i) for `width` consecutive indices from `start`, which counts from `origin`. */
template <int width, class Index, class Body>
ACC_DEVICE void visit_run(Index origin, int start, int begin, int end, Body body) {
  if (start >= begin && start + width <= end) {
    visit_all<width>([&](int i) { return body(Index(origin + (start + i))); });
  } else if constexpr (width > 1) {
#pragma unroll 1
    for (int at = most(start, begin); at < least(start + width, end); at++)
      body(Index(origin + at));
  }
}

template <int pack, class Index, class Body>
ACC_DEVICE void along_lanes(const range<Index> &lanes, Body body) {
  int begin = lead_in(lanes), end = begin + int(lanes.count);
  Index origin = lanes.first & ~Index(lane_alignment - 1);
#pragma unroll 1
  for (int thread = blockIdx.x * blockDim.x + threadIdx.x; thread * pack < end;
       thread += gridDim.x * blockDim.x)
    visit_run<pack>(origin, thread * pack, begin, end, body);
}

template <int strip, class Index, class Body>
ACC_DEVICE void along_strips(const range<Index> &rows, int taker, int takers, Body body) {
#pragma unroll 1
  for (int start = taker * strip; start < int(rows.count); start += takers * strip)
    body([&](auto visit) { visit_run<strip>(rows.first, start, 0, int(rows.count), visit); });
}

/* Each thread takes `run` consecutive iterations, which the compiler turns into wide accesses. */
template <int run, class I, class Body> ACC_DEVICE void for_each_tile(range<I> lanes, Body body) {
  along_lanes<run>(lanes, body);
}

/* Each thread walks down `run` rows, so that a stencil's values stay in registers. */
template <int run, class I, class J, class Body>
ACC_DEVICE void for_each_tile(nested<range<I>, range<J>> trips, Body body) {
  along_strips<run>(
      trips.outer, blockIdx.y * blockDim.y + threadIdx.y, gridDim.y * blockDim.y, [&](auto strip) {
        along_lanes<1>(trips.inner, [&](J j) { strip([&](I i) { return body(i, j); }); });
      });
}

/* In three dimensions the run covers neighbouring rows of a few planes, which share their halos. */
enum { planes_per_thread = 4 };

template <int run, class K, class I, class J, class Body>
ACC_DEVICE void for_each_tile(nested<nested<range<K>, range<I>>, range<J>> trips, Body body) {
  constexpr int rows_per_thread = run / planes_per_thread;
  const range<K> &planes = trips.outer.outer;
  const range<I> &rows = trips.outer.inner;
#pragma unroll 1
  for (int plane = blockIdx.z * planes_per_thread; plane < int(planes.count);
       plane += gridDim.z * planes_per_thread)
#pragma unroll 1
    for (int row = (blockIdx.y * blockDim.y + threadIdx.y) * rows_per_thread; row < int(rows.count);
         row += gridDim.y * blockDim.y * rows_per_thread)
      along_lanes<1>(trips.inner, [&](J j) {
        int depth = least(int(planes_per_thread), int(planes.count) - plane),
            height = least(rows_per_thread, int(rows.count) - row);
        auto visit = [&](int k, int i) {
          return body(K(planes.first + (plane + k)), I(rows.first + (row + i)), j);
        };
        if (depth == planes_per_thread && height == rows_per_thread) {
          visit_all<run>([&](int at) { return visit(at / rows_per_thread, at % rows_per_thread); });
        } else {
#pragma unroll 1
          for (int at = 0; at < depth * height; at++) visit(at / height, at % height);
        }
      });
}

template <class T> constexpr int transposed_edge = sizeof(T) <= 4 ? 64 : 32;

template <bool is_whole, int edge, class Visit>
ACC_DEVICE void cover_tile(int rows, int columns, Visit visit) {
  constexpr int pass = block_threads / edge;
#pragma unroll
  for (int row = 0; row < edge; row += pass) {
    int y = row + threadIdx.x / edge, x = threadIdx.x % edge;
    if (is_whole || (y < rows && x < columns)) visit(y, x);
  }
}

/* load(i, j) is contiguous in i, and body(i, j, loaded) in j. Each runs with its own index on
 * neighbouring lanes, and the values cross over in a padded tile. */
template <class T, class I, class J, class Load, class Body>
ACC_DEVICE void for_each_transposed(nested<range<I>, range<J>> trips, Load load, Body body) {
  constexpr int edge = transposed_edge<T>;
  __shared__ T tile[edge][edge + 1];
  for (int top = blockIdx.y * edge; top < int(trips.outer.count); top += gridDim.y * edge)
    for (int left = blockIdx.x * edge; left < int(trips.inner.count); left += gridDim.x * edge) {
      int rows = int(trips.outer.count) - top, columns = int(trips.inner.count) - left;
      I i = trips.outer.first + top;
      J j = trips.inner.first + left;
      auto fill = [&](int column, int row) { tile[column][row] = load(I(i + row), J(j + column)); };
      auto use = [&](int row, int column) { body(I(i + row), J(j + column), tile[column][row]); };
      bool is_whole = rows >= edge && columns >= edge;
      is_whole ? cover_tile<true, edge>(columns, rows, fill)
               : cover_tile<false, edge>(columns, rows, fill);
      __syncthreads();
      is_whole ? cover_tile<true, edge>(rows, columns, use)
               : cover_tile<false, edge>(rows, columns, use);
      __syncthreads();
    }
}

template <class T, class Layers, class I, class J, class Load, class Body>
ACC_DEVICE void for_each_transposed(layered<Layers, I, J> trips, Load load, Body body) {
  for_each_layer(trips.outer.outer, [&](auto... layer) {
    for_each_transposed<T>(
        plane_of(trips), [&](I i, J j) { return load(layer..., i, j); },
        [&](I i, J j, T loaded) { body(layer..., i, j, loaded); });
  });
}

} // namespace acc
#endif
