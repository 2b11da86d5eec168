/* Pointers to routines, made on the device and on the host, and routines' global pointers. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>

typedef int Rule(int);

#pragma acc routine seq
static int twice(int x) { return 2 * x; }
#pragma acc routine seq
static int negated(int x) { return -x; }
static int squared(int x) { return x * x; }
#pragma acc routine seq
static void bump(int *x) { ++*x; }

static Rule *const table[] = {twice, &negated};
static Rule *current;
static int *weights, *results;

#pragma acc routine seq
static int apply(Rule rule, int x) { return (*rule)(current(x)); }

#pragma acc routine seq
static void weigh(int i) { results[i] = weights[i] * i; }

#pragma acc routine seq
static int weights_below(int i) { return i ? weights_below(i - 1) + weights[i - 1] : 0; }

static void map(double (*f)(double), double *x) {
#pragma acc kernels copy(x[0:4])
  for (int i = 0; i < 4; i++) x[i] = f(x[i]);
}

int main(void) {
  int out[60];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 60; i++) {
    Rule *rule = i % 3 ? twice : squared;
    out[i] = rule(i);
  }
  for (int i = 0; i < 60; i++) assert(out[i] == (i % 3 ? 2 * i : i * i));

  struct { Rule *rule; void (*change)(int *); } parts[2] = {{negated, bump}, {twice, 0}};
  Rule *passed = negated, *chosen[2];
  current = twice;
#pragma acc parallel loop copyout(out, chosen) copyin(parts)
  for (int i = 0; i < 60; i++) {
    out[i] = parts[i % 2].rule(i) + table[i % 2](100) + apply(passed, 1000);
    if (parts[i % 2].change) parts[i % 2].change(&out[i]);
    if (i < 2) chosen[i] = passed == negated && i ? squared : passed;
  }
  for (int i = 0; i < 60; i++) assert(out[i] == (i % 2 ? 2 * i - 100 : 201 - i) - 2000);
  assert(chosen[0] == negated && chosen[1](5) == 25);

  double x[4] = {1, 4, 9, 16};
  map(sqrt, x);
  assert(x[3] == 4);

  weights = malloc(60 * sizeof *weights);
  results = out;
  for (int i = 0; i < 60; i++) weights[i] = 3;
#pragma acc data copyin(weights[0:60])
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 60; i++) weigh(i);
  assert(out[59] == 177 && results == out && weights[0] == 3);
#pragma acc enter data copyin(weights[0:60])
#pragma acc parallel loop copyout(out[0:8])
  for (int i = 0; i < 8; i++) out[i] = weights_below(i);
#pragma acc exit data delete(weights[0:60])
  assert(out[7] == 21);
  free(weights);
}
