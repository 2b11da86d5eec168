/* D3Q19 lattice Boltzmann flow through a periodic porous medium, with its kinetic energy.
   Stands for codes with a large loop body, local arrays and small constant tables. */
#include "../workloads/yardstick.h"

enum { Q = 19 };
static const int cx[Q] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
static const int cy[Q] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
static const int cz[Q] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};
static const int opposite[Q] = {0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15, 18, 17};
static const double weight[3] = {1.0 / 3, 1.0 / 18, 1.0 / 36};
#pragma acc declare copyin(cx, cy, cz, opposite, weight)

typedef struct {
  int nx, ny, nz;
  double omega, push, *even, *odd;
  char *solid;
} Lattice;
typedef struct {
  double rho, ux, uy, uz;
} Flow;

#define AT(q, x, y, z) ((((q)*l->nz + (z)) * l->ny + (y)) * l->nx + (x))
#define WRAP(x, n) (((x) + (n)) % (n))
#define WEIGHT(q) weight[cx[q] * cx[q] + cy[q] * cy[q] + cz[q] * cz[q]]

#pragma acc routine seq
static Flow flow(const double f[Q]) {
  double rho = 0, jx = 0, jy = 0, jz = 0;
  for (int q = 0; q < Q; q++)
    rho += f[q], jx += cx[q] * f[q], jy += cy[q] * f[q], jz += cz[q] * f[q];
  return (Flow){rho, jx / rho, jy / rho, jz / rho};
}

static void stream_and_collide(const Lattice *l, const double *from, double *to) {
#pragma acc parallel loop collapse(3) default(present)
  for (int z = 0; z < l->nz; z++)
    for (int y = 0; y < l->ny; y++)
      for (int x = 0; x < l->nx; x++) {
        double f[Q];
        for (int q = 0; q < Q; q++)
          f[q] =
              from[AT(q, WRAP(x - cx[q], l->nx), WRAP(y - cy[q], l->ny), WRAP(z - cz[q], l->nz))];
        Flow m = flow(f);
        double ux = m.ux + l->push, square = ux * ux + m.uy * m.uy + m.uz * m.uz;
        for (int q = 0; q < Q; q++) {
          double cu = cx[q] * ux + cy[q] * m.uy + cz[q] * m.uz;
          double equilibrium = WEIGHT(q) * m.rho * (1 + 3 * cu + 4.5 * cu * cu - 1.5 * square);
          to[AT(q, x, y, z)] =
              l->solid[AT(0, x, y, z)] ? f[opposite[q]] : f[q] + l->omega * (equilibrium - f[q]);
        }
      }
}

static double kinetic_energy(const Lattice *l) {
  int cells = l->nx * l->ny * l->nz;
  double energy = 0;
#pragma acc parallel loop reduction(+ : energy) default(present)
  for (int c = 0; c < cells; c++) {
    double f[Q];
    for (int q = 0; q < Q; q++) f[q] = l->even[q * cells + c];
    Flow m = flow(f);
    if (!l->solid[c]) energy += 0.5 * m.rho * (m.ux * m.ux + m.uy * m.uy + m.uz * m.uz);
  }
  return energy;
}

int main(void) {
  int nx = 128, ny = 120, nz = 100, cells = nx * ny * nz, n = Q * cells;
  Lattice box = {nx,           ny, nz, 1.2, 1e-3, random_doubles(n, 1), malloc(n * sizeof(double)),
                 malloc(cells)},
          *l = &box;
  for (int c = 0; c < n; c++) l->even[c] = WEIGHT(c / cells) * (1 + 0.1 * l->even[c]);
  for (int c = 0; c < cells; c++) l->solid[c] = (char)(noise(c, 2) < 0.05);
  double energy = 0, ms;
#pragma acc data copyin(l[0 : 1])
#pragma acc data copy(l->even[0 : n]) create(l->odd[0 : n]) copyin(l->solid[0 : cells])
  MEASURE(ms, 5, stream_and_collide(l, l->even, l->odd); stream_and_collide(l, l->odd, l->even);
          energy = kinetic_energy(l));
  CHECKSUM(sum, l->even, n);
  report("lbm", ms, sum * energy);
}
