/* Arrays that are in no clause, or in one without a colon, where it takes more than the loop's own
 * subscripts to tell how far they go. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { N = 60 };

typedef struct {
  int n;
  double *x;
} Vector;

static double *ramp(void) {
  double *a = malloc(N * sizeof *a);
  for (int i = 0; i < N; i++) a[i] = i;
  return a;
}

static void maxima(int n) {
  double *a = ramp(), *rows[] = {ramp(), ramp()}, **table = rows, most = 0;
  Vector v = {n, ramp()};
#pragma acc parallel loop
  for (int i = 0; i < n; i++) most = MAX(most, a[i]);
  assert(most == n - 1);
  v.x[5] = 100, v.x[9] = NAN;
#pragma acc kernels
  for (int i = 0; i < v.n; i++) most = MAX(most, v.x[i]);
  assert(most == n - 1);
  table[1][7] = 200;
#pragma acc kernels
  for (int j = 0; j < 2; j++)
    for (int i = 0; i < n; i++) most = MAX(most, table[j][i]);
  assert(most == 200);
}

static void counters(int n) {
  double *out = ramp();
  int k = 2;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[k++] = -i;
  assert(k == n + 2 && out[1] == 1 && out[k - 1] == 1 - n && out[k] == k);
#pragma acc kernels
  for (int j = 0; j < 3; j++)
    for (int i = 0; i < n; i++) out[k++] = j;
  assert(k == 4 * n + 2 && out[k - 1] == 2 && out[k] == k);
}

static double *field;
static Vector mesh, *current;

static void add_up(int i) { field[i] += mesh.x[i] + current->x[i]; }

static double weight(int i) {
  static double weights[2][2] = {{1, 2}, {3, 4}};
  double *row = weights[i % 2];
  return row[1];
}

static void globals_of_routines(void) {
  Vector v = {N, ramp()};
  field = ramp(), mesh.x = ramp(), current = &v;
  double *const before = field;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) add_up(i);
#pragma acc data copy(field[0:N]) copyin(mesh.x[0:N])
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    field[i] *= weight(i);
    add_up(i);
  }
  assert(field == before);
  for (int i = 0; i < N; i++) assert(field[i] == 3 * i * weight(i) + 2 * i);
}

static void enter(Vector *v) {
#pragma acc enter data copyin(v[0:1], v->x[v->n])
}

static void leave(Vector *w) {
#pragma acc exit data copyout(w->x[w->n]) delete(w[0:1])
}

static void negate(Vector *u) {
#pragma acc parallel loop present(u)
  for (int i = 0; i < u->n; i++) u->x[i] = -u->x[i];
}

static void scatter(int n, double *a, const int *order) {
#pragma acc parallel loop copy(a[n]) copyin(order[n])
  for (int i = 0; i < n; i++) a[order[i]] = i;
}

static void lengths(void) {
  Vector v = {N, ramp()};
  enter(&v), negate(&v), leave(&v);
  for (int i = 0; i < N; i++) assert(v.x[i] == -i);
  int order[N];
  for (int i = 0; i < N; i++) order[i] = N - 1 - i;
  scatter(N, v.x, order);
  for (int i = 0; i < N; i++) assert(v.x[i] == order[i]);
}

static void branches_that_leave_gaps(void) {
  double *a = ramp();
#pragma acc parallel loop copyout(a[0:N])
  for (int i = 0; i < N; i++) {
    if (i % 3 == 0)
      a[i] = -1;
    else if (i % 3 == 1)
      a[i] = -2;
  }
  for (int i = 2; i < N; i += 3) assert(a[i - 2] == -1 && a[i - 1] == -2 && a[i] == i);
}

/* Only `sums[nodes]` shows that it is a length. */
static void gather_weights(int nodes, int links, int *sums, const int *weights, const int *ends) {
#pragma acc parallel loop present(sums[nodes], weights[links])
  for (int i = 0; i < nodes; i++) sums[i] = weights[ends[i] - 1];
}

static void lengths_by_habit(int nodes, int links, int *sums, int *weights, int *ends) {
#pragma acc data copyin(weights[links], ends[0:nodes + 1]) create(sums[nodes])
  {
    gather_weights(nodes, links, sums, weights, ends);
#pragma acc serial
    ends[nodes] = 77;
#pragma acc update self(sums[nodes], ends[nodes])
  }
  assert(sums[0] == 20 && sums[1] == 50 && ends[nodes] == 77);
}

int main(void) {
  lengths_by_habit(2, 5, (int[2]){0}, (int[]){10, 20, 30, 40, 50}, (int[]){2, 5, 0});
  maxima(N);
  counters(10);
  globals_of_routines();
  lengths();
  branches_that_leave_gaps();
}
