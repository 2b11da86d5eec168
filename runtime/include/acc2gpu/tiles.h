/* Walks nests of unit-step loops in tiles, with 32-bit positions and no division. The launcher has
 * checked that the counts fit. */
#ifndef ACC2GPU_TILES_H
#define ACC2GPU_TILES_H

#include "loops.h"
#include "values.h"

namespace acc {

/* Lanes are laid over the last loop from a multiple of this, so that a warp's accesses start on a
 * cache line even where the loop starts at 1. */
enum { lane_alignment = 32 };

template <class Index> ACC_ANYWHERE int lead_in(const range<Index> &lanes) {
  return int(lanes.first & (lane_alignment - 1));
}

/* What a body returns for its last assignment, which happens when this is let go. */
template <class T> struct late_store {
  bool is_due;
  T *target, value;
  ACC_DEVICE ~late_store() {
    if (is_due) *target = value;
  }
};

template <class T> ACC_DEVICE late_store<T> store_later(T &target, exactly<T> value) {
  return {true, &target, value};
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

/* A loop, and which of how many threads along it the calling one is. */
template <class Index> struct axis {
  range<Index> loop;
  int taker, takers;
};

ACC_DEVICE axis<int> absent_axis() { return {{0, 1, 1}, 0, 1}; }

template <class Index> ACC_DEVICE axis<Index> row_axis(const range<Index> &rows) {
  return {rows, int(blockIdx.y * blockDim.y + threadIdx.y), int(gridDim.y * blockDim.y)};
}

/* Each thread takes boxes of depth x height x width points. A whole box is straight-line code, in
 * which the compiler loads a shared element once, and neighbouring elements in one access. */
template <int depth, int height, int width, class K, class J, class I, class Body>
ACC_DEVICE void for_each_box(axis<K> planes, axis<J> rows, const range<I> &lanes, Body body) {
  const int begin = lead_in(lanes), end = begin + int(lanes.count);
  const I origin = lanes.first & ~I(lane_alignment - 1);
#pragma unroll 1
  for (int k = planes.taker * depth; k < int(planes.loop.count); k += planes.takers * depth)
#pragma unroll 1
    for (int j = rows.taker * height; j < int(rows.loop.count); j += rows.takers * height)
#pragma unroll 1
      for (int thread = blockIdx.x * blockDim.x + threadIdx.x; thread * width < end;
           thread += gridDim.x * blockDim.x) {
        const int i = thread * width;
        auto visit = [&](int z, int y, int x) {
          return body(K(planes.loop.first + (k + z)), J(rows.loop.first + (j + y)),
                      I(origin + (i + x)));
        };
        const int deep = least(depth, int(planes.loop.count) - k),
                  high = least(height, int(rows.loop.count) - j), from = most(begin - i, 0),
                  to = least(end - i, width);
        if (deep == depth && high == height && from == 0 && to == width) {
          visit_all<depth * height * width>([&](int at) {
            return visit(at / (height * width), at / width % height, at % width);
          });
        } else if constexpr (depth * height * width > 1) {
#pragma unroll 1
          for (int at = 0; at < deep * high; at++)
#pragma unroll 1
            for (int x = from; x < to; x++) visit(at / high, at % high, x);
        }
      }
}

/* The numbers are a thread's points along each loop, or along the last three. */
template <int width, class I, class Body> ACC_DEVICE void for_each_tile(range<I> lanes, Body body) {
  for_each_box<1, 1, width>(absent_axis(), absent_axis(), lanes,
                            [&](int, int, I i) { return body(i); });
}

template <int height, int width, class J, class I, class Body>
ACC_DEVICE void for_each_tile(plane<J, I> trips, Body body) {
  for_each_box<1, height, width>(absent_axis(), row_axis(trips.outer), trips.inner,
                                 [&](int, J j, I i) { return body(j, i); });
}

template <int depth, int height, int width, class K, class J, class I, class Body>
ACC_DEVICE void for_each_tile(layered<range<K>, J, I> trips, Body body) {
  for_each_box<depth, height, width>(axis<K>{trips.outer.outer, int(blockIdx.z), int(gridDim.z)},
                                     row_axis(trips.outer.inner), trips.inner, body);
}

template <int depth, int height, int width, class Layers, class K, class J, class I, class Body>
ACC_DEVICE void for_each_tile(layered<nested<Layers, range<K>>, J, I> trips, Body body) {
  const auto &outer = trips.outer.outer;
  const unsigned slabs = unsigned(divide_up(outer.inner.count, depth));
#pragma unroll 1
  for (unsigned at = blockIdx.z; at < unsigned(outer.outer.count) * slabs; at += gridDim.z) {
    auto visit_layer = [&](auto... layer) {
      for_each_box<depth, height, width>(axis<K>{outer.inner, int(at % slabs), int(slabs)},
                                         row_axis(trips.outer.inner), trips.inner,
                                         [&](K k, J j, I i) { return body(layer..., k, j, i); });
    };
    outer.outer.visit(at / slabs, visit_layer);
  }
}

template <bool is_whole, int edge, class Visit>
ACC_DEVICE void cover_tile(int rows, int columns, Visit visit) {
  constexpr int pass = block_threads / edge;
#pragma unroll
  for (int row = 0; row < edge; row += pass) {
    int y = row + threadIdx.x / edge, x = threadIdx.x % edge;
    if (is_whole || (y < rows && x < columns)) visit(y, x);
  }
}

/* load(i, j) is contiguous in i, and body(i, j, loaded...) in j. Each runs with its own index on
 * neighbouring lanes, and the values cross over in a padded tile. */
template <int edge, class I, class J, class Load, class Body>
ACC_DEVICE void for_each_transposed(plane<I, J> trips, Load load, Body body) {
  __shared__ decltype(load(I(), J())) tile[edge][edge + 1];
  for (int top = blockIdx.y * edge; top < int(trips.outer.count); top += gridDim.y * edge)
    for (int left = blockIdx.x * edge; left < int(trips.inner.count); left += gridDim.x * edge) {
      int rows = int(trips.outer.count) - top, columns = int(trips.inner.count) - left;
      I i = trips.outer.first + top;
      J j = trips.inner.first + left;
      auto fill = [&](int column, int row) { tile[column][row] = load(I(i + row), J(j + column)); };
      auto use = [&](int row, int column) {
        spread(body, tile[column][row], I(i + row), J(j + column));
      };
      bool is_whole = rows >= edge && columns >= edge;
      is_whole ? cover_tile<true, edge>(columns, rows, fill)
               : cover_tile<false, edge>(columns, rows, fill);
      __syncthreads();
      is_whole ? cover_tile<true, edge>(rows, columns, use)
               : cover_tile<false, edge>(rows, columns, use);
      __syncthreads();
    }
}

template <int edge, class Layers, class I, class J, class Load, class Body>
ACC_DEVICE void for_each_transposed(layered<Layers, I, J> trips, Load load, Body body) {
  for_each_layer(trips.outer.outer, [&](auto... layer) {
    for_each_transposed<edge>(
        plane_of(trips), [&](I i, J j) { return load(layer..., i, j); },
        [&](I i, J j, auto... loaded) { body(layer..., i, j, loaded...); });
  });
}

} // namespace acc
#endif
