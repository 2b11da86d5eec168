/* Teams of a fixed size. A slice is the few neighbouring bytes of an array that one works on. */
#ifndef ACC2GPU_SLICES_H
#define ACC2GPU_SLICES_H

#include "atomic.h"
#include "lines.h"

namespace acc {

template <class T> struct slice_view;

/* Gives the copy of any part of a slice. */
struct slice_copy {
  char *home, *copy;

  template <class T> ACC_DEVICE T &operator()(T &part) const {
    return *(T *)(copy + (unsigned(trip(&part)) - unsigned(trip(home))));
  }
  template <class T> ACC_DEVICE slice_view<T> of(T *array) const { return {*this, array}; }
};

/* The same, for the subscripts that the array itself takes. */
template <class T> struct slice_view {
  slice_copy slice;
  T *array;

  template <class Index> ACC_DEVICE T &operator[](Index at) const { return slice(array[at]); }
};

template <class Team> ACC_DEVICE void wait_for_slices(Team team) {
  end_copy_group();
  wait_for_copies<0>();
  team.sync();
}

/* A row of the block with a known number of lanes, and `bytes` of shared memory for its slices. */
template <unsigned lanes, int bytes> struct fixed_team : lane_team<lanes> {
  template <unsigned count, class Visit> static ACC_DEVICE void cover(Visit visit) {
#pragma unroll
    for (unsigned at = 0; at < count; at += lanes)
      if (at + lanes <= count || at + threadIdx.x < count) visit(at + threadIdx.x);
  }

  /* Starts to fetch the slice in which `anchor` lies `lead` bytes from the start. Its copy is
   * `offset` bytes into the shared memory of the team. */
  template <int word, int words, class T>
  static ACC_DEVICE slice_copy fetch(int offset, const T &anchor, int lead = 0) {
    using Word = typename bits_holder<word>::type;
    slice_copy slice = {(char *)&anchor - lead, dynamic_shared() + threadIdx.y * bytes + offset};
    cover<words>([&](unsigned at) {
      start_copy<1>((Word *)slice.copy + at, (const Word *)slice.home + at);
    });
    return slice;
  }

  /* A slice that is read once need only be on its way to the cache. */
  template <int length, class T> static ACC_DEVICE void prefetch(const T &anchor, int lead = 0) {
    constexpr unsigned cache_line = 128;
    cover<divide_up(length, cache_line)>(
        [&](unsigned at) { acc::prefetch((const char *)&anchor - lead + at * cache_line); });
  }
};

template <class Index, class Body, class... Inner>
ACC_DEVICE void visit_pass(const range<Index> &loop, unsigned lane, unsigned lanes, unsigned pass,
                           Body &body, Inner... inner) {
  body(loop[lane + pass * lanes], inner...);
}

/* The lane keeps its trip of a loop whose length divides `lanes`, and the compiler can tell. */
template <class Outer, class Last, class Body, class... Inner>
ACC_DEVICE void visit_pass(const nested<Outer, Last> &loops, unsigned lane, unsigned lanes,
                           unsigned pass, Body &body, Inner... inner) {
  const unsigned length = unsigned(loops.inner.count);
  if (lanes % length)
    loops.visit(lane + pass * lanes, body, inner...);
  else
    visit_pass(loops.outer, lane / length, lanes / length, pass, body, loops.inner[lane % length],
               inner...);
}

/* A team's first `lanes` lanes share out loops with constant bounds. Unrolled passes are
 * straight-line code, in which what they have in common is loaded once. */
template <unsigned lanes, unsigned passes, int at_once, class Team, class Trips, class Body>
ACC_DEVICE void for_each_pass(Team, Trips trips, Body body) {
  /* Or the compiler would load a whole matrix into registers, for iterations that seldom come. */
  const unsigned lane = unhoisted(threadIdx.x) % Team::size();
  if (lanes < Team::size() && lane >= lanes) return;
#pragma unroll at_once
  for (unsigned pass = 0; pass < passes; pass++)
    if ((pass + 1) * lanes <= trips.count || lane + pass * lanes < trips.count)
      visit_pass(trips, lane, lanes, pass, body);
}

/* For launchers. */
inline shape fixed_shape(const acc2gpu_launch *launch, trip trips, trip lanes, trip teams,
                         int bytes) {
  if (trips == unknown) trips = 4 * device_threads(launch) / lanes;
  shape made = make_shape(divide_up(trips, teams), 1, 1, lanes, teams);
  made.shared_bytes = unsigned(teams * bytes);
  return made;
}

} // namespace acc
#endif
