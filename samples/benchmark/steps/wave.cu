// Each thread marches along k with four cells of nine planes in registers. The current plane goes
// through shared memory, loads run three planes ahead, and the source is added in the same kernel.
#include "../workloads/twin.cuh"
#include <cuda_pipeline.h>

constexpr int NX = 392, NY = 392, NZ = 264, RADIUS = 4, TX = 32, TY = 16, MARCH = 37, DEPTH = 4;
constexpr int ROW = NX / 4, PLANE = ROW * NY, SOURCE = NZ / 2 * PLANE + NY / 2 * ROW + NX / 2 / 4;
__constant__ float weight[] = {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};
static_assert(2 * RADIUS * TX + 2 * TY <= TX * TY, "a thread for each piece of the rim");

struct alignas(16) Four {
  float v[4];
};
struct Stage {
  Four tile[TY + 2 * RADIUS][TX + 2], front[TX * TY], before[TX * TY], courant[TX * TY];
};

__global__ void __launch_bounds__(TX *TY)
    propagate(const Four *__restrict__ u, Four *__restrict__ other,
              const Four *__restrict__ courant, float amplitude) {
  extern __shared__ Stage ring[];
  int x = threadIdx.x + 1, y = threadIdx.y + RADIUS, id = threadIdx.y * TX + threadIdx.x;
  int at =
      (blockIdx.z * MARCH + RADIUS) * PLANE + (blockIdx.y * TY + y) * ROW + blockIdx.x * TX + x;
  int planes = min(MARCH, NZ - 2 * RADIUS - (int)blockIdx.z * MARCH);
  // The first threads also fetch the tile's rim: the rows above and below it, then its sides.
  int spare = id - 2 * RADIUS * TX;
  int rim_x = spare < 0 ? x : spare % 2 * (TX + 1);
  int rim_y = spare >= 0             ? RADIUS + spare / 2
              : threadIdx.y < RADIUS ? threadIdx.y
                                     : threadIdx.y + TY;
  auto fetch = [&, first = at](int k) {
    Stage &s = ring[k % DEPTH];
    auto copy = [&](Four &to, const Four *from) {
      __pipeline_memcpy_async(&to, from + first + k * PLANE, sizeof to);
    };
    if (k < planes)
      copy(s.front[id], u + RADIUS * PLANE), copy(s.before[id], other),
          copy(s.courant[id], courant);
    if (k < planes && spare < 2 * TY) copy(s.tile[rim_y][rim_x], u + (rim_y - y) * ROW + rim_x - x);
    __pipeline_commit();
  };
  for (int k = 0; k < DEPTH - 1; k++) fetch(k);
  Four column[2 * RADIUS + 1];
  for (int r = 0; r < 2 * RADIUS; r++) column[r] = u[at + (r - RADIUS) * PLANE];
  for (int k = 0; k < planes; k++, at += PLANE) {
    Stage &s = ring[k % DEPTH];
    Four here = s.tile[y][x] = column[RADIUS], laplacian, after;
    __pipeline_wait_prior(DEPTH - 2);
    __syncthreads();
    fetch(k + DEPTH - 1);
    column[2 * RADIUS] = s.front[id];
    Four line[3] = {s.tile[y][x - 1], here, s.tile[y][x + 1]};
    auto along = [&](int i) { return line[(i + 4) / 4].v[(i + 4) % 4]; };
    for (int i = 0; i < 4; i++) laplacian.v[i] = 3 * weight[0] * here.v[i];
#pragma unroll
    for (int r = 1; r <= RADIUS; r++) {
      Four south = s.tile[y - r][x], north = s.tile[y + r][x];
#pragma unroll
      for (int i = 0; i < 4; i++)
        laplacian.v[i] += weight[r] * (along(i - r) + along(i + r) + south.v[i] + north.v[i] +
                                       column[RADIUS - r].v[i] + column[RADIUS + r].v[i]);
    }
    Four old = s.before[id], speed = s.courant[id];
    for (int i = 0; i < 4; i++) after.v[i] = 2 * here.v[i] - old.v[i] + speed.v[i] * laplacian.v[i];
    if (at == SOURCE) after.v[NX / 2 % 4] += amplitude;
    other[at] = after;
    for (int r = 0; r < 2 * RADIUS; r++) column[r] = column[r + 1];
  }
}

int main() {
  int n = NX * NY * NZ, tick = 0, bytes = DEPTH * sizeof(Stage);
  float *u = random_floats(n, 1), *courant = random_floats(n, 2);
  for (int c = 0; c < n; c++) courant[c] = 0.05f + 0.1f * courant[c];
  Four *even = (Four *)upload(u, n), *odd = (Four *)upload(u, n),
       *dcourant = (Four *)upload(courant, n);
  dim3 grid((ROW - 2) / TX, (NY - 2 * RADIUS) / TY, (NZ - 2 * RADIUS + MARCH - 1) / MARCH),
      block(TX, TY);
  check(cudaFuncSetAttribute(propagate, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  double ms;
  MEASURE(ms, 5, propagate<<<grid, block, bytes>>>(even, odd, dcourant, 100 * sinf(0.3f * tick++));
          propagate<<<grid, block, bytes>>>(odd, even, dcourant, 100 * sinf(0.3f * tick++));
          finish());
  download(u, (float *)even, n);
  CHECKSUM(sum, u, n);
  report("wave", ms, sum);
}
