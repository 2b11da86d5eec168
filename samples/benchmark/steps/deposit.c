/* Moves charged particles in a periodic box and spreads them over a grid, by cloud-in-cell weights.
   Stands for particle-in-cell codes: a scatter with atomic additions of doubles. */
#include "../workloads/yardstick.h"

typedef struct {
  int n;
  double *x, *y, *vx, *vy, *charge;
} Particles;

typedef struct {
  int nx, ny;
  double *rho;
} Grid;

#pragma acc routine seq
static double wrap(double x, int length) {
  return x < 0 ? x + length : x >= length ? x - length : x;
}

#pragma acc routine seq
static void add_charge(Grid *g, int i, int j, double charge) {
  int node = j % g->ny * g->nx + i % g->nx;
#pragma acc atomic update
  g->rho[node] += charge;
}

static void push(Particles *p, const Grid *g, double dt) {
#pragma acc parallel loop present(p[0 : 1], g[0 : 1])
  for (int k = 0; k < p->n; k++) {
    p->x[k] = wrap(p->x[k] + dt * p->vx[k], g->nx);
    p->y[k] = wrap(p->y[k] + dt * p->vy[k], g->ny);
  }
}

static void deposit(const Particles *p, Grid *g) {
#pragma acc kernels loop independent present(g[0 : 1])
  for (int node = 0; node < g->nx * g->ny; node++) g->rho[node] = 0;
#pragma acc parallel loop present(p[0 : 1], g[0 : 1])
  for (int k = 0; k < p->n; k++) {
    int i = (int)p->x[k], j = (int)p->y[k];
    double a = p->x[k] - i, b = p->y[k] - j, q = p->charge[k];
    add_charge(g, i, j, q * (1 - a) * (1 - b));
    add_charge(g, i + 1, j, q * a * (1 - b));
    add_charge(g, i, j + 1, q * (1 - a) * b);
    add_charge(g, i + 1, j + 1, q * a * b);
  }
}

int main(void) {
  int n = 8000000, nx = 128, ny = 96;
  Particles plasma = {n,
                      random_doubles(n, 1),
                      random_doubles(n, 2),
                      random_doubles(n, 3),
                      random_doubles(n, 4),
                      random_doubles(n, 5)},
            *p = &plasma;
  Grid grid = {nx, ny, malloc(nx * ny * sizeof(double))}, *g = &grid;
  for (int k = 0; k < n; k++)
    p->x[k] *= nx, p->y[k] *= ny, p->vx[k] -= 0.5, p->vy[k] -= 0.5, p->charge[k] -= 0.5;
  double ms;
#pragma acc data copyin(p[0 : 1], g[0 : 1])
#pragma acc data copyin(p->x[0 : n], p->y[0 : n], p->vx[0 : n], p->vy[0 : n], p->charge[0 : n])    \
    copyout(g->rho[0 : nx * ny])
  MEASURE(ms, 10, push(p, g, 0.5); deposit(p, g));
  CHECKSUM(sum, g->rho, nx * ny);
  report("deposit", ms, sum);
}
