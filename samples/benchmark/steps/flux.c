/* Shallow water by finite volumes, with Rusanov fluxes and the midpoint rule. Stands for
   explicit flow codes: loops that hand their results to the next through temporary arrays. */
#include "../workloads/yardstick.h"

typedef struct {
  int nx, ny;
  double dx, dt, *q, *half, *fx, *fy;
} Mesh;

enum { H, HU, HV, FIELDS };
#define GRAVITY 9.81
#define AT(v, i, j) (((v)*m->ny + (j)) * m->nx + (i))

/* The flux from cell l to cell r. Field `along` is the momentum in that direction. */
#pragma acc routine seq
static void rusanov(const double *q, int cells, int l, int r, int along, int across, double *flux) {
  double hl = q[l], nl = q[along * cells + l], tl = q[across * cells + l], ul = nl / hl;
  double hr = q[r], nr = q[along * cells + r], tr = q[across * cells + r], ur = nr / hr;
  double speed = fmax(fabs(ul) + sqrt(GRAVITY * hl), fabs(ur) + sqrt(GRAVITY * hr));
  flux[l] = 0.5 * (nl + nr - speed * (hr - hl));
  flux[along * cells + l] =
      0.5 * (nl * ul + nr * ur + 0.5 * GRAVITY * (hl * hl + hr * hr) - speed * (nr - nl));
  flux[across * cells + l] = 0.5 * (tl * ul + tr * ur - speed * (tr - tl));
}

static void stage(Mesh *m, const double *from, double *to, double dt) {
  int cells = m->nx * m->ny;
#pragma acc data present(m[0 : 1], from[0 : FIELDS * cells], to[0 : FIELDS * cells])               \
    create(m->fx[0 : FIELDS * cells], m->fy[0 : FIELDS * cells])
  {
#pragma acc parallel loop collapse(2)
    for (int j = 1; j < m->ny - 1; j++)
      for (int i = 0; i < m->nx - 1; i++)
        rusanov(from, cells, AT(H, i, j), AT(H, i + 1, j), HU, HV, m->fx);
#pragma acc parallel loop collapse(2)
    for (int j = 0; j < m->ny - 1; j++)
      for (int i = 1; i < m->nx - 1; i++)
        rusanov(from, cells, AT(H, i, j), AT(H, i, j + 1), HV, HU, m->fy);
#pragma acc parallel loop collapse(3)
    for (int v = 0; v < FIELDS; v++)
      for (int j = 1; j < m->ny - 1; j++)
        for (int i = 1; i < m->nx - 1; i++)
          to[AT(v, i, j)] = m->q[AT(v, i, j)] - dt / m->dx *
                                                    (m->fx[AT(v, i, j)] - m->fx[AT(v, i - 1, j)] +
                                                     m->fy[AT(v, i, j)] - m->fy[AT(v, i, j - 1)]);
  }
}

static void advance(Mesh *m) {
  stage(m, m->q, m->half, 0.5 * m->dt);
  stage(m, m->half, m->q, m->dt);
}

int main(void) {
  int nx = 3002, ny = 2050, n = FIELDS * nx * ny;
  size_t bytes = n * sizeof(double);
  Mesh mesh = {nx,           ny, 0.5, 0.01, random_doubles(n, 1), malloc(bytes), malloc(bytes),
               malloc(bytes)},
       *m = &mesh;
  for (int c = 0; c < n; c++) m->half[c] = m->q[c] += c < nx * ny ? 1 : -0.5;
  double ms;
#pragma acc data copyin(m[0 : 1])
#pragma acc data copy(m->q[0 : n]) copyin(m->half[0 : n])
  MEASURE(ms, 10, advance(m));
  CHECKSUM(sum, m->q, n);
  report("flux", ms, sum);
}
