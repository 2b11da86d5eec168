/* What the infer and resolve passes and the host's planners make of code, by their dumps. */
#include "passes.h"

#define LOOP(clauses, body)                                                                        \
  "\n#pragma acc parallel loop " clauses "\nfor (int i = 0; i < n; i++) " body
#define PLANE(bound)                                                                               \
  "\n#pragma acc parallel loop collapse(2)\nfor (int i = 0; i < g->n; i++)"                        \
  "for (int j = 0; j < " bound "; j++) a[i * m + j] = 0;"
#define ROWS(body) LOOP("worker", "{\n#pragma acc loop\nfor (int j = 1; j < m; j++) " body "}")

static const char DECLARATIONS[] =
    "# 1 \"case.c\"\n"
    "typedef struct { int n; double *u; } Grid; int puts(const char *);"
    "double f(int n, int m, Grid *g, double *a, double *b, int *start) {"
    "int k = 0; double s = 0, t[2];";

typedef struct {
  const char *pass, *code, *near_miss;
  const char *line; /* Of the first one's dump, and not of the second's. */
  Backend backend;
} Case;

static const Case cases[] = {
    {"infer", LOOP("", "a[k++] = 1;"), LOOP("", "a[k + i] = 1;"), "declare k_own: int (+ k i)",
     BACKEND_EMU},
    {"infer", LOOP("", "{ t[0] = a[i], t[1] = b[i]; a[i] = t[0] * t[1]; }"),
     LOOP("", "a[i] = t[0] * t[1];"), "private(t)", BACKEND_EMU},
    {"resolve", LOOP("", "s += a[i];"), LOOP("", "a[i] = s;"), "s: result, written", BACKEND_EMU},
    {"resolve", LOOP("", "a[i] = b[i];"), LOOP("", "b[i] = a[i];"), "a: pointer, private, written",
     BACKEND_EMU},
    {"resolve", LOOP("deviceptr(a)", "a[i] = 0;"), LOOP("", "a[i] = 0;"), "a: device pointer",
     BACKEND_EMU},
    {"schedule", LOOP("", "a[i] = 0;") LOOP("", "b[i] = 0;"),
     LOOP("", "a[i] = 0;") "puts(\"\");" LOOP("", "b[i] = 0;"), "batch: lines 2 to 4", BACKEND_EMU},
    {"schedule", PLANE("g->n"), PLANE("n / m"), "threads at line 3: 2 loops", BACKEND_MULTICORE},
    {"schedule", LOOP("auto", "a[i] = b[i];"), LOOP("auto", "a[i] = a[i + 1];"),
     "threads at line 3: 1 loops, 0 privates, 0 reductions, 1 overlap tests", BACKEND_MULTICORE},
    {"schedule", ROWS("a[i * m + j] = 0;"), ROWS("a[i * m + j] = a[i * m + j - 1];"),
     "threads at line 5", BACKEND_MULTICORE},
};

static char *dump_of(const Case *test, const char *code) {
  return printed_by((TranslateOptions){.dump = test->pass, .backend = test->backend}, NULL,
                    DECLARATIONS, code, "\nreturn s; }\n");
}

START_TEST(a_finding_shows_and_a_near_miss_has_none) {
  const Case *test = &cases[_i];
  char *found = dump_of(test, test->code), *missed = dump_of(test, test->near_miss);
  ck_assert_msg(strstr(found, test->line), "%s\ngave\n%s", test->code, found);
  ck_assert_msg(!strstr(missed, test->line), "%s\ngave\n%s", test->near_miss, missed);
  free(found);
  free(missed);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("meaning");
  TCase *tests = tcase_create("dumps");
  tcase_add_loop_test(tests, a_finding_shows_and_a_near_miss_has_none, 0, COUNT_OF(cases));
  suite_add_tcase(suite, tests);
  return suite;
}
