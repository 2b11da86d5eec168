// A block per element and a thread per column of nodes. Contractions along the column stay in
// registers; the others, and the metric, go through shared memory. The energy is summed in the same
// kernel.
#include "../workloads/twin.cuh"
#include <cuda_pipeline.h>

constexpr int P = 8, FACE = P * P, NODES = P * FACE, ELEMENTS = 16000;

struct alignas(16) Metric {
  double rr, rs, rt, ss, st, tt;
};
__constant__ double D[P][P];

__global__ void __launch_bounds__(FACE, 6)
    apply(const double *__restrict__ derivative, const double *__restrict__ u,
          const Metric *__restrict__ metric, double *__restrict__ w, double *energy) {
  __shared__ alignas(16) double field[P][P][P], fr[P][P][P], fs[P][P][P];
  __shared__ Metric staged[NODES];
  int i = threadIdx.x % P, j = threadIdx.x / P, base = blockIdx.x * NODES + threadIdx.x;
  for (int part = threadIdx.x; part < 3 * NODES; part += FACE)
    __pipeline_memcpy_async((double2 *)staged + part,
                            (const double2 *)(metric + blockIdx.x * NODES) + part, 16);
  __pipeline_commit();
  double column[P], ft[P], di[P], dj[P], sum = 0;
  for (int k = 0; k < P; k++) field[k][j][i] = column[k] = u[base + k * FACE];
  for (int l = 0; l < P; l++) di[l] = derivative[i * P + l], dj[l] = derivative[j * P + l];
  __pipeline_wait_prior(0);
  __syncthreads();
#pragma unroll
  for (int k = 0; k < P; k++) {
    Metric g = staged[k * FACE + threadIdx.x];
    double r = 0, s = 0, t = 0;
#pragma unroll
    for (int l = 0; l < P; l++)
      r += di[l] * field[k][j][l], s += dj[l] * field[k][l][i], t += D[k][l] * column[l];
    fr[k][j][i] = g.rr * r + g.rs * s + g.rt * t;
    fs[k][j][i] = g.rs * r + g.ss * s + g.st * t;
    ft[k] = g.rt * r + g.st * s + g.tt * t;
  }
  for (int l = 0; l < P; l++) di[l] = derivative[l * P + i], dj[l] = derivative[l * P + j];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < P; k++) {
    double r = 0, s = 0, t = 0;
#pragma unroll
    for (int l = 0; l < P; l++)
      r += di[l] * fr[k][j][l], s += dj[l] * fs[k][l][i], t += D[l][k] * ft[l];
    w[base + k * FACE] = r + s + t;
    sum += column[k] * (r + s + t);
  }
  sum = block_reduce(sum, Add());
  if (threadIdx.x == 0) atomicAdd(energy, sum);
}

int main() {
  int n = ELEMENTS * NODES;
  double *d = random_doubles(FACE, 1), *derivative = upload(d, FACE), *w = random_doubles(n, 2);
  double *u = upload(w, n), *dw = upload(w, n), energy = 0, ms;
  Metric *metric = (Metric *)upload(random_doubles(6 * n, 3), 6 * n);
  check(cudaMemcpyToSymbol(D, d, sizeof D));
  Accumulator total;
  MEASURE(ms, 10, total.clear(); apply<<<ELEMENTS, FACE>>>(derivative, u, metric, dw, total.device);
          energy = total.read());
  download(w, dw, n);
  CHECKSUM(sum, w, n);
  report("spectral", ms, sum * energy);
}
