// Fluxes never reach memory. A warp walks along a strip 30 cells wide, fetching rows ahead. It
// keeps the last row's flux in registers, trades fluxes sideways by shuffles, and takes roots once
// per cell.
#include "../workloads/twin.cuh"
#include <cuda_pipeline.h>

constexpr int NX = 3002, NY = 2050, CELLS = NX * NY, WIDTH = 30, STRIP = 16, WARPS = 10, DEPTH = 3;
constexpr double GRAVITY = 9.81, DX = 0.5, DT = 0.01;

// A cell as one of its faces sees it: depth, normal and tangential momentum, velocity, fastest
// wave.
struct Side {
  double h, n, t, u, wave;
};

__device__ Side side(double h, double n, double t) {
  return {h, n, t, n / h, fabs(n / h) + sqrt(GRAVITY * h)};
}
__device__ double3 load(const double *q, int c) { return {q[c], q[CELLS + c], q[2 * CELLS + c]}; }
__device__ double from_east(double v) { return __shfl_down_sync(~0u, v, 1); }
__device__ double from_west(double v) { return __shfl_up_sync(~0u, v, 1); }

__device__ double3 rusanov(Side l, Side r) {
  double speed = fmax(l.wave, r.wave);
  return {
      0.5 * (l.n + r.n - speed * (r.h - l.h)),
      0.5 * (l.n * l.u + r.n * r.u + 0.5 * GRAVITY * (l.h * l.h + r.h * r.h) - speed * (r.n - l.n)),
      0.5 * (l.t * l.u + r.t * r.u - speed * (r.t - l.t))};
}

template <bool FIRST>
__global__ void __launch_bounds__(32 * WARPS)
    stage(const double *__restrict__ from, double *__restrict__ to, double courant) {
  __shared__ double ring[DEPTH][FIRST ? 3 : 6][WARPS][32];
  int lane = threadIdx.x,
      c = blockIdx.y * STRIP * NX + (blockIdx.x * WARPS + threadIdx.y) * WIDTH + lane;
  auto slot = [&](int row, int v) { return &ring[row % DEPTH][v][threadIdx.y][lane]; };
  auto fetch = [&, top = c](int row) {
    for (int v = 0; v < 3 && row < STRIP; v++) {
      __pipeline_memcpy_async(slot(row, v), from + v * CELLS + top + (row + 2) * NX, sizeof *from);
      if (!FIRST)
        __pipeline_memcpy_async(slot(row, 3 + v), to + v * CELLS + top + (row + 1) * NX,
                                sizeof *to);
    }
    __pipeline_commit();
  };
  double3 edge = load(from, c), q = load(from, c + NX);
  for (int row = 0; row < DEPTH - 1; row++) fetch(row);
  Side y = side(q.x, q.z, q.y);
  double3 south = rusanov(side(edge.x, edge.z, edge.y), y);
  for (int row = 0; row < STRIP; row++) {
    c += NX;
    fetch(row + DEPTH - 1);
    __pipeline_wait_prior(DEPTH - 1);
    double3 next = {*slot(row, 0), *slot(row, 1), *slot(row, 2)}, old = q;
    if constexpr (!FIRST) old = {*slot(row, 3), *slot(row, 4), *slot(row, 5)};
    Side x = side(q.x, q.y, q.z), beyond = side(next.x, next.z, next.y);
    double3 east = rusanov(
        x, {from_east(x.h), from_east(x.n), from_east(x.t), from_east(x.u), from_east(x.wave)});
    double3 west = {from_west(east.x), from_west(east.y), from_west(east.z)},
            north = rusanov(y, beyond);
    if (lane >= 1 && lane <= WIDTH) {
      to[c] = old.x - courant * (east.x - west.x + north.x - south.x);
      to[CELLS + c] = old.y - courant * (east.y - west.y + north.z - south.z);
      to[2 * CELLS + c] = old.z - courant * (east.z - west.z + north.y - south.y);
    }
    q = next, y = beyond, south = north;
  }
}

int main() {
  int n = 3 * CELLS;
  double *q = random_doubles(n, 1), ms;
  for (int c = 0; c < n; c++) q[c] += c < CELLS ? 1 : -0.5;
  double *dq = upload(q, n), *half = upload(q, n);
  dim3 grid((NX - 2) / WIDTH / WARPS, (NY - 2) / STRIP), block(32, WARPS);
  MEASURE(ms, 10, stage<true><<<grid, block>>>(dq, half, 0.5 * DT / DX);
          stage<false><<<grid, block>>>(half, dq, DT / DX); finish());
  download(q, dq, n);
  CHECKSUM(sum, q, n);
  report("flux", ms, sum);
}
