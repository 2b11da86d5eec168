/* Runs of regions that become one: each gives what its statements would, one by one. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 300 };
static int failures;
#define CHECK(got, want) \
  ((got) == (want) ? 0 : printf("line %d: %g, not %g\n", __LINE__, (double)(got), (double)(want)) + failures++)

typedef struct { int n; double *x, *y, scale; } Pair;
static double last, table[N];
static int width = N;
static const double line[] = {2, -1};

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum) present(x[0:n], y[0:n])
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

static void total(int n, const double *x, double *result) {
  double sum = 0;
#pragma acc kernels
  for (int i = 0; i < n; i++) sum += x[i];
  *result = sum;
}

static void axpy(int n, double a, const double *x, double *y) {
#pragma acc parallel loop copyin(x[0:n]) copy(y[0:n])
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}

static void fill(double *x, double value) {
#pragma acc parallel loop
  for (int i = 0; i < width; i++) x[i] = value;
}

static double project(const Pair *p) {
  const double along = dot(p->n, p->x, p->y), norm = dot(p->n, p->x, p->x);
  axpy(p->n, -along / norm, p->x, p->y);
  return p->scale * sqrt(dot(p->n, p->y, p->y) + along);
}

static int carried(const Pair *p, int steps, double *older) {
  double a = 1, b = 2;
  int step;
  for (step = 0; step < steps; step++) {
    double next = a + dot(p->n, p->x, p->x) / N;
    a = b, b = next;
    if (step % 2) axpy(p->n, a - a + 1, p->x, p->y);
  }
  *older = a;
  last = b;
  return step;
}

/* A copy takes over the place of a sum that is not read again, which `twin` must not. */
static double handed_on(double *x, double *y) {
  double oldest = 1, newest = dot(N, x, x), twin = 0;
  for (int step = 0; step < 3; step++) {
    double sum = dot(N, x, y);
    axpy(N, (sum + twin) / newest - oldest / N, x, y);
    twin = sum;
    oldest = newest;
    newest = sum;
    fill(y, step + 2);
  }
  return oldest + 10 * newest + 100 * twin;
}

static double through_addresses(double *x, double *y) {
  double first, second;
  total(N, x, &first);
  double before = last, *alias = y + 1;
  last = first * 2;
  total(N - 1, alias, &second);
  return first + second + before;
}

/* The product is rounded before the sum, as the host rounds it. */
static double unfused(double *x, double *y, double small) {
  fill(y, -1);
  double factor = dot(N, x, x) / N + small;
  double square = factor * (2 - factor);
  axpy(N, square - 1, x, y);
  return dot(N, x, y) / N + 1;
}

static double present_result(double *x) {
  double sum = 5, other = 0;
#pragma acc data copyin(sum)
  {
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < N; i++) sum += x[i];
#pragma acc parallel loop reduction(+:other)
    for (int i = 0; i < N; i++) other += x[i];
  }
  return sum + other;
}

static double hidden_global(double *x) {
  enum { width = 1 };
  fill(x, 3);
  double sum = dot(N, x, x);
  return sum + dot(width, x, x);
}

static int converged(double *x, double *y) {
  int steps = 0;
  for (;;) {
    axpy(N, -dot(N, x, y) / dot(N, x, x) / 2, x, y);
    double norm = dot(N, y, y);
    steps++;
    if (norm < N) return steps;
  }
}

static double largest_entry(void) {
  double top = 0, sum = 0;
  int is_negative = 0;
#pragma acc parallel loop reduction(max:top)
  for (int i = 0; i < N; i++) top = fmax(top, table[i]);
#pragma acc kernels
  for (int i = 0; i < N; i++) table[i] = line[0] * table[i] / top + line[1];
#pragma acc parallel loop reduction(+:sum) reduction(|:is_negative)
  for (int i = 0; i < N; i++) sum += fabs(table[i]) == 1, is_negative |= table[i] < 0;
  return is_negative ? sum : -1;
}

static void in_members(Pair *p, const Pair *other) {
  for (int step = 0; step < 2; step++) {
    p->scale += dot(p->n, p->x, p->x) / N;
    axpy(p->n, p->scale, p->x, p->y);
  }
  last = other->scale + dot(p->n, p->x, p->y);
}

static double corner_sum(int rows, int columns, const double a[rows][columns]) {
  double sum = 0;
#pragma acc parallel loop collapse(2) reduction(+:sum) present(a[0:rows][0:columns])
  for (int i = 0; i < rows; i++)
    for (int j = 0; j <= 1; j++) sum += a[i][j];
  return sum;
}

static double with_extents(int n, int m, double a[n][m]) {
  double before = corner_sum(n - 1, m, a);
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i][j] = before + i * j;
  return corner_sum(2, m, a + 1);
}

static double hidden_extent(int n, int m, double a[n][m]) {
  for (int m = 2;;) {
    double first = 0, second = 0;
#pragma acc parallel loop reduction(+:first)
    for (int i = 0; i < n; i++) first += a[i][1] * m;
#pragma acc parallel loop reduction(+:second)
    for (int i = 0; i < n; i++) second += a[i][0];
    return first - second;
  }
}

static void conversions(const double *x, unsigned char byte, _Bool flag) {
  int odd = (float)dot(N, x, x);
  odd += (1 << 24) + 1;
  byte += dot(1, x, x);
  flag -= byte;
  double fraction = dot(1, x, x) / 2;
  CHECK(odd + byte + flag + fraction, (1 << 24) + 1 + 9 * N + 3 + 1 + 4.5);
  __auto_type narrow = (char)dot(1, x, x);
  const double square = dot(1, x, x), cube = square * dot(1, x, x);
  CHECK(sizeof narrow + narrow + cube, 91);
}

/* `old` may be the element that is stored first. */
static double in_elements(double *x, double *y, double *h, const double *old, int k) {
  fill(x, 1), fill(y, 2);
  h[k] = dot(N, x, y) / N;
  axpy(N, h[k] + *old, x, y);
  h[k + 1] = dot(N, x, y) / N;
  return h[k] + h[k + 1];
}

#define SWAP(a, b) do { double *kept = a; a = b, b = kept; } while (0)

static double swapped(Pair *p, const Pair *same) {
  fill(p->x, 1), fill(p->y, 2);
  double before = dot(N, p->x, p->x);
  SWAP(p->x, p->y);
  double *first = same->x;
  double after = dot(N, first, first);
  return first == p->x ? before + after : -after;
}

static void stage(int s, double *const k[], double time) {
  static const double weight[] = {0.5, 2, 4};
  assert(k[s] != k[s + 1]);
  if (!k[s + 1]) return;
  axpy(N, weight[s] * exp2(time), k[s], k[s + 1]);
}

static double stages(double *const k[], double time) {
  fill(k[0], 1), fill(k[1], 0);
  double start = dot(N, k[0], k[0]);
  for (int s = 0; s < 3; s++) stage(s, k, time);
  return dot(N, k[0], k[0]) / start;
}

/* The device chooses the step, and counts what it divides by. */
static double clamped(double *x, double *y, int steps, double most, double *cut) {
  double time = 0;
  fill(x, 1), fill(y, 1);
  for (int step = 0; step < steps; step++) {
    int count = 0;
#pragma acc parallel loop reduction(+:count)
    for (int i = 0; i < N; i++) count += y[i] > 0;
    double dt = dot(N, x, y) / N;
    if (dt > most) {
      if (dt > 2 * most) *cut = dt;
      dt = most;
    }
    for (int sweep = 0; sweep < steps; sweep++) {
#pragma acc parallel loop
      for (int i = 0; i < N; i++) y[i] += dt * N / count;
    }
    time += dt;
  }
  return time;
}

/* The third vector is not on the device, and `h` is that vector's own host copy. */
static double projections(int count, double *const v[], double *w, double *h) {
  double norm = -1;
  for (int k = 0; k < count; k++) {
    double along = 0;
    total(N, v[k], &along);
    h[k] = along / N;
    axpy(N, h[k], v[k], w);
    norm = dot(N, w, w) / N;
  }
  return norm;
}

/* Each trip reads what the one before has left. */
static void recurrence(int count, double *const v[], double *h) {
  for (int k = 0; k < count; k++) h[k + 1] = h[k] + dot(N, v[k], v[k]) / N;
  for (int k = 0; h[0] < 20 && k < count; k++) h[0] = 4 * dot(N, v[k], v[k]) / N;
}

static void late_results(double *x, double *y) {
  double *absent = calloc(N, sizeof *absent);
  fill(x, 3), fill(y, 0);
  CHECK(projections(0, NULL, y, NULL), -1);
  CHECK(projections(2, (double *[]){x, x}, y, absent), 18 * 18);
  CHECK(absent[0] + absent[1], 6);
  fill(x, N), fill(y, 0), absent[0] = absent[1] = 0;
  projections(3, (double *[]){x, x, absent}, y, absent);
  CHECK(absent[2], 2);
  fill(x, 3), fill(y, 1), absent[0] = 0;
  recurrence(3, (double *[]){y, x, y}, absent);
  CHECK(absent[0] + absent[3], 36 + 11);
  free(absent);
}

static void host_memory(double *x, double *y) {
  double h[3] = {10}, cut = -1;
  CHECK(in_elements(x, y, h, h, 1), 16);
  CHECK(in_elements(x, y, h, h, 0), 8);
  CHECK(h[0] + 10 * h[1] + 100 * h[2], 1462);
  Pair pair = {N, x, y, 0}, twin = pair;
  CHECK(swapped(&pair, &twin), -N);
  CHECK(pair.x == y && pair.y == x, 1);
  CHECK(swapped(&pair, &pair), 5 * N);
  CHECK(stages((double *[]){x, y, x, y}, 1), 25);
  CHECK(stages((double *[]){x, y, x, NULL}, 0), 4);
  CHECK(clamped(x, y, 2, 2, &cut) + cut, 2);
  CHECK(clamped(x, y, 3, 2, &cut) + cut, 15);
}

int main(void) {
  double *x = malloc(N * sizeof *x), *y = malloc(N * sizeof *y), older;
  Pair pair = {N, x, y, 2};
#pragma acc enter data create(x[0:N], y[0:N])
  fill(x, 1), fill(y, 3);
  CHECK(project(&pair), 60);
  CHECK(carried(&pair, 4, &older), 4);
  CHECK(older, 3);
  CHECK(last, 4);
  CHECK(dot(N, x, y), 2 * N);
  CHECK(carried(NULL, 0, &older), 0);
  CHECK(older + last, 3);
  CHECK(handed_on(x, y), N * (2 + 110 * 3));
  fill(y, 2);
  CHECK(through_addresses(x, y), N + 2 * (N - 1) + 2);
  CHECK(last, 2 * N);
  CHECK(unfused(x, y, 0x1p-30), 0);
  fill(y, 16);
  CHECK(converged(x, y), 5);
  double sum = present_result(x);
  CHECK(sum == 5 + N || sum == 5 + 2 * N, 1); /* The second where the host has the only copy. */
  fill(y, 0);
  in_members(&pair, &pair);
  CHECK(last, 4 + 7 * N);
  in_members(&pair, &(Pair){.scale = 1});
  CHECK(last, 1 + 18 * N);
  pair.scale = 2;
  CHECK(with_extents(N / 10, 10, (void *)x), 4 * 58 + 3);
  CHECK(hidden_extent(3, 10, (void *)x), 3 * 58 + 6);
  CHECK(hidden_global(x), 9 * N + 9);
  conversions(x, 250, 0);
  host_memory(x, y);
  late_results(x, y);
  fill(x, 3);

  /* The same pointer twice, and then data that each region has to copy. */
  pair.y = x;
  CHECK(project(&pair), 2 * sqrt(9 * N));
  for (int i = 0; i < N; i++) table[i] = i % 3;
  CHECK(largest_entry(), 200);
  for (int i = 0; i < N; i++) table[i] = i % 5;
#pragma acc data copy(table)
  CHECK(largest_entry(), 120);
  CHECK(table[1], -0.5);
  return failures;
}
