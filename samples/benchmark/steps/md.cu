// A few lanes share each atom's list, and gather positions with wide loads, several at a time.
// The second half kick and both energies are part of the force kernel.
#include "../workloads/twin.cuh"
#include "md.h"

constexpr int LANES = 4, BATCH = 4, THREADS = 256;

__device__ double nearest_image(double d, double box) {
  return fabs(d) > 0.5 * box ? d - copysign(box, d) : d;
}

__device__ void add_scaled(Vector &v, double scale, Vector w) {
  v.x += scale * w.x, v.y += scale * w.y, v.z += scale * w.z;
}

__device__ Vector position(const Atom *a) {
  double2 xy = __ldg((const double2 *)&a->position);
  return {xy.x, xy.y, __ldg(&a->position.z)};
}

__global__ void kick_and_drift(System s, double *energies) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Atom *atom = (Atom *)__builtin_assume_aligned(s.atom + i, 16), a = *atom;
  add_scaled(a.velocity, 0.5 * s.dt / a.mass, a.force);
  add_scaled(a.position, s.dt, a.velocity);
  atom->position = a.position, atom->velocity = a.velocity;
  if (i < 2) energies[i] = 0;
}

__global__ void __launch_bounds__(THREADS) force_and_kick(System s, double *energies) {
  int thread = blockIdx.x * THREADS + threadIdx.x, i = thread / LANES, lane = thread % LANES,
      count = s.count[i];
  const int *list = s.neighbour + i * MOST_NEIGHBOURS;
  Vector own = position(s.atom + i), force = {0, 0, 0};
  double potential = 0, kinetic = 0;
  for (int k = lane; k < count; k += LANES * BATCH) {
    Vector other[BATCH];
    for (int b = 0; b < BATCH; b++)
      other[b] = position(s.atom + __ldg(list + min(k + b * LANES, count - 1)));
#pragma unroll
    for (int b = 0; b < BATCH; b++) {
      Vector d = {nearest_image(own.x - other[b].x, s.box),
                  nearest_image(own.y - other[b].y, s.box),
                  nearest_image(own.z - other[b].z, s.box)};
      double square = d.x * d.x + d.y * d.y + d.z * d.z;
      if (k + b * LANES < count && square < s.cutoff * s.cutoff) {
        double r2 = 1 / square, r6 = r2 * r2 * r2;
        add_scaled(force, 48 * r6 * (r6 - 0.5) * r2, d);
        potential += 2 * r6 * (r6 - 1);
      }
    }
  }
  for (int d = LANES / 2; d; d /= 2)
    force = {force.x + __shfl_down_sync(~0u, force.x, d),
             force.y + __shfl_down_sync(~0u, force.y, d),
             force.z + __shfl_down_sync(~0u, force.z, d)};
  if (lane == 0) {
    Atom &a = s.atom[i];
    Vector v = a.velocity;
    add_scaled(v, 0.5 * s.dt / a.mass, force);
    kinetic = 0.5 * a.mass * (v.x * v.x + v.y * v.y + v.z * v.z);
    a.velocity = v, a.force = force;
  }
  potential = block_reduce(potential, Add());
  __syncthreads();
  kinetic = block_reduce(kinetic, Add());
  if (threadIdx.x == 0) atomicAdd(energies, potential), atomicAdd(energies + 1, kinetic);
}

int main() {
  System host = crystal(), s = host;
  s.count = upload(s.count, ATOMS), s.neighbour = upload(s.neighbour, ATOMS * MOST_NEIGHBOURS);
  s.atom = upload(s.atom, ATOMS);
  double *energies, *denergies, ms;
  check(cudaMallocHost(&energies, 2 * sizeof(double)));
  check(cudaMalloc(&denergies, 2 * sizeof(double)));
  MEASURE(ms, 10, kick_and_drift<<<ATOMS / 128, 128>>>(s, denergies);
          force_and_kick<<<ATOMS * LANES / THREADS, THREADS>>>(s, denergies);
          check(cudaMemcpyAsync(energies, denergies, 2 * sizeof(double), cudaMemcpyDeviceToHost));
          finish());
  download(host.atom, s.atom, ATOMS);
  CHECKSUM(sum, (double *)host.atom, ATOMS * sizeof(Atom) / sizeof(double));
  report("md", ms, sum * (energies[0] + energies[1]));
}
