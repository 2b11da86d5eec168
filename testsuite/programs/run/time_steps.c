/* Steps that repeat, with members that change between them in every way that device memory can. */
#include <assert.h>
#include <openacc.h>
#include <stdlib.h>

enum { N = 40, STEPS = 12 };

typedef struct {
  int n, *v;
} Part;

typedef struct {
  int add, cells[N], n, *u, *w;
  Part *part;
} Grid;

static int dial;
#pragma acc declare create(dial)

#pragma acc routine seq
static void turn(int to) { dial = to; }

static void advance(Grid *g) {
#pragma acc parallel loop present(g[0:1])
  for (int i = 0; i < g->part->n; i++) g->u[i] += g->add;
#pragma acc parallel loop present(g[0:1])
  for (int i = 0; i < g->n; i++) g->cells[i]++;
}

static int total(Grid *g) {
  int sum = 0;
#pragma acc parallel loop present(g[0:1]) reduction(+:sum)
  for (int i = 0; i < N; i++) sum += g->u[i];
  return sum;
}

/* Returns what the steps have added. */
static int steps(Grid *g) {
  int before = total(g);
  for (int t = 0; t < STEPS; t++) advance(g);
  return (total(g) - before) / STEPS;
}

static void members_change(Grid *g) {
  Part *part = g->part;
  assert(steps(g) == N);
  g->add = 2;
#pragma acc update device(g->add)
  assert(steps(g) == 2 * N);
#pragma acc serial present(g[0:1])
  g->add = 3;
  assert(steps(g) == 3 * N);
#pragma acc serial present(g[0:1])
  g->part->n = 10;
  assert(steps(g) == 30);
#pragma acc parallel loop present(part[0:1])
  for (int i = 0; i < 1; i++) part[i].n = 9;
  assert(steps(g) == 27);
#pragma acc serial present(g[0:1])
  for (int i = 0; i < g->n; i += N) (i ? g->u : &g->part->n)[i] = 8;
  assert(steps(g) == 24);
#pragma acc serial present(g[0:1])
  {
    int *old = g->u;
    g->u = g->w;
    g->w = old;
  }
  assert(total(g) == 0 && steps(g) == 24);
  g->add = 4;
#pragma acc update device(g->add) async(2)
#pragma acc wait(2)
  assert(steps(g) == 32);
  int five = 5;
  acc_memcpy_to_device(acc_deviceptr(&g->add), &five, sizeof five);
  assert(steps(g) == 40);
  acc_memcpy_device(acc_deviceptr(&g->add), acc_deviceptr(&part->n), sizeof five);
  assert(steps(g) == 64);
  int *alias = acc_deviceptr(&g->add);
  for (int t = 0; t < 3; t++) {
#pragma acc serial deviceptr(alias)
    alias[0] = t;
    five = total(g);
    advance(g);
    assert(total(g) - five == 8 * t);
  }
}

/* The bound is the device's copy of a scalar, which a routine sets. */
static void bound_changes(void) {
  int count = 0;
  for (int t = 1; t <= STEPS; t++) {
#pragma acc serial
    turn(t);
#pragma acc parallel loop present(dial) reduction(+:count)
    for (int i = 0; i < dial; i++) count++;
  }
  assert(count == STEPS * (STEPS + 1) / 2);
}

static void sweep(unsigned *a, int plane, unsigned factor) {
#pragma acc parallel loop present(a[0:N])
  for (int i = 0; i <= plane; i++) a[i] = a[i] * factor + plane;
}

/* Shapes repeat, the factor does not, the arrays change places, and one is made anew each step. */
static void sweeps(void) {
  unsigned first[N] = {0}, second[N] = {0}, work[N], expected[2][N] = {{0}}, *a = first, *b = second;
#pragma acc data copy(first, second)
  for (int t = 0, changed = 1; changed; t++) {
    for (int plane = 0; plane < N; plane++) sweep(a, plane, t < STEPS ? 3 : 2 * t + 1);
#pragma acc data create(work)
    {
#pragma acc parallel loop async(1) present(a[0:N])
      for (int i = 0; i < N; i++) work[i] = a[N - 1 - i];
#pragma acc parallel loop async(1) present(b[0:N])
      for (int i = 0; i < N; i++) b[i] += work[i];
#pragma acc wait
    }
    for (int plane = 0; plane < N; plane++)
      for (int i = 0; i <= plane; i++)
        expected[t % 2][i] = expected[t % 2][i] * (t < STEPS ? 3 : 2 * t + 1) + plane;
    for (int i = 0; i < N; i++) expected[1 - t % 2][i] += expected[t % 2][N - 1 - i];
    unsigned *old = a;
    a = b, b = old;
    changed = 0;
#pragma acc parallel loop copy(changed)
    for (int i = 0; i < N; i++)
      if (i == t + STEPS) changed = 1;
  }
  for (int i = 0; i < N; i++) assert(first[i] == expected[0][i] && second[i] == expected[1][i]);
}

int main(void) {
  Part part = {N, NULL};
  Grid grid = {.add = 1, .n = N, .u = calloc(N, sizeof(int)), .w = calloc(N, sizeof(int))};
  Grid *g = &grid;
  g->part = &part;
#pragma acc enter data copyin(g[0:1], g->u[0:N], g->w[0:N], g->part[0:1])
  members_change(g);
  bound_changes();
  sweeps();
  free(g->u);
  free(g->w);
  return 0;
}
