/* What the group pass makes of the host code between two regions, by its dump. */
#include "passes.h"
#include "support/strings.h"

static const char BEFORE[] =
    "# 1 \"case.c\"\n"
    "double sqrt(double), exp(double), total; int puts(const char *);"
    "typedef struct { double rho; int n; volatile int flag; } State;"
    "struct Late; static int late_member(struct Late *), late_global(void);"
    "static double sum(int n, const double *x) { double s = 0;\n"
    "#pragma acc parallel loop reduction(+:s) present(x[0:n])\n"
    "for (int i = 0; i < n; i++) s += x[i];"
    "return s; }"
    "static double twice(int n, double *x) {\n"
    "#pragma acc parallel loop present(x[0:n])\n"
    "for (int i = 0; i < n; i++) x[i] *= 2;"
    "return 2; }"
    "static double part(int n, int m, double *x) { n /= m; return sum(n, x); }"
    "static double first(const double *x) { return x[0]; }"
    "static double counted(void) { return ++total; }"
    "double f(int n, int m, double *x, const double *y, State *s, State own, struct Late *late) {"
    "double a = sum(n, x);\n";
static const char AFTER[] = "\nreturn a + sum(n, x); }"
                            "struct Late { int n; };"
                            "static int late_member(struct Late *late) { return late->n; }"
                            "static int late_global(void) { extern int later; return later; }\n";

static const struct {
  const char *between, *line;
} taken[] = {
    {"", "if present: x\nin: n\nin: x\nout: result\n"},
    {"a = sqrt(a) * s->rho;", "if steady: *s\n"},
    {"if (m) a += s->rho;", "if readable: *s\n"},
    {"if (n > 3) a += sum(n, y + 1);", "if present: y + 1\n"},
    {"n = n / 2 + 1;", "in: n / 2 + 1\n"},
    {"a += part(n, m, x);", "in: n / m\n"},
    {"s->rho += a;", "out: s->rho\n"},
    {"a += counted();", "out: total\n"},
    {"a += twice(n, x);", "*="},
    {"for (int k = 0; k < m; k++) a += k * sum(n, x);", "while"},
    {"if (a > 1) a = 1;", "(?: (> s"},
    {"a *= exp(s->rho);", "in: exp(s->rho)\n"},
    {"y = x; a += sum(n, y);", "if present: x\nin: n\nin: x\n"},
    {"x[0] = a;", "out: x[0]\n"},
    {"if (!n) return 0;", "if true: n\n"},
    {"s->rho = a, a = s[1].rho;", "if apart: s[1].rho\n"},
    {"s->rho = a, a = *y;", "if apart: *y\n"},
    {"own.rho = a, a = first(&own.rho);", "if apart: "},
};

static const char *const near_misses[] = {
    "n = a;",
    "a = exp(a);",
    "a += s->flag;",
    "a += y[(int)a];",
    "a += (long double)n;",
    "puts(\"x\");",
    "again:;",
    "if (a) return 0;",
    "if (m) y = x;",
    "if (m) a = exp(m);",
    "#pragma acc update self(x[0:n])",
    "twice(n, (double *)y);",
    /* The order is the compiler's choice. */
    "a += total + counted();",
    "a += twice(n, x) * sum(n, y);",
    /* The host would divide before the test. */
    "if (m) a += sum(n / m, x);",
    "if (m) a += part(n, m, x);",
    /* It has no such names yet. */
    "a += late_member(late);",
    "a += late_global();",
};

static char *dump_of(const char *between) {
  return printed_by((TranslateOptions){.dump = "group"}, NULL, BEFORE, between, AFTER);
}

START_TEST(host_code_that_a_group_takes) {
  char *dump = dump_of(taken[_i].between);
  ck_assert_msg(strstr(dump, "out: result\n") && strstr(dump, taken[_i].line), "%s\ngave\n%s",
                taken[_i].between, dump);
  free(dump);
}
END_TEST

START_TEST(host_code_that_ends_a_group) {
  char *dump = dump_of(near_misses[_i]);
  ck_assert_msg(!strstr(dump, "out: result\n"), "%s\ngave\n%s", near_misses[_i], dump);
  free(dump);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("group");
  TCase *tests = tcase_create("dumps");
  tcase_add_loop_test(tests, host_code_that_a_group_takes, 0, COUNT_OF(taken));
  tcase_add_loop_test(tests, host_code_that_ends_a_group, 0, COUNT_OF(near_misses));
  suite_add_tcase(suite, tests);
  return suite;
}
