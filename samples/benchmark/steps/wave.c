/* Acoustic waves from a point source, by eighth-order differences (25 points) in float.
   Stands for seismic imaging codes: a wide 3-D stencil, a flat index macro, sizes in a struct. */
#include "../workloads/yardstick.h"

enum { RADIUS = 4 };

typedef struct {
  int nx, ny, nz, tick;
  float weight[RADIUS + 1], *even, *odd, *courant;
} Model;

#define AT(i, j, k) (((k)*m->ny + (j)) * m->nx + (i))

/* Overwrites the field before u with the one after it. */
static void propagate(const Model *m, const float *u, float *other) {
#pragma acc parallel loop collapse(3) default(present)
  for (int k = RADIUS; k < m->nz - RADIUS; k++)
    for (int j = RADIUS; j < m->ny - RADIUS; j++)
      for (int i = RADIUS; i < m->nx - RADIUS; i++) {
        float laplacian = 3 * m->weight[0] * u[AT(i, j, k)];
        for (int r = 1; r <= RADIUS; r++)
          laplacian +=
              m->weight[r] * (u[AT(i - r, j, k)] + u[AT(i + r, j, k)] + u[AT(i, j - r, k)] +
                              u[AT(i, j + r, k)] + u[AT(i, j, k - r)] + u[AT(i, j, k + r)]);
        other[AT(i, j, k)] =
            2 * u[AT(i, j, k)] - other[AT(i, j, k)] + m->courant[AT(i, j, k)] * laplacian;
      }
}

static void inject(Model *m, float *u) {
  int source = AT(m->nx / 2, m->ny / 2, m->nz / 2);
  float amplitude = 100 * sinf(0.3f * (float)m->tick++);
#pragma acc serial present(u[source : 1])
  u[source] += amplitude;
}

static void advance(Model *m) {
  propagate(m, m->even, m->odd);
  inject(m, m->odd);
  propagate(m, m->odd, m->even);
  inject(m, m->even);
}

int main(void) {
  int nx = 392, ny = 392, nz = 264, n = nx * ny * nz;
  Model model = {nx,
                 ny,
                 nz,
                 0,
                 {-205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560},
                 random_floats(n, 1),
                 random_floats(n, 1),
                 random_floats(n, 2)},
        *m = &model;
  for (int c = 0; c < n; c++) m->courant[c] = 0.05f + 0.1f * m->courant[c];
  double ms;
#pragma acc data copyin(m[0 : 1])
#pragma acc data copy(m->even[0 : n]) copyin(m->odd[0 : n], m->courant[0 : n])
  MEASURE(ms, 5, advance(m));
  CHECKSUM(sum, m->even, n);
  report("wave", ms, sum);
}
