/* Lennard-Jones dynamics by velocity Verlet, with neighbour lists and the total energy.
   Stands for particle codes: an array of structs, gathers through a list, and reductions. */
#include "md.h"

#pragma acc routine seq
static double nearest_image(double d, double box) {
  return d > 0.5 * box ? d - box : d < -0.5 * box ? d + box : d;
}

#pragma acc routine seq
static void add_scaled(Vector *v, double scale, Vector w) {
  v->x += scale * w.x;
  v->y += scale * w.y;
  v->z += scale * w.z;
}

static double compute_forces(System *s) {
  double potential = 0;
#pragma acc parallel loop reduction(+ : potential) present(s[0 : 1])
  for (int i = 0; i < s->n; i++) {
    double fx = 0, fy = 0, fz = 0;
#pragma acc loop reduction(+ : fx, fy, fz, potential)
    for (int k = 0; k < s->count[i]; k++) {
      int j = s->neighbour[i * MOST_NEIGHBOURS + k];
      double dx = nearest_image(s->atom[i].position.x - s->atom[j].position.x, s->box);
      double dy = nearest_image(s->atom[i].position.y - s->atom[j].position.y, s->box);
      double dz = nearest_image(s->atom[i].position.z - s->atom[j].position.z, s->box);
      double square = dx * dx + dy * dy + dz * dz;
      if (square < s->cutoff * s->cutoff) {
        double r2 = 1 / square, r6 = r2 * r2 * r2, f = 48 * r6 * (r6 - 0.5) * r2;
        fx += f * dx;
        fy += f * dy;
        fz += f * dz;
        potential += 2 * r6 * (r6 - 1);
      }
    }
    s->atom[i].force = (Vector){fx, fy, fz};
  }
  return potential;
}

static double advance(System *s) {
#pragma acc parallel loop present(s[0 : 1])
  for (int i = 0; i < s->n; i++) {
    Atom *a = &s->atom[i];
    add_scaled(&a->velocity, 0.5 * s->dt / a->mass, a->force);
    add_scaled(&a->position, s->dt, a->velocity);
  }
  double potential = compute_forces(s), kinetic = 0;
#pragma acc parallel loop reduction(+ : kinetic) present(s[0 : 1])
  for (int i = 0; i < s->n; i++) {
    Atom *a = &s->atom[i];
    add_scaled(&a->velocity, 0.5 * s->dt / a->mass, a->force);
    Vector v = a->velocity;
    kinetic += 0.5 * a->mass * (v.x * v.x + v.y * v.y + v.z * v.z);
  }
  return potential + kinetic;
}

int main(void) {
  System solid = crystal(), *s = &solid;
  double energy = 0, ms;
#pragma acc data copyin(s[0 : 1])
#pragma acc data copy(s->atom[0 : s->n])                                                           \
    copyin(s->count[0 : s->n], s->neighbour[0 : s->n * MOST_NEIGHBOURS])
  MEASURE(ms, 10, energy = advance(s));
  CHECKSUM(sum, (double *)s->atom, s->n * sizeof(Atom) / sizeof(double));
  report("md", ms, sum * energy);
}
