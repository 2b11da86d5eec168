/* result(i, j) accumulated over k from left(i, k) and right(k, j), as in a matrix product.
 *
 * A block computes a square of results, `square` by `square` in each thread's registers, from
 * operands staged in shared memory while the next ones are loaded. Each result still takes its
 * terms in the loop's order, so it has the bits that the plain loop gives. Operands and results are
 * each one or more `values`. */
#ifndef ACC2GPU_CONTRACTION_H
#define ACC2GPU_CONTRACTION_H

#include "loops.h"
#include "values.h"

namespace acc {

enum { contraction_side = 16, contraction_depth = 8 };

/* Which index an operand is contiguous in. Its loads put that one on neighbouring lanes. */
enum contiguity { along_sum, along_result };

template <contiguity order, class Load> struct operand {
  Load load;
};
template <contiguity order, class Load> ACC_DEVICE operand<order, Load> contiguous(Load load) {
  return {load};
}

/* One operand on its way from global memory, through registers, to shared memory. */
template <class T, int square, contiguity order> struct panel {
  static constexpr int edge = contraction_side * square;
  static constexpr int share = edge * contraction_depth / block_threads;
  /* A thread's values lie in runs of 16 bytes, which it reads at once without bank conflicts. */
  static constexpr int run = least(square, most(1, int(16 / sizeof(T))));
  struct alignas(16) cells {
    T at[contraction_depth][edge + run];
  };

  T loaded[share];

  static ACC_DEVICE int place(int side, int n) {
    return n / run * run * contraction_side + side * run + n % run;
  }
  static ACC_DEVICE int depth_of(int n) {
    return order == along_sum ? threadIdx.x % contraction_depth
                              : threadIdx.x / edge + n * (block_threads / edge);
  }
  static ACC_DEVICE int place_of(int n) {
    return order == along_sum
               ? threadIdx.x / contraction_depth + n * (block_threads / contraction_depth)
               : threadIdx.x % edge;
  }

  template <class Load> ACC_DEVICE void fetch(Load load) {
#pragma unroll
    for (int n = 0; n < share; n++) loaded[n] = load(place_of(n), depth_of(n));
  }
  ACC_DEVICE void stage(cells &shared) const {
#pragma unroll
    for (int n = 0; n < share; n++) shared.at[depth_of(n)][place_of(n)] = loaded[n];
  }
};

/* Positions past the end repeat the last one, so that no load needs a branch. */
template <class Index> ACC_DEVICE Index clamped(const range<Index> &loop, int at) {
  return Index(loop.first + least(at, int(loop.count) - 1));
}

template <int square, class I, class J, class K, contiguity left_order, class Left,
          contiguity right_order, class Right, class Start, class Step, class Finish>
ACC_DEVICE void contract(nested<range<I>, range<J>> results, range<K> sum,
                         operand<left_order, Left> left, operand<right_order, Right> right,
                         Start start, Step step, Finish finish) {
  using Lefts = panel<decltype(left.load(I(), K())), square, left_order>;
  using Rights = panel<decltype(right.load(K(), J())), square, right_order>;
  __shared__ typename Lefts::cells left_cells[2];
  __shared__ typename Rights::cells right_cells[2];
  decltype(start(I(), J())) totals[square][square] = {};
  Lefts lefts;
  Rights rights;
  /* A warp covers 4 rows by 8 columns of threads, which needs the fewest shared reads. */
  int y = threadIdx.x / 64 * 4 + threadIdx.x / 2 % 4;
  int x = threadIdx.x / 8 % 8 * 2 + threadIdx.x % 2;
  int top = blockIdx.y * Lefts::edge, side = blockIdx.x * Rights::edge, terms = int(sum.count);

  auto each_result = [&](auto visit) {
#pragma unroll
    for (int r = 0; r < square; r++)
#pragma unroll
      for (int c = 0; c < square; c++) {
        int row = top + Lefts::place(y, r), column = side + Rights::place(x, c);
        if (row < int(results.outer.count) && column < int(results.inner.count))
          visit(I(results.outer.first + row), J(results.inner.first + column), totals[r][c]);
      }
  };
  auto fetch = [&](auto term) {
    lefts.fetch([&](int row, int depth) {
      return left.load(clamped(results.outer, top + row), term(depth));
    });
    rights.fetch([&](int column, int depth) {
      return right.load(term(depth), clamped(results.inner, side + column));
    });
  };
  auto fetch_clamped = [&](int from) {
    fetch([&](int depth) { return clamped(sum, from + depth); });
  };
  /* Turning back at the end of a row lets each step reuse a register of the last. It measured 2 to
   * 5% faster, except where both operands are transposed on their way in. */
  constexpr bool zigzags = left_order != along_sum || right_order != along_sum;
  auto add_term = [&](int buffer, int depth) {
#pragma unroll
    for (int r = 0; r < square; r++)
#pragma unroll
      for (int n = 0; n < square; n++) {
        int c = zigzags && r % 2 ? square - 1 - n : n;
        auto &from_left = left_cells[buffer].at[depth][Lefts::place(y, r)];
        auto &from_right = right_cells[buffer].at[depth][Rights::place(x, c)];
        auto add_right = [&](auto &...so_far) { spread(step, from_right, so_far...); };
        spread([&](auto &...total) { spread(add_right, from_left, total...); }, totals[r][c]);
      }
  };
  auto stage = [&](int buffer) {
    lefts.stage(left_cells[buffer]);
    rights.stage(right_cells[buffer]);
  };

  each_result([&](I i, J j, auto &total) { total = start(i, j); });
  fetch_clamped(0);
  stage(0);
  fetch_clamped(contraction_depth);
  __syncthreads();
  /* A trip ends with the loads that the next one stages. Within one trip, the compiler would put
   * them off until just before their use, to save registers. */
  int buffer = 0, done = 0;
#pragma unroll 1
  for (; done + 3 * contraction_depth <= terms; done += contraction_depth, buffer ^= 1) {
#pragma unroll
    for (int depth = 0; depth < contraction_depth; depth++) add_term(buffer, depth);
    stage(buffer ^ 1);
    fetch([&](int depth) { return K(sum.first + (done + 2 * contraction_depth + depth)); });
    __syncthreads();
  }
#pragma unroll 1
  for (; done < terms; done += contraction_depth, buffer ^= 1) {
#pragma unroll 1
    for (int depth = 0; depth < least(terms - done, int(contraction_depth)); depth++)
      add_term(buffer, depth);
    stage(buffer ^ 1);
    fetch_clamped(done + 2 * contraction_depth);
    __syncthreads();
  }
  each_result([&](I i, J j, auto &total) { spread(finish, total, i, j); });
}

/* A batch of them. All but `step` take the layer's indices first. */
template <int square, class Layers, class I, class J, class K, contiguity left_order, class Left,
          contiguity right_order, class Right, class Start, class Step, class Finish>
ACC_DEVICE void contract(layered<Layers, I, J> results, range<K> sum,
                         operand<left_order, Left> left, operand<right_order, Right> right,
                         Start start, Step step, Finish finish) {
  for_each_layer(results.outer.outer, [&](auto... layer) {
    contract<square>(
        plane_of(results), sum,
        contiguous<left_order>([&](I i, K k) { return left.load(layer..., i, k); }),
        contiguous<right_order>([&](K k, J j) { return right.load(layer..., k, j); }),
        [&](I i, J j) { return start(layer..., i, j); }, step,
        [&](I i, J j, auto &...total) { finish(layer..., i, j, total...); });
  });
}

} // namespace acc
#endif
