/* Which nests of a region are fused, and on what conditions, by the remarks. */
#include "passes.h"

/* Each case's first loop is on line 4. */
static const char DECLARATIONS[] =
    "# 1 \"case.c\"\n"
    "int printf(const char *, ...); double exp(double);"
    "double f(int n, int m, double *restrict a, double *restrict b,"
    "double *restrict c, double *p, double *q, int *restrict cell) { double s = 0, t = 0;\n"
    "#pragma acc kernels default(present)\n{\n";

#define EACH "for (int i = 0; i < n; i++) "
#define INNER "for (int i = 1; i < n - 1; i++) "
#define PLANE "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) "
#define INDEPENDENT "\n#pragma acc loop independent\n"

static const struct {
  const char *code, *remark; /* Null if nothing may be fused. */
} cases[] = {
    {EACH "a[i] = b[i];\n" EACH "s += a[i];", "lines 4, 5 run as one\n"},
    {EACH "p[i] = 0;\n" EACH "q[i] += 1;", "time, unless they are equal, 'p' and 'q' do not"},
    {EACH "p[i] = 0;\n" EACH "q[i + 1] += 1;", "time, 'p' and 'q' do not overlap\n"},
    {PLANE "a[i * m + j] *= 2;\n" PLANE "b[i * m + j] *= 2;", "(double)n * (double)m <= 262144\n"},
    {EACH "s += a[i];\n" EACH "s += b[i];", "lines 4, 5 run as one\n"},
    {EACH "a[i] = 0;\n" EACH "{ if (b[i]) continue; a[i] = 1; }", "lines 4, 5 run as one\n"},
    {EACH "a[i] = 0;\n{ double by = 2 * t;\n" EACH "b[i] = by * a[i]; }", "lines 4, 6 run"},
    {EACH "s += a[i];\ns /= n;\n" EACH "t += a[i] * b[i];", "lines 4, 6 run"},
    {EACH "a[i] = 0;\nfor (int i = 0; i < m; i++) a[i] += 1;", "at run time, m == n\n"},
    {EACH "a[i] = 0;\n" INNER "a[i] += b[i + 1];", "at run time, (double)n <= 262144\n"},
    {EACH "a[i] = 0;\n" EACH "b[i] = a[i];\n" INNER "c[i] = b[i];", "lines 4, 5 run as one\n"},
    {EACH "a[i] = b[i] + b[n + i] + b[2 * n + i];\n" INNER
          "c[i] = b[i] + b[3 * n + i] + b[4 * n + i];",
     "lines 4, 5 run as one\n"},
    {EACH "a[i] = 0;\nfor (int j = 0; j < m; j++) b[2 * j] = 0;", "limit <= 262144"},
    {PLANE "a[i * m + j] = 1;\nfor (int k = 0; k < n * m; k++) s += a[k];", "lines 4, 5 run"},
    {EACH "a[i] = 0;\n" EACH "b[i] = a[i + 1];\n" EACH "c[i] = b[i];", "lines 5, 6 run"},
    {EACH "a[i] += 1;\nfor (int j = 0; j < m; j++) b[j] = 0;" INDEPENDENT EACH
          "{\n#pragma acc atomic\nb[cell[i]] += a[i]; }",
     "lines 4, 7 run"},
    {EACH "{ double sum = 0; for (int j = 0; j < m; j++) sum += a[i * m + j]; b[i] = sum; }\n" EACH
          "s += b[i] * c[i];",
     "lines 4, 5 run"},
    {EACH "a[i] = b[i] * b[i + 1];\n" INNER "c[i] = a[i] - a[i - 1];", "case.c:4: recomputed"},
    {EACH "{ a[i] = b[i]; a[n + i] = -b[i]; }\nfor (int v = 0; v < 2; v++) " INNER
          "c[v * n + i] = a[v * n + i - 1];",
     "case.c:4: recomputed"},
    {PLANE "a[i * m + j] = 0;\nfor (int i = 0; i < n; i++) for (int k = 0; k < n % 99; k++) b[i * "
           "99 + k] = 0;",
     "lines 4, 5 run"},
    {EACH "{ if (b[i]) a[i] = 1; else a[i] = 2; a[i] *= a[i]; }\n" INNER "c[i] = a[i - 1];",
     "case.c:4: recomputed"},
    {EACH "a[i] = b[i];\n" INNER
          "p[i] = a[i - 1];\nfor (int i = 2; i < n - 1; i++) c[i] = p[i - 1];",
     "case.c:4: recomputed"},
    {EACH "a[i] = b[i];\n" INNER "c[i] = a[i - 1];\n" INNER "b[i] = c[i];", "lines 4, 5 run"},
    {PLANE "a[i * m + j] += b[i * m + j];\n" EACH "a[i * m + 1] *= 2;\n" PLANE "a[i * m + j] -= 1;",
     "lines 4, 5, 6 run"},
    {PLANE "a[i * m + j] += b[i * m + j];\n" EACH "a[i * m + 1] = a[i * m] + a[i * m + 2];\n" PLANE
           "a[i * m + j] -= 1;",
     NULL},
    {PLANE "a[i * m + j] += b[i * m + j];\nfor (int i = 1; i < n; i++) for (int j = 0; j < m; j++) "
           "a[i * m + j] *= b[i * m + j - m];",
     "prefetched: each thread"},
    {"for (int i = 0; i <= n; i++) a[i] = b[i];\n" EACH "c[i] = a[i + 1];", "case.c:4: recomputed"},
    {EACH "a[i] = b[i];\n" EACH "c[i] = a[(i + 1) % n] + a[i ? i - 1 : 0];",
     "case.c:4: recomputed"},
    {EACH "a[i] = b[i];\n" EACH "c[i] = a[(i + 1) % m];", NULL},
    {EACH "a[i] = b[i];\n" EACH "c[i] = a[(i - 1) % n];", NULL},
    {EACH "if (b[i]) a[i] = 1;\n" INNER "c[i] = a[i - 1];", NULL},
    {INNER "a[i] = b[i];\n" EACH "c[i] = a[i + 1];", NULL},
    {EACH "a[i] = b[i] * b[i + 1];\n" INNER "b[i] = a[i] - a[i - 1];", NULL},
    {EACH "a[i] += b[i];\n" INNER "c[i] = a[i] - a[i - 1];", NULL},
    {EACH "a[i] = exp(exp(exp(exp(exp(b[i])))));\n" INNER "c[i] = a[i + 1] - a[i - 1];", NULL},
    {EACH "a[i] = 0;\n" EACH "b[i] = a[i + 1];", NULL},
    {EACH "b[i] = a[i + 1];\n" EACH "a[i] = 0;", NULL},
    {EACH "a[i] = 0;\n" EACH "b[i] = a[cell[i]];", NULL},
    {PLANE "a[i * m + j] = 1;\n" PLANE "b[i * m + j] = a[i * m];", NULL},
    {EACH "s += a[i];\n" EACH "a[i] /= s;", NULL},
    {EACH "s += a[i];\nt = 1 / s;\n" EACH "a[i] *= t;", NULL},
    {EACH "a[i] = t;\nt = a[0];\n" EACH "b[i] = t;", NULL},
    {EACH "{ t = a[i]; b[i] = t; }\n" EACH "c[i] = t;", NULL},
    {INDEPENDENT EACH "{ if (a[i]) continue; b[i] = 0; }\n" EACH "c[i] = b[i];", NULL},
    {INDEPENDENT EACH "printf(\"%g\", a[i]);\n" EACH "a[i] = 0;", NULL},
    {INDEPENDENT EACH "{\n#pragma acc atomic\nb[cell[i]] += 1; }" INDEPENDENT EACH
                      "{\n#pragma acc atomic\nb[cell[i]] *= 2; }",
     NULL},
    /* These would lose their stages. */
    {PLANE "a[i * m + j] = b[j * n + i];\n" PLANE "s += a[i * m + j];", NULL},
    {PLANE "for (int k = 0; k < n; k++) c[i * m + j] += a[i * n + k] * b[k * m + j];\n" PLANE
           "s += c[i * m + j];",
     NULL},
};

static char *remarks_on(const char *code, const char *disabled) {
  return printed_by((TranslateOptions){.explains = true}, disabled, DECLARATIONS, code,
                    "\n}\nreturn s + t; }\n");
}

START_TEST(nests_are_fused_where_that_is_legal_and_pays) {
  char *remarks = remarks_on(cases[_i].code, NULL);
  ck_assert_msg(cases[_i].remark ? strstr(remarks, cases[_i].remark) != NULL
                                 : !strstr(remarks, "fused:"),
                "%s\ngave\n%s", cases[_i].code, remarks);
  free(remarks);
}
END_TEST

START_TEST(fusion_can_be_left_out) {
  char *remarks = remarks_on(cases[0].code, "fuse");
  ck_assert(strstr(remarks, "becomes 2 kernels") && !strstr(remarks, "fused:"));
  free(remarks);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("fusion");
  TCase *tests = tcase_create("remarks");
  tcase_add_loop_test(tests, nests_are_fused_where_that_is_legal_and_pays, 0, COUNT_OF(cases));
  tcase_add_test(tests, fusion_can_be_left_out);
  suite_add_tcase(suite, tests);
  return suite;
}
