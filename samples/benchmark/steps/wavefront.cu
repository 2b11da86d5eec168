// One CUDA graph holds the whole step. Each hyperplane's kernel starts early, and loads its
// coefficients while the one before it is still running.
#include "../workloads/twin.cuh"

constexpr int N = 66, ROW = N, SLAB = N * N, CELLS = N * N * N, LAST = 3 * N - 6;
struct Grid {
  double omega, *u, *r, *f, *kx, *ky, *kz;
};

struct Couplings {
  double west, east, south, north, down, up;
  __device__ Couplings(const Grid &g, int c)
      : west(g.kx[c - 1]), east(g.kx[c]), south(g.ky[c - ROW]), north(g.ky[c]),
        down(g.kz[c - SLAB]), up(g.kz[c]) {}
  __device__ double diagonal() const { return 0.1 + west + east + south + north + down + up; }
  __device__ double below(const double *v) const {
    return west * v[-1] + south * v[-ROW] + down * v[-SLAB];
  }
  __device__ double above(const double *v) const {
    return east * v[1] + north * v[ROW] + up * v[SLAB];
  }
};

__global__ void residual(Grid g) {
  int c =
      (blockIdx.y + 1) * SLAB + (blockIdx.x * blockDim.y + threadIdx.y + 1) * ROW + threadIdx.x + 1;
  Couplings a(g, c);
  g.r[c] = g.f[c] + a.below(g.u + c) + a.above(g.u + c) - a.diagonal() * g.u[c];
}

template <bool FORWARD> __global__ void sweep(Grid g, int plane) {
  int j = threadIdx.x + 1, k = blockIdx.x + 1, i = plane - j - k, c = k * SLAB + j * ROW + i;
  if (i < 1 || i >= N - 1) return;
  Couplings a(g, c);
  double diagonal = a.diagonal(), *r = g.r + c;
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  *r = FORWARD ? g.omega * (*r + a.below(r)) / diagonal : *r + g.omega * a.above(r) / diagonal;
}

__global__ void update(Grid g) {
  int c = blockIdx.x * blockDim.x + threadIdx.x;
  if (c < CELLS) g.u[c] += (2 - g.omega) * g.r[c];
}

cudaGraphExec_t record(Grid g) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t step;
  check(cudaStreamCreate(&stream));
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t hyperplane = {dim3(N - 2), dim3(N - 2), 0, stream, &early, 1};
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  residual<<<dim3((N - 2) / 4, N - 2), dim3(N - 2, 4), 0, stream>>>(g);
  for (int plane = 3; plane <= LAST; plane++)
    check(cudaLaunchKernelEx(&hyperplane, sweep<true>, g, plane));
  for (int plane = LAST; plane >= 3; plane--)
    check(cudaLaunchKernelEx(&hyperplane, sweep<false>, g, plane));
  update<<<(CELLS + 255) / 256, 256, 0, stream>>>(g);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&step, graph));
  return step;
}

int main() {
  auto field = [](int seed) { return upload(random_doubles(CELLS, seed), CELLS); };
  double *u = new double[CELLS](), ms;
  Grid g = {0.8, field(1), upload(u, CELLS), field(2), field(3), field(4), field(5)};
  cudaGraphExec_t step = record(g);
  MEASURE(ms, 4, check(cudaGraphLaunch(step, 0)); finish());
  download(u, g.u, CELLS);
  CHECKSUM(sum, u, CELLS);
  report("wavefront", ms, sum);
}
