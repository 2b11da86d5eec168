/* SSOR iteration for 3-D diffusion, swept by hyperplanes i + j + k = constant.
   Stands for implicit flow solvers: hundreds of tiny dependent regions in each step. */
#include "../workloads/yardstick.h"

typedef struct {
  int nx, ny, nz;
  double omega, *u, *r, *f, *kx, *ky, *kz;
} Grid;

#define AT(i, j, k) (((k)*g->ny + (j)) * g->nx + (i))

#pragma acc routine seq
static double diagonal(const Grid *g, int c) {
  return 0.1 + g->kx[c - 1] + g->kx[c] + g->ky[c - g->nx] + g->ky[c] + g->kz[c - g->nx * g->ny] +
         g->kz[c];
}

#pragma acc routine seq
static double below(const Grid *g, const double *v, int c) {
  int row = g->nx, slab = g->nx * g->ny;
  return g->kx[c - 1] * v[c - 1] + g->ky[c - row] * v[c - row] + g->kz[c - slab] * v[c - slab];
}

#pragma acc routine seq
static double above(const Grid *g, const double *v, int c) {
  return g->kx[c] * v[c + 1] + g->ky[c] * v[c + g->nx] + g->kz[c] * v[c + g->nx * g->ny];
}

static void ssor(Grid *g) {
  int last = g->nx + g->ny + g->nz - 6;
#pragma acc parallel loop collapse(3) present(g[0 : 1])
  for (int k = 1; k < g->nz - 1; k++)
    for (int j = 1; j < g->ny - 1; j++)
      for (int i = 1; i < g->nx - 1; i++) {
        int c = AT(i, j, k);
        g->r[c] = g->f[c] + below(g, g->u, c) + above(g, g->u, c) - diagonal(g, c) * g->u[c];
      }
  for (int plane = 3; plane <= last; plane++) {
#pragma acc parallel loop collapse(2) present(g[0 : 1])
    for (int k = 1; k < g->nz - 1; k++)
      for (int j = 1; j < g->ny - 1; j++) {
        int i = plane - j - k, c = AT(i, j, k);
        if (i >= 1 && i < g->nx - 1)
          g->r[c] = g->omega * (g->r[c] + below(g, g->r, c)) / diagonal(g, c);
      }
  }
  for (int plane = last; plane >= 3; plane--) {
#pragma acc parallel loop collapse(2) present(g[0 : 1])
    for (int k = 1; k < g->nz - 1; k++)
      for (int j = 1; j < g->ny - 1; j++) {
        int i = plane - j - k, c = AT(i, j, k);
        if (i >= 1 && i < g->nx - 1) g->r[c] += g->omega * above(g, g->r, c) / diagonal(g, c);
      }
  }
#pragma acc parallel loop present(g[0 : 1])
  for (int c = 0; c < g->nx * g->ny * g->nz; c++) g->u[c] += (2 - g->omega) * g->r[c];
}

int main(void) {
  int n = 66 * 66 * 66;
  Grid grid = {66,
               66,
               66,
               0.8,
               random_doubles(n, 1),
               calloc(n, sizeof(double)),
               random_doubles(n, 2),
               random_doubles(n, 3),
               random_doubles(n, 4),
               random_doubles(n, 5)},
       *g = &grid;
  double ms;
#pragma acc data copyin(g[0 : 1])
#pragma acc data copy(g->u[0 : n])                                                                 \
    copyin(g->r[0 : n], g->f[0 : n], g->kx[0 : n], g->ky[0 : n], g->kz[0 : n])
  MEASURE(ms, 4, ssor(g));
  CHECKSUM(sum, g->u, n);
  report("wavefront", ms, sum);
}
