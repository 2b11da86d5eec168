// The loops over directions are unrolled, so the tables fold away and a cell stays in registers.
// The second update sums the kinetic energy of what it is about to store.
#include "../workloads/twin.cuh"

constexpr int Q = 19, NX = 128, NY = 120, NZ = 100, CELLS = NX * NY * NZ;
constexpr double OMEGA = 1.2, PUSH = 1e-3;
__device__ constexpr int cx[Q] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
__device__ constexpr int cy[Q] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
__device__ constexpr int cz[Q] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};

__host__ __device__ double weight(int q) { return q == 0 ? 1.0 / 3 : q < 7 ? 1.0 / 18 : 1.0 / 36; }
__device__ int opposite(int q) { return q == 0 ? 0 : q % 2 ? q + 1 : q - 1; }
__device__ int upwind(int x, int c, int n) {
  return c > 0 ? (x ? x : n) - 1 : c < 0 ? (x + 1 < n ? x + 1 : 0) : x;
}

struct Flow {
  double rho, ux, uy, uz;
};

__device__ Flow flow(const double (&f)[Q]) {
  double rho = 0, jx = 0, jy = 0, jz = 0;
#pragma unroll
  for (int q = 0; q < Q; q++)
    rho += f[q], jx += cx[q] * f[q], jy += cy[q] * f[q], jz += cz[q] * f[q];
  return {rho, jx / rho, jy / rho, jz / rho};
}

template <bool SUM>
__global__ void __launch_bounds__(NX, 6)
    update(const double *__restrict__ from, double *__restrict__ to, const char *__restrict__ solid,
           double *energy) {
  int x = threadIdx.x, y = blockIdx.x, z = blockIdx.y, c = (z * NY + y) * NX + x;
  bool wall = solid[c];
  double f[Q], out[Q];
#pragma unroll
  for (int q = 0; q < Q; q++)
    f[q] = from[q * CELLS + (upwind(z, cz[q], NZ) * NY + upwind(y, cy[q], NY)) * NX +
                upwind(x, cx[q], NX)];
  Flow m = flow(f);
  double ux = m.ux + PUSH, square = ux * ux + m.uy * m.uy + m.uz * m.uz;
#pragma unroll
  for (int q = 0; q < Q; q++) {
    double cu = cx[q] * ux + cy[q] * m.uy + cz[q] * m.uz;
    double equilibrium = weight(q) * m.rho * (1 + 3 * cu + 4.5 * cu * cu - 1.5 * square);
    to[q * CELLS + c] = out[q] = wall ? f[opposite(q)] : f[q] + OMEGA * (equilibrium - f[q]);
  }
  if (!SUM) return;
  m = flow(out);
  double sum =
      block_reduce(wall ? 0 : 0.5 * m.rho * (m.ux * m.ux + m.uy * m.uy + m.uz * m.uz), Add());
  if (x == 0) atomicAdd(energy, sum);
}

int main() {
  int n = Q * CELLS;
  double *f = random_doubles(n, 1), energy = 0, ms;
  char *solid = new char[CELLS];
  for (int c = 0; c < n; c++) f[c] = weight(c / CELLS) * (1 + 0.1 * f[c]);
  for (int c = 0; c < CELLS; c++) solid[c] = noise(c, 2) < 0.05;
  double *even = upload(f, n), *odd = upload(f, n);
  char *dsolid = upload(solid, CELLS);
  Accumulator total;
  MEASURE(ms, 5, total.clear(); update<false><<<dim3(NY, NZ), NX>>>(even, odd, dsolid, nullptr);
          update<true><<<dim3(NY, NZ), NX>>>(odd, even, dsolid, total.device);
          energy = total.read());
  download(f, even, n);
  CHECKSUM(sum, f, n);
  report("lbm", ms, sum * energy);
}
