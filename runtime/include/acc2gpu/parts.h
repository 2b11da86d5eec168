/* A contraction with few results and long sums has too few blocks. So each sum is cut into parts,
 * along the grid's third dimension, and a second run of the kernel adds those in a fixed order. */
#ifndef ACC2GPU_PARTS_H
#define ACC2GPU_PARTS_H

#include "launch.h"

namespace acc {

/* Lanes that share the parts of one result. Those of a warp still read whole sectors. */
constexpr int joining_lanes = 4;

struct sum_parts {
  unsigned count = 1, length = 0; /* Of each but the last, in terms. */
  unsigned joining_blocks = 0;
  int run = -1;
  void *partials = nullptr;

  /* For the launcher: false after the last run. */
  bool start_next(dim3 &grid) {
    grid = ++run ? dim3(joining_blocks) : dim3(grid.x, grid.y, count);
    return run <= (count > 1);
  }
};

template <class... T> ACC_DEVICE void add_each(values<T...> &totals, const values<T...> &terms) {
  totals.first += terms.first;
  if constexpr (sizeof...(T) > 1) add_each(totals.rest, terms.rest);
}

template <class I, class J, class Start, class Finish>
ACC_DEVICE void join_parts(sum_parts parts, plane<I, J> results, Start start, Finish finish) {
  using Totals = decltype(start(I(), J()));
  constexpr unsigned lanes = 32, across = lanes / joining_lanes;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x,
                 result = thread / lanes * across + thread % across,
                 taker = thread % lanes / across;
  Totals sum = {};
  if (result < results.count) {
#pragma unroll 8
    for (unsigned part = taker; part < parts.count; part += joining_lanes)
      add_each(sum, ((const Totals *)parts.partials)[part * unsigned(results.count) + result]);
  }
  for (int gap = across; gap < int(lanes); gap *= 2)
    add_each(sum, moved_by_words(
                      sum, [=](unsigned word) { return shuffle_xor_word(word, gap, lanes); }));
  auto conclude = [&](I i, J j) {
    Totals totals = start(i, j);
    add_each(totals, sum);
    spread(finish, totals, i, j);
  };
  if (result < results.count && !taker) results.visit(result, conclude);
}

/* As contract, where `step` only adds to the results. */
template <int square, class I, class J, class K, class Left, class Right, class Start, class Step,
          class Finish>
ACC_DEVICE void contract(sum_parts parts, plane<I, J> results, range<K> sum, Left left, Right right,
                         Start start, Step step, Finish finish) {
  using Totals = decltype(start(I(), J()));
  if constexpr (square != parted_square) {
    contract<square>(results, sum, left, right, start, step, finish);
  } else if (parts.run) {
    join_parts(parts, results, start, finish);
  } else {
    const bool is_whole = parts.count == 1;
    const unsigned skipped = blockIdx.z * parts.length;
    contract<square>(
        results, range<K>{sum[skipped], 1, least(sum.count - skipped, trip(parts.length))}, left,
        right, [&](I i, J j) { return is_whole ? start(i, j) : Totals{}; }, step,
        [&](I i, J j, auto &...total) {
          if (is_whole) return finish(i, j, total...);
          const unsigned row =
              blockIdx.z * unsigned(results.outer.count) + unsigned(i - results.outer.first);
          ((Totals *)parts
               .partials)[row * unsigned(results.inner.count) + unsigned(j - results.inner.first)] =
              bundle(total...);
        });
  }
}

/* For launchers: as many parts as are resident at once, each long enough to outweigh its results.
 */
template <auto kernel, class Results, class K>
sum_parts cut_sums(acc2gpu_launch *launch, int slot, const shape &shape, const Results &results,
                   const range<K> &sum, int accumulators) {
  constexpr trip shortest = 256;
  sum_parts parts;
  parts.length = unsigned(sum.count);
  if (!wants_parts(launch, results, sum)) return parts;
  static thread_local int resident = resident_blocks(kernel, block_threads, 0);
  const trip wanted =
      least(resident * trip(launch->multiprocessors) / shape.blocks(), sum.count / shortest);
  if (wanted < 2) return parts;
  parts.length = unsigned(divide_up(sum.count, wanted * contraction_depth) * contraction_depth);
  parts.count = unsigned(divide_up(sum.count, parts.length));
  parts.joining_blocks = unsigned(divide_up(results.count * joining_lanes, block_threads));
  parts.partials = scratch<double>(launch, slot, parts.count * results.count * accumulators);
  return parts;
}

} // namespace acc
#endif
