// One cooperative kernel keeps the matrix in registers, with a barrier for each pivot. Only the
// pivot's row goes through memory, and its column through shared memory.
#include "../workloads/twin.cuh"
#include <cooperative_groups.h>

constexpr int N = 1024, ROWS = 8, NO_ROAD = 1 << 28;

__global__ void __launch_bounds__(N) shortest_paths(const int *length, int *distance) {
  __shared__ alignas(16) int to_pivot[2][ROWS];
  int top = blockIdx.x * ROWS, j = threadIdx.x, d[ROWS];
  for (int r = 0; r < ROWS; r++) d[r] = top + r == j ? 0 : length[(top + r) * N + j];
  for (int band = 0; band < N; band += ROWS)
#pragma unroll
    for (int p = 0; p < ROWS; p++) {
      int k = band + p;
      if (band == top) distance[k * N + j] = d[p];
      if (j == k)
        for (int r = 0; r < ROWS; r++) to_pivot[p % 2][r] = d[r];
      cooperative_groups::this_grid().sync();
      int from_pivot = distance[k * N + j];
      for (int r = 0; r < ROWS; r++) d[r] = min(d[r], to_pivot[p % 2][r] + from_pivot);
    }
  for (int r = 0; r < ROWS; r++) distance[(top + r) * N + j] = d[r];
}

int main() {
  int pairs = N * N, *d = new int[pairs];
  for (int p = 0; p < pairs; p++)
    d[p] = noise(p, 1) < 0.02 ? 1 + (int)(1000 * noise(p, 2)) : NO_ROAD;
  int *length = upload(d, pairs), *distance = upload(d, pairs);
  void *arguments[] = {&length, &distance};
  double ms;
  MEASURE(ms, 2, check(cudaLaunchCooperativeKernel((void *)shortest_paths, N / ROWS, N, arguments));
          finish());
  download(d, distance, pairs);
  CHECKSUM(sum, d, pairs);
  report("floyd", ms, sum);
}
