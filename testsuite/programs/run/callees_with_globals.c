/* Routines that name variables at file scope, and are inlined with them. The near misses are a
 * local that hides such a variable, one that the device changes, and a host's copy that is stale.
 * needs a device */
#include <stdio.h>

enum { N = 40, BINS = 8 };

static const float HALF = 0.5;
static const unsigned char WRAPPED = (unsigned char)259;
static double u[N][N], r[N][N], weight[BINS], scale;
static int side, calls;
static struct { double by; int shift; } settings;
#pragma acc declare create(u, r, weight, scale, side, calls, settings)

#pragma acc routine seq
static double laplacian(int i, int j) {
  return scale * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * u[i][j]);
}

#pragma acc routine seq
static void relax(int i, int j) { r[i][j] = HALF * laplacian(i, j) + WRAPPED; }

#pragma acc routine seq
static double weigh(int i) { return weight[i % BINS] * settings.by + settings.shift; }

#pragma acc routine seq
static int at(int i, int j) { return i * side + j; }

#pragma acc routine seq
static void count_call(void) {
#pragma acc atomic
  calls++;
}

#pragma acc routine seq
static void carry(int i) { u[0][i] = u[0][i - 1] + 1; }

static double late(int i);
#pragma acc routine(late) seq

static int wrong;

static void check(const char *what, double found, double wanted) {
  if (found != wanted && !wrong++) printf("%s: %g, not %g\n", what, found, wanted);
}

static void hidden_by_locals(void) {
  double sum = 0, scale = 100;
  int u = 2;
#pragma acc parallel loop collapse(2)
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) relax(i, j);
#pragma acc parallel loop collapse(2) reduction(+:sum)
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) {
      int side = 1;
      sum += r[i][j] + laplacian(i, j) * scale + u + (at(i, j) - i * N - j) * side;
    }
  check("hidden", sum, (N - 2) * (N - 2) * (2 + 3 + 400 + 2));
}

static void tallies(double *tally) {
#pragma acc parallel loop copy(tally[0:BINS])
  for (int i = 0; i < 100 * BINS; i++) {
    double term = weigh(i) + late(i);
#pragma acc atomic
    tally[i % BINS] += term;
  }
  for (int i = 0; i < BINS; i++) check("tally", tally[i], 100 * (3 * i + 1 + 7));
}

static void changed_on_device(int *flat) {
#pragma acc kernels copyout(flat[0:N * N])
  {
    for (int i = 0; i < N * N; i++) flat[i] = 0;
    side = 3;
    for (int i = 0; i < N; i++) flat[at(i, 1)] = 1;
  }
  for (int i = 0; i < N * N; i++) check("side", flat[i], i < 3 * N && i % 3 == 1);
#pragma acc parallel loop copy(flat[0:N * N])
  for (int i = 0; i < N; i++) flat[at(i, 1)]--, count_call();
  for (int i = 0; i < N * N; i++) check("stale side", flat[i], 0);
#pragma acc kernels
  for (int i = 1; i < N; i++) carry(i);
#pragma acc update self(calls, u)
  check("calls", calls, N);
  check("carried", u[0][N - 1], N - 1);
}

static double offset = 7;
#pragma acc declare copyin(offset)

static double late(int i) { return offset + 0 * i; }

static double *from, *to;
static struct { int n; double *x; } state;
#pragma acc declare create(from, to, state)

#pragma acc routine seq
static double before(int i) { return from[i - 1] + state.x[i % state.n]; }

static void shift(void) {
#pragma acc kernels
  for (int i = 1; i < N; i++) to[i] = before(i);
#pragma acc parallel loop
  for (int i = 1; i < N; i++) to[i] += from[0] + at(0, 0) * side;
}

/* The host's `from` is at last another than the device's, and `to` is then the device's. */
static void through_pointers(void) {
  double a[N] = {2}, b[N] = {0}, ones[1] = {1};
  from = a, to = b, state.n = 1, state.x = ones;
#pragma acc update device(state.n)
#pragma acc data copy(from[0:N], to[0:N], state.x[0:1])
  {
    shift();
    from = b, to = a;
    shift();
    from = a, to = b;
  }
  check("second", b[1] + b[N - 1], 5 + 3);
  check("first", a[N - 1], N + 1);
}

int main(void) {
  static int flat[N * N];
  double tally[BINS] = {0};
  for (int i = 0; i < N * N; i++) u[i / N][i % N] = i / N * (i / N);
  for (int i = 0; i < BINS; i++) weight[i] = i;
  scale = 2, side = N, settings.by = 3, settings.shift = 1;
#pragma acc update device(u, weight, scale, side, calls, settings)
  scale = offset = settings.by = weight[1] = -1;
  hidden_by_locals();
  tallies(tally);
  changed_on_device(flat);
  through_pointers();
  return wrong != 0;
}
