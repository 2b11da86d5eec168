// A block copies a bundle of lines into shared memory with coalesced accesses, whatever their
// direction, and solves them there. Each direction reads and writes the grid only once.
#include "../workloads/twin.cuh"
#include <cuda_pipeline.h>

constexpr int N = 192, LINES = 16, THREADS = 128, BATCH = 8;
constexpr double DT = 0.1;

// Cells of a line are ALONG apart, lines of a bundle ACROSS, and sheets of bundles BEYOND.
template <int ALONG, int ACROSS, int BEYOND>
__global__ void __launch_bounds__(THREADS)
    solve_lines(double *__restrict__ u, const double *__restrict__ kappa) {
  extern __shared__ double value[][N + 1];
  auto upper = value + LINES;
  auto each_cell = [](auto visit) {
#pragma unroll 8
    for (int round = 0; round < LINES * N / THREADS; round++) {
      int e = round * THREADS + threadIdx.x, line = ALONG == 1 ? e / N : e % LINES,
          s = ALONG == 1 ? e % N : e / LINES;
      visit(line, s, blockIdx.y * BEYOND + (blockIdx.x * LINES + line) * ACROSS + s * ALONG);
    }
  };
  each_cell([&](int line, int s, int at) {
    __pipeline_memcpy_async(&value[line][s], u + at, sizeof *u);
    __pipeline_memcpy_async(&upper[line][s], kappa + at, sizeof *u);
  });
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  if (threadIdx.x < LINES) {
    double *x = value[threadIdx.x], *y = upper[threadIdx.x], c = 0, d = 0, v[BATCH], w[BATCH];
    for (int s = 0; s < N; s += BATCH) {
      for (int b = 0; b < BATCH; b++) v[b] = x[s + b], w[b] = DT * y[s + b];
#pragma unroll
      for (int b = 0; b < BATCH; b++) {
        double pivot = 1 / (1 + 2 * w[b] - w[b] * c);
        y[s + b] = c = w[b] * pivot;
        x[s + b] = d = (v[b] + w[b] * d) * pivot;
      }
    }
    d = 0;
    for (int s = N - BATCH; s >= 0; s -= BATCH) {
      for (int b = 0; b < BATCH; b++) v[b] = x[s + b], w[b] = y[s + b];
      for (int b = BATCH - 1; b >= 0; b--) x[s + b] = d = v[b] + w[b] * d;
    }
  }
  __syncthreads();
  each_cell([&](int line, int s, int at) { u[at] = value[line][s]; });
}

template <int ALONG, int ACROSS, int BEYOND> void sweep(double *u, const double *kappa) {
  constexpr int BYTES = 2 * LINES * (N + 1) * sizeof(double);
  auto kernel = solve_lines<ALONG, ACROSS, BEYOND>;
  static cudaError_t allowed =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, BYTES);
  check(allowed);
  kernel<<<dim3(N / LINES, N), THREADS, BYTES>>>(u, kappa);
}

int main() {
  int n = N * N * N;
  double *u = random_doubles(n, 1), *du = upload(u, n), *kappa = upload(random_doubles(n, 2), n),
         ms;
  MEASURE(ms, 5, sweep<1, N, N * N>(du, kappa); sweep<N, 1, N * N>(du, kappa);
          sweep<N * N, 1, N>(du, kappa); finish());
  download(u, du, n);
  CHECKSUM(sum, u, n);
  report("adi", ms, sum);
}
