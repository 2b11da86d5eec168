/* Heat conduction with a varying diffusivity, implicit in one direction at a time. Stands for
   ADI and compact-difference codes: a tridiagonal solve along every line of a 3-D grid. */
#include "../workloads/yardstick.h"

enum { LONGEST_LINE = 256 };

typedef struct {
  int nx, ny, nz;
  double dt, *u, *kappa;
} Grid;

#define AT(i, j, k) (((k)*g->ny + (j)) * g->nx + (i))

/* Thomas's algorithm, in place, for (1 + 2w) u[s] - w (u[s - 1] + u[s + 1]) = old u[s]. */
#pragma acc routine seq
static void solve_line(double *u, const double *kappa, int n, int stride, double dt) {
  double upper[LONGEST_LINE], c = 0, d = 0;
  for (int s = 0; s < n; s++) {
    double w = dt * kappa[s * stride], pivot = 1 / (1 + 2 * w - w * c);
    upper[s] = c = w * pivot;
    u[s * stride] = d = (u[s * stride] + w * d) * pivot;
  }
  for (int s = n - 2; s >= 0; s--) u[s * stride] += upper[s] * u[(s + 1) * stride];
}

static void advance(Grid *g) {
#pragma acc parallel loop collapse(2) present(g[0 : 1])
  for (int k = 0; k < g->nz; k++)
    for (int j = 0; j < g->ny; j++)
      solve_line(&g->u[AT(0, j, k)], &g->kappa[AT(0, j, k)], g->nx, 1, g->dt);
#pragma acc parallel loop collapse(2) present(g[0 : 1])
  for (int k = 0; k < g->nz; k++)
    for (int i = 0; i < g->nx; i++)
      solve_line(&g->u[AT(i, 0, k)], &g->kappa[AT(i, 0, k)], g->ny, g->nx, g->dt);
#pragma acc parallel loop collapse(2) present(g[0 : 1])
  for (int j = 0; j < g->ny; j++)
    for (int i = 0; i < g->nx; i++)
      solve_line(&g->u[AT(i, j, 0)], &g->kappa[AT(i, j, 0)], g->nz, g->nx * g->ny, g->dt);
}

int main(void) {
  int side = 192, n = side * side * side;
  Grid grid = {side, side, side, 0.1, random_doubles(n, 1), random_doubles(n, 2)}, *g = &grid;
  double ms;
#pragma acc data copyin(g[0 : 1])
#pragma acc data copy(g->u[0 : n]) copyin(g->kappa[0 : n])
  MEASURE(ms, 5, advance(g));
  CHECKSUM(sum, g->u, n);
  report("adi", ms, sum);
}
