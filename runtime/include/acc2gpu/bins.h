/* Atomic additions that each block first sums in shared memory. */
#ifndef ACC2GPU_BINS_H
#define ACC2GPU_BINS_H

#include "launch.h"

namespace acc {

/* A block's own sums for a small array that all threads add to atomically. They start
 * `lead` elements past `offset` in shared memory, so that element 0 is in it too. */
template <class T> struct bins {
  T *first;
  int count, lead, offset;

  ACC_DEVICE address open(const void *array) const {
    T *own = (T *)(dynamic_shared() + offset);
    fill<gang_team>(own + lead, count, T(0));
    /* Not through origin(): the compiler must see that this is shared memory. */
    return {own + (lead - (first - (const T *)array))};
  }
  ACC_DEVICE void close() const {
    const T *own = (const T *)(dynamic_shared() + offset) + lead;
    gang_team::sync();
    for (int i = gang_team::rank(); i < count; i += gang_team::size())
      if (own[i] != T(0)) atomic_add(first + i, own[i]);
  }
};

/* Shared memory has no 64-bit addition, and swapping is slow where many threads meet. Nothing reads
 * a bin until the block is done, so its halves can be added to in turn. */
ACC_DEVICE void add_to_bin(volatile void *bin, unsigned long long value) {
  unsigned *halves = (unsigned *)bin, low = unsigned(value);
  unsigned high = unsigned(value >> 32) + (atomicAdd(halves, low) + low < low);
  if (high) atomicAdd(halves + 1, high);
}
ACC_DEVICE void take_from_bin(volatile void *bin, unsigned long long value) {
  add_to_bin(bin, -value);
}

/* For launchers: an array of T that is to have bins. */
template <class T> struct bin_range {
  argument array;

  /* In shared memory. More than any block has, if the array's extent is not known. */
  trip bytes() const {
    constexpr trip too_many = 1 << 24;
    bool is_usable = array.passed.low && trip(array.passed.low) % sizeof(T) == 0 &&
                     array.bytes() < too_many && array.lead() < too_many;
    return is_usable ? divide_up(array.lead() + array.bytes(), 16) * 16 : too_many;
  }
};

/* Bins pay when they fit, and there are many more updates than the blocks have bins between them.
 */
template <auto kernel, class... T>
bool suits_bins(const acc2gpu_launch *launch, trip trips, bin_range<T>... ranges) {
  return ((trips / 4 >= ranges.array.bytes() / sizeof(T) * launch->multiprocessors) && ...) &&
         (ranges.bytes() + ...) <= most_dynamic_shared<kernel>();
}

enum { crowding_bytes = 16 << 10 };

/* The blocks of teams cannot grow, so each multiprocessor has many. */
template <auto kernel, class... T>
bool suits_team_bins(const acc2gpu_launch *launch, trip trips, bin_range<T>... ranges) {
  return (ranges.bytes() + ...) <= crowding_bytes &&
         suits_bins<kernel>(launch, trips / 8, ranges...);
}

template <class... T> void add_bins(shape &shape, bin_range<T>... ranges) {
  shape.shared_bytes = unsigned((ranges.bytes() + ...));
}

/* Blocks are as large as the kernel allows where few fit on a multiprocessor, or where they still
 * fill the device: each one ends by adding all its bins. */
template <class... T>
void make_room_for_bins(shape &shape, unsigned most_threads, bin_range<T>... ranges) {
  enum { filling_threads = 1 << 19 };
  add_bins(shape, ranges...);
  if (shape.shared_bytes <= crowding_bytes && shape.threads() < filling_threads) return;
  shape.grid.x = unsigned(divide_up(shape.threads(), most_threads));
  shape.block.x = most_threads;
}

template <class T, class... Earlier>
bins<T> make_bins(bin_range<T> range, bin_range<Earlier>... earlier) {
  const argument &array = range.array;
  return {(T *)array.passed.low, int(array.bytes() / sizeof(T)), int(array.lead() / sizeof(T)),
          int((earlier.bytes() + ... + 0))};
}

} // namespace acc
#endif
