/* A stencil computes a temporary's values for itself. Whatever else comes to look at the temporary
 * must still find them there. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 300 };

static long u[N], v[N], f[N], g[N], seen[N];
static int failures;

static void step(int n, const long *from, long *left, long *right, long *to) {
#pragma acc parallel loop default(present)
  for (int i = 0; i < n - 1; i++) {
    if (from[i] % 2)
      left[i] = from[i];
    else
      left[i] = from[i + 1];
    left[i] += 7;
    right[i] = left[i] * from[i + 1];
  }
#pragma acc parallel loop default(present)
  for (int i = 1; i < n - 1; i++) to[i] = left[i] - left[i - 1] + right[i - 1];
}

static long start(int i, int seed) { return (i * 37 + seed) % 101; }
static long left_of(int i, int seed) { return start(i + !(start(i, seed) % 2), seed) + 7; }

static void expect(const char *what, int i, long found, long wanted) {
  if (found != wanted && failures++ < 9) printf("%s, %d: %ld, not %ld\n", what, i, found, wanted);
}

static void set_input(int seed) {
  for (int i = 0; i < N; i++) u[i] = start(i, seed);
#pragma acc update device(u)
}

/* After a temporary was needed, its place in the program stores it for a while. */
static void run_steps(int seed) {
  set_input(seed);
  for (volatile int i = 0; i < 8; i++) step(N, u, f, g, v);
}

static void check_left(const char *what, const long *values, int seed) {
  for (int i = 0; i < N - 1; i++) expect(what, i, values[i], left_of(i, seed));
}

static void fetch_left(const char *what, int seed) {
#pragma acc update self(f)
  check_left(what, f, seed);
}

static void other_readers(void) {
  run_steps(1);
#pragma acc update self(v)
  for (int i = 1; i < N - 1; i++)
    expect("result", i, v[i], left_of(i, 1) - left_of(i - 1, 1) * (1 - start(i, 1)));
  fetch_left("a copy", 1);

  run_steps(2);
#pragma acc parallel loop present(f) copyout(seen) async(1)
  for (int i = 0; i < N; i++) seen[i] = f[i];
#pragma acc wait
  check_left("a kernel", seen, 2);

  run_steps(3);
  struct {
    long *values;
  } holder = {f}, *volatile through = &holder;
#pragma acc serial copyin(through[0:1], through->values[0:N]) copyout(seen)
  for (int i = 0; i < N; i++) seen[i] = (i < 0 ? through + i : through)->values[i];
  check_left("a loaded pointer", seen, 3);
}

static void changed_inputs(void) {
  run_steps(4);
  set_input(5);
  fetch_left("a new input", 4);

  run_steps(6);
#pragma acc parallel loop present(u)
  for (int i = 0; i < N; i++) u[i] = 0;
  fetch_left("an overwritten input", 6);

  run_steps(7);
#pragma acc exit data delete(u, g)
#pragma acc enter data create(zero: g, u)
  fetch_left("a deleted input", 7);
}

static void other_fillings(void) {
  run_steps(8);
#pragma acc parallel loop copyin(u) present(seen)
  for (int i = 0; i < N; i++) seen[i] = 2;
  step(N / 2, seen, f, g, v);
#pragma acc update self(f)
  for (int i = 0; i < N - 1; i++) expect("a part", i, f[i], i < N / 2 - 1 ? 9 : left_of(i, 8));

  run_steps(9);
  step(N, u, f, g, u);
  fetch_left("in place", 9);
}

/* Only the second temporary can be read by anything else. */
static void local_temporaries(void) {
  long *unread = acc_malloc(sizeof u), *read = malloc(sizeof u);
  set_input(10);
#pragma acc data deviceptr(unread) copyout(read[0:N - 1])
  {
#pragma acc kernels present(u, v)
    {
      for (int i = 0; i < N; i++) unread[i] = 3 * u[i];
      for (int i = 1; i < N; i++) v[i] = unread[i - 1];
    }
#pragma acc update self(v)
#pragma acc kernels present(u, g)
    {
      for (int i = 0; i < N - 1; i++) read[i] = 5 * u[i];
      for (int i = 1; i < N; i++) g[i] = read[i - 1];
    }
  }
  for (int i = 1; i < N; i++) expect("unread", i, v[i], 3 * u[i - 1]);
  for (int i = 0; i < N - 1; i++) expect("read", i, read[i], 5 * u[i]);
  acc_free(unread), free(read);
}

/* The first code that equals the periodic subscript does so only under its test. */
static void subscript_under_test(int n) {
  long tripled[N];
  set_input(12);
#pragma acc kernels present(u, v) create(tripled)
  {
    for (int i = 0; i < n; i++) tripled[i] = 3 * u[i];
    for (int i = 0; i < n; i++) {
      int next = 0;
      if (i >= 3) next = ((i > 3 ? i : 3) + 1) % n;
      v[i] = tripled[(i + 1) % n] + next;
    }
  }
#pragma acc update self(v)
  for (int i = 0; i < 3; i++) expect("under a test", i, v[i], 3 * u[i + 1]);
}

/* Whoever has the address may read it without telling the runtime. */
static void known_address(void) {
  run_steps(11);
  long *device = acc_deviceptr(f);
  acc_memcpy_from_device(seen, device, sizeof seen);
  check_left("an address", seen, 11);
}

int main(void) {
#pragma acc enter data copyin(u, v, f, g)
  other_readers();
  changed_inputs();
#pragma acc data create(seen)
  other_fillings();
  local_temporaries();
  subscript_under_test(N);
  known_address();
  return failures != 0;
}
