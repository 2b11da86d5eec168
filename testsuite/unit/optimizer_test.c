/* What the transform and schedule passes make of a region, by their dumps. */
#include "passes.h"
#include "support/strings.h"

static const char DECLARATIONS[] =
    "# 1 \"case.c\"\n"
    "double sqrt(double); typedef struct { int n; double *u; int *marks; } Grid;"
    "static inline double at(const Grid *g, int i) { return g->u[i]; }"
    "void f(int n, int m, Grid *g, double *a, double *b, double *c, float *x, int *cell) {\n"
    "#pragma acc parallel loop default(present)\n"
    "for (int i = 1; i < n; i++) {";

typedef struct {
  const char *pass, *body, *line;
  const char *optimization; /* Without which the dump must lack the line. */
} Case;

static const Case cases[] = {
    {"transform", "a[i] = g->u[i] + g->n;", "hoisted g->u\nhoisted g->n\n", "hoist"},
    {"transform", "g->marks[i] = g->n;", "if apart: g, g->marks\n", "hoist"},
    {"transform", "a[i] = at(g, i);", "hoisted g->u\n", "inline"},
    {"transform",
     "double f[2] = {0}; for (int j = 0; j < m; j++) for (int d = 0; d < 2; d++) f[d] += b[j]; "
     "a[i] = f[1];",
     "declare f[1]", "scalarize"},
    {"transform", "x[i] = sqrt(x[i]);", "sqrtf", "narrow"},
    {"schedule", "x[i] *= 2;", "axis i: parallel, 4 at once\n", "tile"},
    {"schedule", "for (int j = 1; j < m; j++) a[i * m + j] = a[i * m + j - 1] / 2 + b[i * m + j];",
     "_lines (tuned)", "lines"},
    {"schedule", "for (int j = 1; j < m; j++) a[j * n + i] = a[j * n - n + i] / 2 + b[j * n + i];",
     "axis j: ordered, 8 at once\n    stage in registers: read, 8 bytes", "stage"},
    {"schedule", "\n#pragma acc atomic\na[cell[i]] += b[i];", "stage in shared memory: accumulate",
     "stage"},
    {"schedule", "double s = 0; for (int j = 0; j < m; j++) s += a[i * m + j]; b[i] = s;",
     "_split (tuned)", "spread"},
    {"schedule",
     "\n#pragma acc loop\nfor (int j = 0; j < n; j++) { double s = 0;"
     "for (int k = 0; k < m; k++) s += a[i * m + k] * b[k * n + j]; c[i * n + j] = s; }",
     "stage in registers: accumulate, 8 bytes", "stage"},
};

static char *dump_of(const Case *test, const char *disabled) {
  return printed_by((TranslateOptions){.dump = test->pass}, disabled, DECLARATIONS, test->body,
                    "\n}}\n");
}

START_TEST(each_optimization_shows_and_can_be_left_out) {
  const Case *test = &cases[_i];
  char *with = dump_of(test, NULL), *without = dump_of(test, test->optimization);
  ck_assert_msg(strstr(with, test->line), "%s\ngave\n%s", test->body, with);
  ck_assert_msg(!strstr(without, test->line), "%s\nstill gave\n%s", test->body, without);
  free(with);
  free(without);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("optimizer");
  TCase *tests = tcase_create("dumps");
  tcase_add_loop_test(tests, each_optimization_shows_and_can_be_left_out, 0, COUNT_OF(cases));
  suite_add_tcase(suite, tests);
  return suite;
}
