// Every sum is split over the whole device and read with coalesced 16-byte loads. The second pass
// runs backwards, so that it begins with what the first left in the cache.
#include "../workloads/twin.cuh"

constexpr int CHANNELS = 8, SAMPLES = 2000000, EVENTS = 800000, FEATURES = 20,
              RESULTS = CHANNELS + FEATURES;
constexpr int BLOCKS = 528, THREADS = 32 * FEATURES / 2, UNROLL = 4;

struct Moments {
  double mean, variance, skewness;
};
struct Sums {
  double plain, squares, cubes;
};

// Sums a thread's share of n pairs, each half by itself: the values, or else powers of their
// deviations.
template <bool CENTRAL>
__device__ void gather(const double2 *__restrict__ pairs, int n, double2 mean, Sums (&s)[2]) {
  int first = blockIdx.x * THREADS + threadIdx.x, stride = gridDim.x * THREADS;
  int trips = (n - first + stride - 1) / stride;
#pragma unroll UNROLL
  for (int trip = 0; trip < trips; trip++) {
    double2 v = pairs[first + (CENTRAL ? trips - 1 - trip : trip) * stride];
    double d[2] = {v.x - mean.x, v.y - mean.y};
    if (!CENTRAL)
      s[0].plain += v.x, s[1].plain += v.y;
    else
      for (int h = 0; h < 2; h++) s[h].squares += d[h] * d[h], s[h].cubes += d[h] * d[h] * d[h];
  }
}

__device__ void add_block(double *total, double v) {
  v = block_reduce(v, Add());
  if (threadIdx.x == 0) atomicAdd(total, v);
  __syncthreads();
}

template <bool CENTRAL> __global__ void rows(const double2 *signals, Sums *sums) {
  Sums s[2] = {}, &total = sums[blockIdx.y];
  double mean = CENTRAL ? total.plain / SAMPLES : 0;
  gather<CENTRAL>(signals + blockIdx.y * (SAMPLES / 2), SAMPLES / 2, {mean, mean}, s);
  if (!CENTRAL)
    add_block(&total.plain, s[0].plain + s[1].plain);
  else
    add_block(&total.squares, s[0].squares + s[1].squares),
        add_block(&total.cubes, s[0].cubes + s[1].cubes);
}

// A block covers 32 whole rows at a time, so each thread stays in the same two columns.
template <bool CENTRAL> __global__ void columns(const double2 *events, Sums *sums) {
  __shared__ Sums partial[32 * FEATURES];
  int j = 2 * threadIdx.x % FEATURES;
  Sums s[2] = {}, block = {};
  double2 mean = CENTRAL ? double2{sums[j].plain / EVENTS, sums[j + 1].plain / EVENTS} : double2{};
  gather<CENTRAL>(events, EVENTS * FEATURES / 2, mean, s);
  partial[2 * threadIdx.x] = s[0], partial[2 * threadIdx.x + 1] = s[1];
  __syncthreads();
  if (threadIdx.x >= FEATURES) return;
  for (int e = threadIdx.x; e < 32 * FEATURES; e += FEATURES)
    block.plain += partial[e].plain, block.squares += partial[e].squares,
        block.cubes += partial[e].cubes;
  Sums &total = sums[threadIdx.x];
  if (!CENTRAL)
    atomicAdd(&total.plain, block.plain);
  else
    atomicAdd(&total.squares, block.squares), atomicAdd(&total.cubes, block.cubes);
}

__global__ void summarize(Sums *sums, Moments *result) {
  int k = threadIdx.x, n = k < CHANNELS ? SAMPLES : EVENTS;
  double variance = sums[k].squares / n;
  result[k] = {sums[k].plain / n, variance, sums[k].cubes / n / (variance * sqrt(variance))};
  sums[k] = {};
}

int main() {
  auto table = [](int n, int seed) { return (double2 *)upload(random_doubles(n, seed), n); };
  double2 *signals = table(CHANNELS * SAMPLES, 1), *events = table(EVENTS * FEATURES, 2);
  Moments result[RESULTS] = {}, *dresult = upload(result, RESULTS);
  Sums zeros[RESULTS] = {}, *sums = upload(zeros, RESULTS);
  dim3 by_row(BLOCKS / CHANNELS, CHANNELS);
  double ms;
  MEASURE(ms, 1, rows<false><<<by_row, THREADS>>>(signals, sums);
          rows<true><<<by_row, THREADS>>>(signals, sums);
          columns<false><<<BLOCKS, THREADS>>>(events, sums + CHANNELS);
          columns<true><<<BLOCKS, THREADS>>>(events, sums + CHANNELS);
          summarize<<<1, RESULTS>>>(sums, dresult); finish());
  download(result, dresult, RESULTS);
  CHECKSUM(sum, (double *)result, 3 * RESULTS);
  report("moments", ms, sum);
}
