// The whole solve is one cooperative kernel with three barriers per iteration. Scalars stay on
// the device, vectors in registers, and each block's rows of the matrix in shared memory.
#include "../workloads/twin.cuh"
#include "cg.h"
#include <cooperative_groups.h>

constexpr int BLOCKS = 128, THREADS = 512, SHARE = ROWS / BLOCKS, OWN = SHARE / THREADS;
constexpr int SHARED_BYTES = SHARE * LONGEST_ROW * (sizeof(double) + sizeof(int));

__device__ double grid_sum(double v, double *total) {
  v = block_reduce(v, Add());
  if (threadIdx.x == 0) atomicAdd(total, v);
  cooperative_groups::this_grid().sync();
  return *total;
}

__global__ void __launch_bounds__(THREADS)
    solve(Matrix a, const double *b, double *solution, double *direction, double *dots) {
  extern __shared__ double value[];
  int *column = (int *)(value + SHARE * LONGEST_ROW);
  int top = blockIdx.x * SHARE, base = a.start[top], row = top + threadIdx.x, first[OWN], end[OWN];
  for (int e = threadIdx.x; e < a.start[top + SHARE] - base; e += THREADS)
    value[e] = a.value[base + e], column[e] = a.column[base + e];
  double x[OWN], r[OWN], p[OWN], q[OWN], sum = 0;
  for (int m = 0; m < OWN; m++) {
    int i = row + m * THREADS;
    first[m] = a.start[i] - base, end[m] = a.start[i + 1] - base;
    x[m] = 0, direction[i] = r[m] = p[m] = b[i];
    sum += r[m] * r[m];
  }
  double rho = grid_sum(sum, dots++);
  for (int iteration = 0; iteration < ITERATIONS; iteration++) {
    sum = 0;
#pragma unroll
    for (int m = 0; m < OWN; m++) {
      q[m] = 0;
#pragma unroll
      for (int k = 0; k < LONGEST_ROW; k++) {
        int e = min(first[m] + k, end[m] - 1);
        double term = value[e] * direction[column[e]];
        q[m] += first[m] + k < end[m] ? term : 0;
      }
      sum += p[m] * q[m];
    }
    double alpha = rho / grid_sum(sum, dots++), previous = rho;
    sum = 0;
    for (int m = 0; m < OWN; m++) x[m] += alpha * p[m], r[m] -= alpha * q[m], sum += r[m] * r[m];
    rho = grid_sum(sum, dots++);
    for (int m = 0; m < OWN; m++)
      direction[row + m * THREADS] = p[m] = r[m] + rho / previous * p[m];
    cooperative_groups::this_grid().sync();
  }
  for (int m = 0; m < OWN; m++) solution[row + m * THREADS] = x[m];
}

int main() {
  Matrix a = diffusion_matrix();
  a = {a.rows, a.entries, upload(a.start, ROWS + 1), upload(a.column, a.entries),
       upload(a.value, a.entries)};
  constexpr int DOTS = 2 * ITERATIONS + 1;
  double *x = random_doubles(ROWS, 1), *b = upload(x, ROWS), *dx = upload(x, ROWS),
         *p = upload(x, ROWS);
  double *dots = upload(x, DOTS), *rho, ms;
  check(cudaMallocHost(&rho, sizeof *rho));
  check(cudaFuncSetAttribute(solve, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
  void *arguments[] = {&a, &b, &dx, &p, &dots};
  MEASURE(
      ms, 4, check(cudaMemsetAsync(dots, 0, DOTS * sizeof *dots));
      check(cudaLaunchCooperativeKernel((void *)solve, BLOCKS, THREADS, arguments, SHARED_BYTES));
      check(cudaMemcpyAsync(rho, dots + DOTS - 1, sizeof *rho, cudaMemcpyDeviceToHost)); finish());
  download(x, dx, ROWS);
  CHECKSUM(sum, x, ROWS);
  report("cg", ms, sum * sqrt(*rho));
}
