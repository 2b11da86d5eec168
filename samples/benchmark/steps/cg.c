/* Fifty conjugate gradient iterations on a sparse matrix of modest size. Stands for Krylov
   solvers built from small vector routines, whose dot products feed scalars on the host. */
#include "cg.h"

typedef struct {
  double *x, *b, *r, *p, *q;
} Vectors;

static void multiply(const Matrix *a, const double *x, double *y) {
#pragma acc parallel loop present(a[0 : 1], x[0 : a->rows], y[0 : a->rows])
  for (int i = 0; i < a->rows; i++) {
    double sum = 0;
#pragma acc loop reduction(+ : sum)
    for (int e = a->start[i]; e < a->start[i + 1]; e++) sum += a->value[e] * x[a->column[e]];
    y[i] = sum;
  }
}

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
#pragma acc parallel loop reduction(+ : sum) present(x[0 : n], y[0 : n])
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

static void axpby(int n, double a, const double *x, double b, double *y) {
#pragma acc parallel loop present(x[0 : n], y[0 : n])
  for (int i = 0; i < n; i++) y[i] = a * x[i] + b * y[i];
}

static double solve(const Matrix *a, Vectors *v) {
  int n = a->rows;
#pragma acc parallel loop present(v[0 : 1])
  for (int i = 0; i < n; i++) {
    v->x[i] = 0;
    v->r[i] = v->p[i] = v->b[i];
  }
  double rho = dot(n, v->r, v->r);
  for (int iteration = 0; iteration < ITERATIONS; iteration++) {
    multiply(a, v->p, v->q);
    double alpha = rho / dot(n, v->p, v->q), previous = rho;
    axpby(n, alpha, v->p, 1, v->x);
    axpby(n, -alpha, v->q, 1, v->r);
    rho = dot(n, v->r, v->r);
    axpby(n, 1, v->r, rho / previous, v->p);
  }
  return sqrt(rho);
}

int main(void) {
  Matrix matrix = diffusion_matrix(), *a = &matrix;
  int n = a->rows;
  size_t bytes = n * sizeof(double);
  Vectors vectors = {malloc(bytes), random_doubles(n, 1), malloc(bytes), malloc(bytes),
                     malloc(bytes)},
          *v = &vectors;
  double residual = 0, ms;
#pragma acc data copyin(a[0 : 1], v[0 : 1])
#pragma acc data copyin(a->start[0 : n + 1], a->column[0 : a->entries], a->value[0 : a->entries],  \
                            v->b[0 : n]) copyout(v->x[0 : n])                                      \
    create(v->r[0 : n], v->p[0 : n], v->q[0 : n])
  MEASURE(ms, 4, residual = solve(a, v));
  CHECKSUM(sum, v->x, n);
  report("cg", ms, sum * residual);
}
