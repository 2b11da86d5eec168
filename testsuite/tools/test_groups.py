"""Which runs of regions become one, and when the runtime lets them."""

import re

from scratch import ROOT, ScratchCase

PROGRAM = ROOT / "testsuite/programs/run/groups.c"
# Prints the function of each group that is tried, and whether it ran.
SPY = """\
#define ACC2GPU_SOURCE_FORMAT ACC2GPU_FORMAT
#include <acc2gpu_runtime.h>
#include <stdio.h>
int __real_acc2gpu_run_group(acc2gpu_directive *);
int __wrap_acc2gpu_run_group(acc2gpu_directive *group) {
  int ran = __real_acc2gpu_run_group(group);
  printf("%s=%d\\n", group->function, ran);
  return ran;
}
"""
DOT = """\
#include <math.h>
typedef struct { double *x, rho; volatile int n; } State;
static double dot(int n, const double *x) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum) present(x[0:n])
  for (int i = 0; i < n; i++) sum += x[i];
  return sum;
}
double norms(int n, double *x, double *y, State *s) {
  double a = dot(n, x);
  %s
  return a + dot(n, x);
}
"""
TAKEN = [
    "",
    "a = sqrt(a) * s->rho;",
    "if (n > 3) a += dot(n, y + 1);",
    "n = n / 2 + 1;",
    "s->rho += a;",
]
NEAR_MISSES = [
    "if (a > 1) a = 1;",
    "n = a;",
    "a = exp(a);",
    "x = y;",
    "s->rho = a; a = s[1].rho;",
    "s->rho = a; a = *y;",
    "y[0] = a;",
    "a += s->n;",
    "a += y[(int)a];",
    "a += (long double)n;",
    '__builtin_puts("x");',
    "again:;",
    "if (n) return 0;",
    "#pragma acc update self(x[0:n])",
]


class GroupTest(ScratchCase):
    backend = "emu"

    def is_grouped(self, between, flags=""):
        self.write("a.c", DOT % between)
        return "grouped" in self.call(f"acc2gpu {flags} --explain -fsyntax-only a.c").stderr

    def test_host_code_that_a_group_takes(self):
        for between in TAKEN:
            with self.subTest(between):
                self.assertTrue(self.is_grouped(between))

    def test_host_code_that_ends_a_group(self):
        for between in NEAR_MISSES:
            with self.subTest(between):
                self.assertFalse(self.is_grouped(between))
        self.assertFalse(self.is_grouped("", "--disable=group"))
        self.assertFalse(self.is_grouped("", "-gpu=managed"))

    def test_a_group_runs_only_on_present_data(self):
        self.write("spy.c", SPY)
        self.call(f"acc2gpu {PROGRAM} spy.c -Wl,--wrap=acc2gpu_run_group -lm -o app")
        tried = " ".join(x for x in self.output("./app").split() if not x.startswith("main"))
        self.assertEqual(
            re.sub(r"(converged=1 )+", "converged=1 ", tried),
            "project=1 carried=1 through_addresses=1 unfused=1 converged=1 present_result=0 "
            "in_members=1 with_extents=1 hidden_global=1 project=1 largest_entry=0 largest_entry=1",
        )
        profile = self.call("./app", ACC2GPU_PROFILE="1").stderr
        self.assertRegex(profile, r"groups\.c:\d+ +kernel +project_\d+_group")
        self.assertNotIn("=1", self.output("./app", NVCOMPILER_ACC_SYNCHRONOUS="1"))
