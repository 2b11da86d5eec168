/* The Laplacian of a spectral element method, applied element by element, and its energy u.Au.
   Stands for high-order finite element codes: a batch of small dense tensor contractions. */
#include "../workloads/yardstick.h"

enum { P = 8, NODES = P * P * P };

typedef struct {
  double rr, rs, rt, ss, st, tt;
} Metric;

typedef struct {
  int elements;
  double *derivative, *u, *w;
  Metric *metric;
} Mesh;

#define D(a, b) m->derivative[(a)*P + (b)]
#define AT(e, i, j, k) ((((e)*P + (k)) * P + (j)) * P + (i))

static void apply(Mesh *m) {
#pragma acc parallel loop gang present(m[0 : 1])
  for (int e = 0; e < m->elements; e++) {
    double fr[P][P][P], fs[P][P][P], ft[P][P][P];
#pragma acc loop collapse(3)
    for (int k = 0; k < P; k++)
      for (int j = 0; j < P; j++)
        for (int i = 0; i < P; i++) {
          double r = 0, s = 0, t = 0;
          for (int l = 0; l < P; l++) {
            r += D(i, l) * m->u[AT(e, l, j, k)];
            s += D(j, l) * m->u[AT(e, i, l, k)];
            t += D(k, l) * m->u[AT(e, i, j, l)];
          }
          const Metric *g = &m->metric[AT(e, i, j, k)];
          fr[k][j][i] = g->rr * r + g->rs * s + g->rt * t;
          fs[k][j][i] = g->rs * r + g->ss * s + g->st * t;
          ft[k][j][i] = g->rt * r + g->st * s + g->tt * t;
        }
#pragma acc loop collapse(3)
    for (int k = 0; k < P; k++)
      for (int j = 0; j < P; j++)
        for (int i = 0; i < P; i++) {
          double r = 0, s = 0, t = 0;
          for (int l = 0; l < P; l++) {
            r += D(l, i) * fr[k][j][l];
            s += D(l, j) * fs[k][l][i];
            t += D(l, k) * ft[l][j][i];
          }
          m->w[AT(e, i, j, k)] = r + s + t;
        }
  }
}

static double energy(const Mesh *m) {
  double sum = 0;
#pragma acc parallel loop reduction(+ : sum) present(m[0 : 1])
  for (int p = 0; p < m->elements * NODES; p++) sum += m->u[p] * m->w[p];
  return sum;
}

int main(void) {
  int elements = 16000, n = elements * NODES;
  Mesh mesh = {elements, random_doubles(P * P, 1), random_doubles(n, 2), malloc(n * sizeof(double)),
               (Metric *)random_doubles(6 * n, 3)},
       *m = &mesh;
  double total = 0, ms;
#pragma acc data copyin(m[0 : 1])
#pragma acc data copyin(m->derivative[0 : P * P], m->u[0 : n], m->metric[0 : n])                   \
    copyout(m->w[0 : n])
  MEASURE(ms, 10, apply(m); total = energy(m));
  CHECKSUM(sum, m->w, n);
  report("spectral", ms, sum * total);
}
