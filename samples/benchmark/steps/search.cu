// One cooperative kernel runs every level, so the flag stays on the device. A warp shares out the
// edges of 32 vertices evenly among its lanes, and hubs are cut into pieces for all the warps.
#include "../workloads/twin.cuh"
#include "search.h"
#include <cooperative_groups.h>

constexpr int THREADS = 1024, RESIDENT = 2, PIECE = 256, BATCH = 4;

struct Progress {
  int deepest, pieces;
};

// Follows `count` edges with a whole warp. Returns whether this lane found a new vertex.
template <class Edge> __device__ bool follow(const Graph &g, int depth, int count, Edge edge) {
  bool found = false;
  for (int done = 0; done < count; done += 32 * BATCH) {
    int w[BATCH], level[BATCH];
    for (int b = 0; b < BATCH; b++)
      w[b] = __ldcs(g.target + edge(min(done + b * 32 + threadIdx.x % 32, count - 1)));
    for (int b = 0; b < BATCH; b++) level[b] = g.level[w[b]];
    for (int b = 0; b < BATCH; b++)
      if (level[b] == UNSEEN) g.level[w[b]] = depth + 1, found = true;
  }
  return found;
}

__global__ void __launch_bounds__(THREADS, RESIDENT)
    search(Graph g, int2 *pieces, Progress *progress, int *levels) {
  auto grid = cooperative_groups::this_grid();
  int thread = blockIdx.x * THREADS + threadIdx.x, threads = gridDim.x * THREADS,
      lane = thread % 32;
  int depth = 0, served = 0;
  for (int v = thread; v < VERTICES; v += threads) g.level[v] = v == SOURCE ? 0 : UNSEEN;
  if (thread == 0) *progress = {0, 0};
  for (grid.sync(); progress->deepest >= depth; depth++) {
    bool found = false;
    unsigned active = 0;
#pragma unroll 8
    for (int v = thread, bit = 1; v < VERTICES; v += threads, bit *= 2)
      active |= g.level[v] == depth ? bit : 0;
    for (int v = thread; __any_sync(~0u, active); v += threads, active /= 2) {
      int first = active % 2 ? g.start[v] : 0, degree = active % 2 ? g.start[v + 1] - first : 0;
      if (degree >= PIECE) {
        int2 *piece = pieces + atomicAdd(&progress->pieces, (degree + PIECE - 1) / PIECE);
        for (; degree > 0; first += PIECE, degree -= PIECE) *piece++ = {first, min(degree, PIECE)};
        degree = 0;
      }
      int through = degree;
      for (int d = 1; d < 32; d *= 2) through += __shfl_up_sync(~0u, through, d) * (lane >= d);
      found |= follow(g, depth, __shfl_sync(~0u, through, 31), [=](int k) {
        int owner = 0;
        for (int d = 16; d; d /= 2) owner += __shfl_sync(~0u, through, owner + d - 1) <= k ? d : 0;
        return __shfl_sync(~0u, first + degree - through, owner) + k;
      });
    }
    grid.sync();
    int queued = progress->pieces;
    for (int p = served + threadIdx.x / 32 * gridDim.x + blockIdx.x; p < queued;
         p += threads / 32) {
      int2 piece = pieces[p];
      found |= follow(g, depth, piece.y, [=](int k) { return piece.x + k; });
    }
    served = queued;
    if (__syncthreads_or(found) && threadIdx.x == 0) progress->deepest = depth + 1;
    grid.sync();
  }
  if (thread == 0) *levels = depth;
}

int main() {
  Graph host = power_law_graph(), g = host;
  g.start = upload(g.start, VERTICES + 1), g.target = upload(g.target, g.edges),
  g.level = upload(g.level, VERTICES);
  int processors, *levels;
  int2 *pieces;
  Progress *progress;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaMalloc(&pieces, 2 * (g.edges / PIECE + 1) * sizeof *pieces));
  check(cudaMalloc(&progress, sizeof *progress));
  check(cudaMallocHost(&levels, sizeof *levels));
  void *arguments[] = {&g, &pieces, &progress, &levels};
  double ms;
  MEASURE(
      ms, 4,
      check(cudaLaunchCooperativeKernel((void *)search, RESIDENT * processors, THREADS, arguments));
      finish());
  download(host.level, g.level, VERTICES);
  CHECKSUM(sum, host.level, VERTICES);
  report("search", ms, sum * *levels);
}
