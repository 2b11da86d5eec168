/* Members that kernels get as plain values, callees that are inlined, and their near misses. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int failures;
#define EXPECT(test) ((test) ? 0 : (failures++, printf("line %d: %s\n", __LINE__, #test)))

typedef struct { int rows, columns; } Shape;
typedef struct {
  Shape *shape;
  int n, size[2];
  double scale, *in, *out, own[40];
  int *counts;
} Grid;
enum { N = 40 };

static int place(const Grid *g, int i, int j) { return i * g->shape->columns + j; }

static double clamped(const Grid *g, int at) {
  if (at < 0) return 0;
  if (at >= g->n) return -1;
  at++;
  return g->in[at - 1] * g->scale;
}

static void add_to(double *sum, int times, double term) {
  while (times--) *sum += term;
}

static void nested_members(Grid *g) {
#pragma acc parallel loop collapse(2) present(g[0:1])
  for (int i = 0; i < g->shape->rows; i++)
    for (int j = 0; j < g->size[1]; j++) {
      double sum = 0;
      add_to(&sum, 2, clamped(g, place(g, i, j) - 1));
      g->out[place(g, i, j)] = sum + clamped(g, place(g, i, j) + 1);
    }
#pragma acc update self(g->out[0:N])
  for (int at = 0; at < N; at++)
    EXPECT(g->out[at] == (at ? 2 * (at - 1) : 0) * g->scale + (at + 1 < N ? (at + 1) * g->scale : -1));
}

static void count_and_read(Grid *g, int *counts) {
#pragma acc kernels present(g[0:1], counts[0:1])
  {
    for (int i = 0; i < 1; i++) counts[i] = 7;
    for (int i = 0; i < g->n; i++) g->own[i] = g->n;
  }
}

static double guarded(const Grid *maybe) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < N; i++) sum += maybe ? maybe->in[i] : 1;
  return sum;
}

static void divisions(int by) {
  static const int values[] = {0, 1, -1, 6, -7, 1000003, 2147483647, -2147483647};
  int quotients[8], remainders[8];
#pragma acc parallel loop copyout(quotients, remainders)
  for (int i = 0; i < 8; i++) quotients[i] = values[i] / by, remainders[i] = values[i] % (by - 0);
  for (int i = 0; i < 8; i++) EXPECT(quotients[i] == values[i] / by && remainders[i] == values[i] % by);
}

static void narrowed(void) {
  float x[N], roots[N], ratios[N];
  for (int i = 0; i < N; i++) x[i] = (i - 7) * 1.37f;
#pragma acc parallel loop copyin(x) copyout(roots, ratios)
  for (int i = 0; i < N; i++) {
    roots[i] = sqrt(fabs(x[i]));
    ratios[i] = i % 2 ? x[i] / 3.0 : x[i] / 0.1;
    ratios[i] = fmax(ratios[i], -2);
  }
  for (int i = 0; i < N; i++) {
    EXPECT(roots[i] == (float)sqrt(fabs(x[i])));
    EXPECT(ratios[i] == (float)fmax((float)(i % 2 ? x[i] / 3.0 : x[i] / 0.1), -2));
  }
}

typedef struct { long count; struct { double sum, squares; } power; int last, top; } Summary;

/* Sums in a local struct; then beside a last value, an early exit, a whole copy and a union. */
static void sums_in_members(int rows, int length) {
  Summary found[3][4];
#pragma acc parallel loop copyout(found)
  for (int i = 0; i < rows; i++) {
    Summary s = {i, {1, 2}, -1, 0};
    for (int j = 0; j < length; j++) {
      s.count += 2;
      s.power.sum = s.power.sum + j;
      s.power.squares += j * j;
    }
    found[i][0] = s;
  }
#pragma acc parallel loop copy(found)
  for (int i = 0; i < rows; i++) {
    Summary s = {0}, before = {0};
    union { int a, b; } both = {0};
    for (int j = 0; j < length; j++) {
      s.count += j, s.last = j, both.a += 1, both.b += 2;
      if (s.count > 100) break;
    }
    s.top = both.a;
    found[i][1] = s;
    for (int j = 0; j < length; j++) before = s, s.count += 1;
    found[i][2] = before;
    for (int j = 0; j < length; j++) s.top += s.last, s.last += 1;
    found[i][3] = s;
  }
  for (int i = 0; i < rows; i++) {
    const Summary *s = found[i];
    long n = length;
    EXPECT(s[0].count == i + 2 * n && s[0].power.sum == 1 + n * (n - 1) / 2 && s[0].last == -1);
    EXPECT(s[0].power.squares == 2 + (n - 1) * n * (2 * n - 1) / 6);
    EXPECT(s[1].count == 105 && s[1].last == 14 && s[1].top == 45 && s[2].count == 104 + n);
    EXPECT(s[3].top == 45 + 14 * n + n * (n - 1) / 2 && s[3].last == 14 + n);
  }
}

typedef struct { char tag[8]; long sum; } Tagged;

/* The array leads to the whole struct, though no & was applied to it. */
static void sum_reached_from_array(int rows, int length) {
  long found[3];
#pragma acc parallel loop copyout(found)
  for (int i = 0; i < rows; i++) {
    Tagged t = {"", i};
    Tagged *whole = (Tagged *)t.tag;
    for (int j = 0; j < length; j++) t.sum += 3, whole->sum -= 1;
    found[i] = t.sum;
  }
  for (int i = 0; i < rows; i++) EXPECT(found[i] == i + 2 * length);
}

static void changed_through_its_base(void) {
  typedef struct { int count; } Base;
  struct { int count, other; } derived = {10}, *d = &derived;
  long seen[4];
#pragma acc serial loop copy(d[0:1])
  for (int i = 0; i < 4; i++) {
    ((Base *)d)->count++;
    seen[i] = d->count;
  }
  EXPECT(seen[3] == 14);
}

typedef struct { int n, now, *stage[3], *restrict own; } Level;

/* The last level has none after it, and a stage may be its own source. */
static void restrict_level(Level *level, int l, int count, int from) {
#pragma acc kernels present(level[0:count])
  for (int i = 1; i < level[l].n; i++)
    if (l + 1 < count) level[l + 1].stage[level[l].now][i] = level[l].stage[from][i - 1] + 1;
}

static void next_stage(Level *level, int to, int from) {
#pragma acc kernels present(level[0:1])
  for (int i = 1; i < level->n; i++) {
    const Level *after = &level[1], *same = after + -1;
    same->stage[to][i] = level->stage[from % 3][i - 1] + 1;
  }
}

/* One restricted pointer under two names, and beside a copy of it. */
static void shift_own(Level *to, const Level *from, const int *copy) {
#pragma acc kernels present(to[0:1], from[0:1])
  for (int i = 1; i < to->n; i++) to->own[i] = from->own[i - 1] + 1;
#pragma acc kernels present(to[0:1], copy[0:N])
  for (int i = 1; i < to->n; i++) to->own[i] = copy[i - 1] + 2;
}

static void levels_and_stages(void) {
  int a[N] = {0}, b[N] = {0}, c[N] = {0}, own[N] = {0};
  Level level[2] = {{N, 2, {a, b}, own}, {N, 0, {0, 0, c}}};
#pragma acc data copyin(level)
#pragma acc data copy(level[0].stage[0][0:N], level[0].stage[1][0:N], level[1].stage[2][0:N], level[0].own[0:N])
  {
    next_stage(level, 0, 3);
    next_stage(level, 1, 0);
    for (int l = 0; l < 2; l++) restrict_level(level, l, 2, 1);
    shift_own(level, level, level->own);
  }
  EXPECT(a[N - 1] == N - 1 && b[N - 1] == N - 1 && c[N - 1] == N - 1);
  EXPECT(level->own[N - 1] == 2 * (N - 1));
}

int main(void) {
  Shape shape = {5, 8};
  Grid grid = {&shape, N, {5, 8}, 2, malloc(N * sizeof(double)), malloc(N * sizeof(double))}, *g = &grid;
  for (int i = 0; i < N; i++) g->in[i] = i;
#pragma acc data copyin(g[0:1])
#pragma acc data copyin(g->shape[0:1], g->in[0:N]) create(g->out[0:N])
  {
    nested_members(g);
    g->scale = 3;
#pragma acc update device(g->scale)
    nested_members(g);
    EXPECT(guarded(g) == N * (N - 1) / 2 && guarded(NULL) == N);

    int elsewhere = 0;
#pragma acc data copy(elsewhere)
    count_and_read(g, &elsewhere);
#pragma acc update self(g->own)
    EXPECT(elsewhere == 7 && g->own[N - 1] == N);
    count_and_read(g, &g->n);
#pragma acc update self(g->own)
    EXPECT(g->own[6] == 7 && g->own[7] == N);
    count_and_read(g, &g->size[0]);
#pragma acc update self(g->own)
    EXPECT(g->own[6] == 7 && g->own[7] == N);
  }
  const int divisors[] = {1, -1, 2, 3, -7, 641, 1 << 30, 2147483647, -2147483647 - 1};
  for (int i = 0; i < 9; i++) divisions(divisors[i]);
  narrowed();
  levels_and_stages();
  changed_through_its_base();
  sums_in_members(3, 5000);
  sum_reached_from_array(3, 100);
  return failures != 0;
}
