"""The multicore backend shares out the loops that it may, and no others."""

import re

from scratch import ROOT, ScratchCase


class Multicore(ScratchCase):
    def build(self, text, *flags):
        self.write("a.c", text)
        return self.call(["acc2gpu", "--explain", "-O2", "a.c", *flags]).stderr

    def result(self, threads=3):
        return self.output("./a.out", OMP_NUM_THREADS=str(threads))

    def test_a_pointer_to_an_inferred_reduction_stops_the_program(self):
        self.build(
            (ROOT / "testsuite/programs/abort/summed_global_read_by_subscript.c").read_text()
        )
        self.assertIn(
            "a.c:5: error: the region changes 'total'", self.call("./a.out", status=1).stderr
        )

    def threads_under(self, directive, *flags):
        self.build(
            f"""\
#include <stdio.h>
int omp_get_thread_num(void);
int main(void) {{
  int last = 0;
#pragma {directive} reduction(max:last)
  for (int i = 0; i < 100; i++) last = omp_get_thread_num();
  printf("%d", last + 1);
#pragma acc wait
}}
""",
            *flags,
        )
        return int(self.result())

    def test_number_of_threads(self):
        for directive, threads in [
            ("parallel loop", 3),
            ("kernels loop independent", 3),
            ("parallel loop num_gangs(2)", 2),
            ("parallel loop if(last)", 1),
            ("parallel loop seq", 1),
            ("serial loop", 1),
        ]:
            with self.subTest(directive):
                self.assertEqual(self.threads_under("acc " + directive), threads)

    def test_users_openmp_is_off_unless_asked_for(self):
        self.assertEqual(self.threads_under("omp parallel for"), 1)
        self.assertEqual(self.threads_under("omp parallel for", "-fopenmp"), 3)

    def test_kernels_loops_are_explained(self):
        report = self.build(
            """\
int f(int n, double *a, double *b) {
  double sum = 0, t = 0;
#pragma acc kernels
  {
    for (int i = 0; i < n; i++) a[i] = b[i];
    for (int i = 1; i < n; i++) a[i] += a[i - 1];
    for (int i = 0; i < n; i++) sum += a[i];
    for (int i = 0; i < n; i++) t = a[i], a[i] = t * t;
  }
  return sum + t;
}
""",
            "-c",
        )
        self.assertRegex(report, r"a\.c:5: .*shared among threads if .*do not overlap")
        self.assertRegex(report, r"a\.c:6: loop is sequential: .*a\[i - 1\]")
        self.assertRegex(report, r"a\.c:7: inferred reduction\(\+:sum\)")
        self.assertRegex(report, r"a\.c:8: loop is sequential: the last value of 't'")

    def test_array_of_a_gang_that_outlasts_the_loop(self):
        report = self.build("""\
#include <stdio.h>
int main(void) {
  int out[64];
#pragma acc parallel num_gangs(4) copyout(out)
  {
    int kept[64];
#pragma acc loop gang(static:1)
    for (int i = 0; i < 64; i++) kept[i] = i;
#pragma acc loop gang(static:1)
    for (int i = 0; i < 64; i++) out[i] = kept[i];
  }
  printf("%d", out[63]);
}
""")
        self.assertRegex(report, r"a\.c:8: loop is sequential: each gang's 'kept'")
        self.assertEqual(self.result(), "63")

    def test_array_of_a_gang_behind_a_pointer(self):
        report = self.build("""\
#include <stdio.h>
int omp_get_thread_num(void), omp_get_max_threads(void);
#pragma acc routine gang
static void mark(int *scratch, int *out) {
#pragma acc loop gang
  for (int i = 0; i < 9; i++) *scratch = omp_get_thread_num(), out[i] += *scratch;
}
int main(void) {
  int out[9], scratch[1];
#pragma acc parallel private(scratch)
  {
    int *alias = scratch;
#pragma acc loop gang
    for (int i = 0; i < 9; i++) *alias = omp_get_thread_num(), out[i] = *alias;
  }
#pragma acc parallel private(scratch)
  mark(scratch, out);
  printf("%d %d", out[8], omp_get_max_threads());
}
""")
        self.assertRegex(
            report, r"a\.c:14: loop is sequential: a pointer may lead to each gang's 'scratch'"
        )
        self.assertEqual(self.result(), "0 3")

    def test_array_of_a_gang_that_the_next_run_reads(self):
        self.build("""\
#include <stdio.h>
int main(void) {
  int out[8], t = 0, by_loop[8] = {0}, by_goto[8] = {0};
#pragma acc parallel num_gangs(1) firstprivate(by_loop, by_goto)
  {
    for (int step = 0; step < 3; step++)
#pragma acc loop gang
      for (int i = 0; i < 8; i++) out[i] = ++by_loop[i];
    printf("%d ", out[7]);
  again:;
#pragma acc loop gang
    for (int i = 0; i < 8; i++) out[i] = ++by_goto[i];
    if (++t < 4) goto again;
  }
  printf("%d", out[7]);
}
""")
        self.assertEqual(self.result(), "3 4")

    def test_locals_of_a_gang_routine(self):
        self.build(
            """\
#include <stdio.h>
int omp_get_thread_num(void), omp_get_max_threads(void);
#pragma acc routine gang
static void mark(int *scratch, int *out) {
#pragma acc loop gang
  for (int i = 0; i < 9; i++) *scratch = omp_get_thread_num(), out[i] = *scratch;
}
#pragma acc routine gang
static int lend(int *out) {
  int scratch[1];
  mark(scratch, out);
  return 0;
}
#pragma acc routine gang
static void count(int *out) {
  int i, j;
#pragma acc loop gang
  for (i = 0; i < 9; i++)
#pragma acc loop seq
    for (j = 0; j < 3000000; j++) out[i]++;
}
int main(void) {
  int out[9], sum = 0;
#pragma acc parallel
  lend(out);
#pragma acc parallel
  count(out);
  for (int i = 0; i < 9; i++) sum += out[i];
  printf("%d %d", sum, omp_get_max_threads());
}
""",
            "-O0",
        )
        self.assertEqual(self.result(), "27000000 3")

    def test_counters_and_reductions_from_outside_the_loop(self):
        report = self.build(
            """\
#include <stdio.h>
int main(void) {
  int count, next = 0, out[9], bins[2] = {0};
#pragma acc parallel loop gang
  for (int i = 0; i < 9; i++) {
    count = 0;
    for (int j = 0; j < 100000; j++)
#pragma acc atomic
      count++;
#pragma acc atomic
    next++;
    out[i] = count;
  }
#pragma acc parallel loop seq reduction(+:bins)
  for (int t = 0; t < 3; t++)
#pragma acc loop
    for (int i = 0; i < 3000000; i++) bins[i % 2]++;
  printf("%d %d", out[4], bins[1]);
}
""",
            "-O0",
        )
        self.assertEqual(re.findall(r"each thread has its own '(\w+)'", report), ["count"])
        self.assertEqual(self.result(), "100000 4500000")

    def test_thread_local_variables_are_the_callers(self):
        self.build("""\
#include <stdio.h>
static _Thread_local int scale;
int main(void) {
  int out[9];
  scale = 5;
#pragma acc parallel loop
  for (int i = 0; i < 9; i++) out[i] = scale * i;
  printf("%d", out[8]);
}
""")
        self.assertEqual(self.result(), "40")

    def test_loop_headers_as_people_write_them(self):
        self.build(
            """\
#include <stdio.h>
int main(void) {
  static int a[4000], j;
#pragma acc kernels
#pragma GCC ivdep
  for (int i = 0; i < 4'000; i++) a[i] = i;
#pragma GCC unroll 2
#pragma acc parallel loop
  for (int i = 0; i < 4; i++)
#pragma GCC unroll 2
#pragma acc loop seq
    for (j = 0; j < 2; j++) a[3996 + i]++;
  printf("%d", a[3999]);
}
""",
            "-std=gnu2x",
        )
        self.assertEqual(self.result(), "4001")

    def test_sums_are_combined_in_gang_order(self):
        self.build("""\
#include <stdio.h>
int main(void) {
  double terms[] = {1, 1e16, -1e16, 1}, sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 4; i++) sum += terms[i];
  printf("%g", sum);
}
""")
        self.assertEqual({self.result(4) for _ in range(20)}, {"1"})
