// One pass moves and deposits the particles, two at a time. Each block adds to its own copy of
// the grid in shared memory, and adds that to the real one at the end.
#include "../workloads/twin.cuh"

constexpr int PARTICLES = 8000000, NX = 128, NY = 96, NODES = NX * NY, THREADS = 1024;

struct Particles {
  double2 *x, *y, *vx, *vy, *charge;
};

__device__ double wrap(double x, int length) {
  return x < 0 ? x + length : x >= length ? x - length : x;
}

__device__ void spread(double *rho, double x, double y, double q) {
  unsigned i = x, j = y, west = i % NX, east = (i + 1) % NX, south = j % NY * NX,
           north = (j + 1) % NY * NX;
  double a = x - i, b = y - j;
  atomicAdd(rho + south + west, q * (1 - a) * (1 - b));
  atomicAdd(rho + south + east, q * a * (1 - b));
  atomicAdd(rho + north + west, q * (1 - a) * b);
  atomicAdd(rho + north + east, q * a * b);
}

__global__ void __launch_bounds__(THREADS) push_and_deposit(Particles p, double *rho, double dt) {
  extern __shared__ double own[];
  for (int node = threadIdx.x; node < NODES; node += THREADS) own[node] = 0;
  __syncthreads();
  for (int k = blockIdx.x * THREADS + threadIdx.x; k < PARTICLES / 2; k += gridDim.x * THREADS) {
    double2 x = p.x[k], y = p.y[k], vx = p.vx[k], vy = p.vy[k], q = p.charge[k];
    p.x[k] = x = {wrap(x.x + dt * vx.x, NX), wrap(x.y + dt * vx.y, NX)};
    p.y[k] = y = {wrap(y.x + dt * vy.x, NY), wrap(y.y + dt * vy.y, NY)};
    spread(own, x.x, y.x, q.x);
    spread(own, x.y, y.y, q.y);
  }
  __syncthreads();
  for (int node = threadIdx.x; node < NODES; node += THREADS) atomicAdd(rho + node, own[node]);
}

double2 *property(int seed, double scale, double shift) {
  double *a = random_doubles(PARTICLES, seed);
  for (int k = 0; k < PARTICLES; k++) a[k] = a[k] * scale + shift;
  return (double2 *)upload(a, PARTICLES);
}

int main() {
  Particles p = {property(1, NX, 0), property(2, NY, 0), property(3, 1, -0.5), property(4, 1, -0.5),
                 property(5, 1, -0.5)};
  double *rho = new double[NODES](), *drho = upload(rho, NODES), ms;
  int processors, bytes = NODES * sizeof *rho;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaFuncSetAttribute(push_and_deposit, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  MEASURE(ms, 10, check(cudaMemsetAsync(drho, 0, bytes));
          push_and_deposit<<<processors, THREADS, bytes>>>(p, drho, 0.5); finish());
  download(rho, drho, NODES);
  CHECKSUM(sum, rho, NODES);
  report("deposit", ms, sum);
}
