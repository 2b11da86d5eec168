/* The ways in which the instances of one kernel template share out its loops. `fewest_blocks` is
 * for __launch_bounds__: how many a multiprocessor must have registers for, or 0. */
#ifndef ACC2GPU_WALKS_H
#define ACC2GPU_WALKS_H

#include "tiles.h"

namespace acc {

/* Each thread takes boxes with this many points along the last loops. */
template <int... points> struct in_tiles {
  static constexpr bool is_tiled = true, is_small = false;
  static constexpr int fewest_blocks(int if_tiled = 0) { return if_tiled; }
  template <class Trips, class Body> static ACC_DEVICE void for_each(Trips trips, Body body) {
    for_each_tile<points...>(trips, body);
  }
};

/* The loops run as one grid-stride loop, of which a thread starts `unroll` trips at once. */
template <int unroll = 1> struct in_strides {
  static constexpr bool is_tiled = false, is_small = false;
  static constexpr int fewest_blocks(int = 0) { return 0; }
  template <class Trips, class Body> static ACC_DEVICE void for_each(Trips trips, Body body) {
    acc::for_each<gang_worker_vector, unroll>(trips, body);
  }
};

/* A launch that leaves the device mostly idle takes as long as one thread does. So its kernel may
 * use all registers to load early, finds its indices while the kernel before it runs, and lets the
 * next do the same. The grid must have a thread for each trip. */
struct at_once {
  static constexpr bool is_tiled = false, is_small = true;
  static constexpr int fewest_blocks(int = 0) { return 1; }
  template <class Trips, class Body> static ACC_DEVICE void for_each(Trips trips, Body body) {
    const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= trips.count) return await_earlier_kernels();
    auto in_turn = [&](auto... indices) {
      await_earlier_kernels();
      start_next_kernel();
      body(indices...);
    };
    trips.visit(at, in_turn);
  }
};

/* The kernel has one thread, which runs the loops as they are written. */
struct in_order {
  static constexpr bool is_tiled = false, is_small = false;
  static constexpr int fewest_blocks(int = 0) { return 0; }
  template <class Index, class Body> static ACC_DEVICE void for_each(range<Index> loop, Body body) {
#pragma unroll 1
    for (trip at = 0; at < loop.count; at++) body(loop[at]);
  }
  template <class Outer, class Inner, class Body>
  static ACC_DEVICE void for_each(nested<Outer, Inner> loops, Body body) {
    for_each(loops.outer, [&](auto... outer) {
      for_each(loops.inner, [&](auto last) { body(outer..., last); });
    });
  }
};

} // namespace acc
#endif
