/* A directive is described at the end of the file, where the function's own names mean other things
 * or nothing. This is valid C++ too. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static int failures, calls;

#define CHECK(value, expected)                                                                     \
  ((value) == (expected) ? 0 : (printf("line %d: %ld\n", __LINE__, (long)(value)), failures++))

static int counted(int value) { return calls++, value; }

typedef struct {
  double x[5];
} cell;

struct point {
  char x;
};

static void local_types(int n) {
  struct point {
    long x, y;
  } points[3] = {{1, 2}, {3, 4}, {5, 6}};
  enum { LAST = 2 };
  cell *cells = (cell *)calloc(n, sizeof *cells), *last = cells + n - 1;
  {
    int cell = LAST;
#pragma acc serial copy(points[cell : 1], last[0 : 1])
    last->x[4] = (double)points[cell].y++;
#pragma acc serial copy(last[0 : 1], points[0 : LAST + 1])
    last->x[4] += (double)points[cell].y;
  }
  CHECK(last->x[4], 13);
  free(cells);
}

static void names_of_the_table(void) {
  int clauses[2] = {1, 2}, arguments = 3, directive = 4, links = 1, waits = 1, clauses_length = 5;
  int a_value_with_a_long_name = 6, another_with_a_long_name = 6;
#pragma acc parallel loop copy(clauses[0 : links + 1]) wait(waits) async(links) \
  firstprivate(arguments,directive,clauses_length,a_value_with_a_long_name,another_with_a_long_name)
  for (int i = 0; i < 2; i++)
    clauses[i] += arguments * directive + clauses_length + a_value_with_a_long_name -
                  another_with_a_long_name;
#pragma acc wait(links)
  CHECK(clauses[1], 19);
}

int scale = 3;

#pragma acc routine seq
static int scaled(int x) { return scale * x; }

static void hidden_global(void) {
  int scale = 5, result = 0;
#pragma acc serial copy(result)
  result = scaled(scale);
  CHECK(result, 15);
}

typedef struct __attribute__((packed)) {
  char tag;
  size_t count;
  int *values;
  int fixed[2];
} Packed;

static void qualified_members(const Packed *packed, bool is_on, size_t first) {
  volatile int step = 2;
#pragma acc data copyin(packed[0 : 1], packed->fixed) copy(packed->values[0 : packed->count])
#pragma acc parallel loop async(first)
  for (size_t i = first; i < packed->count; i++) packed->values[i] += is_on ? step : 0;
#pragma acc wait
}

/* Each call has a construct of its own. */
static void nest(int *values, int depth) {
  int scratch[4];
#pragma acc data copy(values[depth : 1]) create(scratch) if (depth != 1)
  {
    if (depth) nest(values, depth - 1);
#pragma acc serial copy(values[depth : 1])
    {
      scratch[depth] = depth + 1;
      values[depth] = scratch[depth];
    }
  }
}

static void one_statement(int taken) {
  int x = 0;
  if (taken)
#pragma acc serial copy(x)
    x = 1;
  else
    x = 2;
  CHECK(x, 2 - taken);
}

static void evaluated_once(void) {
  int a[4] = {0}, *none = NULL;
  calls = 0;
#pragma acc enter data copyin(a[counted(1) : counted(1)]) async(counted(1))
#pragma acc wait(counted(1), counted(1))
#pragma acc update self(a[counted(0) : *none]) if (counted(0))
#pragma acc parallel num_gangs(counted(1)) num_workers(counted(1)) present(a[1 : 1])
  a[1] = 7;
#pragma acc exit data copyout(a[1 : counted(1)])
  CHECK(calls, 9);
  CHECK(a[1], 7);
}

typedef enum { BUSY, DONE } State;

static State stores_to_enums(int n, int *a) {
  State state = BUSY;
  int sum = 0;
#pragma acc parallel loop present(a[0 : n])
  for (int i = 0; i < n; i++) a[i] = i;
  state = n > 2 ? DONE : BUSY;
#pragma acc parallel loop present(a[0 : n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += a[i];
  State summed = sum == 3 ? DONE : BUSY;
#pragma acc parallel loop present(a[0 : n])
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop present(a[0 : n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += a[i] + 1;
  return sum == 6 && state == summed ? state : BUSY;
}

int main(void) {
  int values[3] = {0};
  Packed packed = {0, 3, values, {0, 0}};
  local_types(2);
  names_of_the_table();
  hidden_global();
  nest(values, 2);
  qualified_members(&packed, true, 1);
  CHECK(values[0] * 100 + values[1] * 10 + values[2], 145);
  one_statement(0);
  one_statement(1);
  evaluated_once();
#pragma acc data create(values)
  CHECK(stores_to_enums(3, values), DONE);
  return failures;
}
