"""Where the translator lets regions share a wait, and that the host file still means the same."""

import re

from scratch import ScratchCase, needs

STEP = """\
extern int a[1];
void step(void) {
#pragma acc serial present(a)
  a[0]++;
}
"""
MUTUAL = """\
static void ping(int);
static void pong(int n) { ping(n); clock(); }
static void ping(int n) { while (n--) pong(n); }
"""
# Each stands between two steps, and is paired with what it needs at file scope.
NEAR_MISSES = [
    ("t = clock();", "#include <time.h>"),
    ('printf("x");', "#include <stdio.h>"),
    ("flag = 1;", "volatile int flag;"),
    ("count++;", "_Atomic int count;"),
    ("__sync_fetch_and_add(&t, 1);", ""),
    ('__asm__ volatile("");', ""),
    ("hook();", "void (*hook)(void);"),
    ("t = finite(t);", 'int finite(double x) { return printf("%f", x); }'),
    ("t = y1(t);", "double y1(double);"),
    ("soft();", STEP.replace("void step", "__attribute__((weak)) void soft")),
    ("again: t++;", ""),
    ("#pragma omp barrier", ""),
    ("#pragma acc init", ""),
    ("acc_deviceptr(a);", "#include <openacc.h>"),
    ("acc_async_test(1);", ""),
    ("{ int k __attribute__((cleanup(tidy))) = 0; }", "void tidy(int *);"),
    ("if (t) { inside: t++; clock(); }", ""),
    ("tell();", "static void tell(void) { clock(); }"),
    ("climb(3);", "static void climb(int n) { if (n) climb(n - 1); step(); clock(); }"),
    ("ping(3);", MUTUAL),
    ("share();", "static void share(void) {\n#pragma omp barrier\n}"),
    ("lax();", "#pragma weak lax\n" + STEP.replace("void step", "void lax")),
    ("#pragma acc serial if(t)\nflag = 1;", ""),
]
QUIET = [
    ("t += __builtin_sqrt(t);", ""),
    ("t += cleanup_steps;", "int cleanup_steps;"),
    ('t += sizeof "#pragma omp #pragma weak";', ""),
    ("if (t) return;", ""),
    ('if (t) __builtin_puts("x");', ""),
    ("assert(t);", "#include <assert.h>"),
    ("free(malloc(t));", "#include <stdlib.h>"),
    ("acc_free(acc_malloc(t));", "#include <openacc.h>"),
    ("acc_update_self(a, sizeof a), acc_wait(1);", ""),
    ("cycle(3);", "static void cycle(int n) { step(); if (n) cycle(n - 1); }"),
    ("twice();", "static void twice(void) { step(); step(); }"),
    ("#pragma acc serial async\na[0]++;\n#pragma acc wait", ""),
]
# The emulator's memory can be read directly, so `done` counts the kernels that have run.
MAIN = """\
#include <openacc.h>
#include <stdio.h>
int a[1];
void step(void);
int main(void) {
  int *done = acc_copyin(a, sizeof a), inside = 0;
#pragma acc serial present(a)
  a[0] = 0;
  for (int i = 0; i < 3; i++) {
    step();
    step();
    inside = *done;
  }
  printf("%d %d", inside, *done);
}
"""
# Each loop's sum is 30. `inside` tells how many kernels had run before the last trip's end.
UNREAD = """\
#include <openacc.h>
#include <stdio.h>
#define FOR(i) for (int i = 0; i < 5; i++)
#define ADD _Pragma("acc parallel loop reduction(+:sum) present(a)") FOR(i) sum += i, a[i]++
int a[5];
static int sum_up(const int *done, int *inside, int stop) {
  int sum = 0, seen = 0;
  for (int t = 0;; t++) {
    if (t == stop) break;
    ADD;
    *inside = *done;
    BETWEEN;
  }
  return sum + 100 * seen;
}
int main(void) {
  int *done = acc_copyin(a, sizeof a), inside, total = 0;
  for (int round = 0; round < 2; round++) total += sum_up(done, &inside, 3);
  printf("%d %s", total, inside == 6 ? "waits" : "runs on");
}
"""
LOUD = "#include <time.h>\n" + STEP.replace("a[0]++;", "a[0]++;\n  clock();")
OUTER = """\
extern int a[1];
void step(void);
void outer(void) {
#pragma acc data present(a)
  step();
}
"""
HANDLER = """\
#include <setjmp.h>
#include <signal.h>
static sigjmp_buf back;
static void handle(int number) { siglongjmp(back, 1); }
void install(void) { signal(SIGINT, handle); }
"""
# In a loud branch, after a jump out, and after a region that may print.
IN_MACRO = """\
#include <openacc.h>
#include <stdio.h>
#define REPEAT(n, ...) do { for (int i = 0; i < (n); i++) { __VA_ARGS__; } puts(""); } while (0)
int a[1];
int main(void) {
  int *done = acc_copyin(a, sizeof a), inside = 0;
  REPEAT(4, step(); inside = *done; if (i == 3) break; step());
  printf("%d %d", inside, *done);
}
"""
WAITS = """\
#include <openacc.h>
#include <stdio.h>
int a[1], *done, seen[9], count;
static void look(void) { seen[count++] = *done; }
static void report(int i) {
  if (i == 2) printf("%d %d ", seen[0], *done);
}
static void leave(void) {
  for (int i = 0;; i++) {
    step();
    step();
    if (i == 1) return;
  }
}
int main(void) {
  done = acc_copyin(a, sizeof a);
  for (int i = 0; i < 4; i++) {
    step();
    step();
    if (i >= 2) look();
    report(i);
  }
  printf("%d %d ", seen[1], *done);
  leave();
  printf("%d ", *done);
  for (int i = 0; i < 3; i++) {
#pragma acc serial present(a)
    a[0]++;
    if (i == 1) look();
#pragma acc serial
    if (a[0] < 0) printf("never");
  }
  printf("%d %d", seen[2], *done);
}
"""
RECURSION = """\
#include <openacc.h>
#include <stdio.h>
int a[1], *done, inside;
static void cycle(int level) {
  step();
  if (level == 1) printf("%d ", *done);
  if (!level) return;
  cycle(level - 1);
  step();
  if (level == 2) inside = *done;
}
int main(void) {
  done = acc_copyin(a, sizeof a);
  cycle(3);
  printf("%d %d", inside, *done);
}
"""
ROWS = """\
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int first[1] = {0}, second[1] = {0}, *rows[2] = {first, second}, **t = rows, inside = 0;
#ifdef SHARED
  acc_map_data(second, acc_malloc(sizeof second), sizeof second);
#endif
#pragma acc enter data copyin(t[0:2][0:1])
  int *done = acc_deviceptr(first);
  for (int i = 0; i < 3; i++) {
#pragma acc parallel loop present(t[0:2][0:1])
    for (int k = 0; k < 2; k++)
#ifdef CAST
      ((unsigned **)t)[k][0]++;
#else
      t[k][0]++;
#endif
    inside = *done;
  }
  printf("%d %d", inside, *done);
}
"""
SHAPES = """\
#include <stdio.h>
#define TWICE(x) x; x
int a[1];
static void step(void) {
#pragma acc serial present(a)
  a[0]++;
}
static void exact(void) {
#pragma STDC FP_CONTRACT OFF
  step();
#pragma acc update self(a)
  step();
}
int main(int argc, char **argv) {
  int i;
#pragma acc data copy(a) /* kept */
  for (i = 0; i < 2; i++) step();
#pragma acc enter data copyin(a)
  if (!*argv) puts("no name");
  if (argc > 5)
    for (i = 0; i < ((int[]){100})[0]; i++) step();
  else if (argc)
    do step(); while (++i < 5);
  else
    puts("no arguments");
  switch (argc) {
  case 1:
#pragma GCC unroll 2
    for (i = 0; i < 9; i++) {
      if (i == 4) break;
      step();
    }
    break;
  default: TWICE(step());
  }
  exact();
#pragma acc exit data copyout(a)
  printf("%d %d", a[0], __LINE__);
  return 0;
}
"""


class Batches(ScratchCase):
    backend = "emu"

    def test_only_quiet_code_is_batched(self):
        cases = [*QUIET, *NEAR_MISSES]
        text = STEP + "long t;\n"
        for number, (between, needed) in enumerate(cases):
            text += f"{needed}\nvoid case{number}(void) {{\n#pragma acc serial\na[0]++;\n{between}\nstep();\n}}\n"
        self.write("a.c", text)
        self.call("acc2gpu -fopenmp --translate a.c")
        bodies = re.findall(r"void case\d+.*?\nstep\(\);", self.read("a.host.c"), re.DOTALL)
        batched = [
            case[0] for case, body in zip(cases, bodies, strict=True) if "begin_batch" in body
        ]
        self.assertEqual(batched, [case[0] for case in QUIET])
        self.call("acc2gpu -fopenmp -gpu=managed --translate a.c")
        self.assertNotIn("begin_batch", self.read("a.host.c"))

    def test_other_files_are_asked(self):
        self.write("main.c", MAIN)
        self.write("quiet.c", STEP)
        self.write("loud.c", LOUD)
        self.write("weak.c", "#pragma weak step\n" + STEP)
        self.call("acc2gpu -fPIC -c main.c quiet.c loud.c weak.c")
        self.call("acc2gpu main.o quiet.o")
        self.assertEqual(self.output("./a.out"), "1 6")
        self.assertEqual(self.output("./a.out", ACC2GPU_PROFILE="1"), "6 6")
        self.call("acc2gpu -shared quiet.o -o libquiet.so")
        for loser in ("weak.o", "-Wl,--no-as-needed ./libquiet.so"):
            with self.subTest(loser):
                self.call(f"acc2gpu main.o loud.o {loser}")
                self.assertEqual(self.output("./a.out"), "6 6")

    def test_other_files_ask_in_turn(self):
        self.write("main.c", MAIN.replace("step", "outer"))
        self.write("outer.c", OUTER)
        self.write("quiet.c", STEP)
        self.write("loud.c", LOUD)
        self.call("acc2gpu -c main.c outer.c quiet.c loud.c")
        for inner, expected in (("quiet.o", "1 6"), ("loud.o", "6 6")):
            self.call(f"acc2gpu main.o outer.o {inner}")
            self.assertEqual(self.output("./a.out"), expected)

    def test_replaced_functions_end_batches(self):
        self.write("main.c", MAIN)
        self.write("quiet.c", STEP)
        self.write("wrap.c", "void __real_step(void);\nvoid __wrap_step(void) { __real_step(); }\n")
        self.write("loud.c", LOUD)
        self.call("acc2gpu -fPIC -c main.c quiet.c wrap.c loud.c")
        self.call("acc2gpu main.o quiet.o wrap.o -Wl,--wrap=step")
        self.assertEqual(self.output("./a.out"), "6 6")
        self.call("acc2gpu -shared main.o quiet.o -o libmain.so")
        self.write("empty.c", "int unused;\n")
        self.call("acc2gpu empty.c ./libmain.so")
        self.assertEqual(self.output("./a.out"), "1 6")
        self.call("acc2gpu loud.o ./libmain.so")
        self.assertEqual(self.output("./a.out"), "6 6")

    def test_a_handler_that_can_jump_ends_batches(self):
        self.write("main.c", MAIN)
        self.write("quiet.c", STEP)
        self.write("handler.c", HANDLER)
        self.write("plain.c", HANDLER.replace("siglongjmp(back, 1)", "(void)back"))
        self.call("acc2gpu -c main.c quiet.c")
        for other, expected in (("handler.c", "6 6"), ("plain.c", "1 6")):
            self.call(f"acc2gpu main.o quiet.o {other}")
            self.assertEqual(self.output("./a.out"), expected)

    def test_the_host_waits_where_it_could_tell(self):
        self.write("a.c", STEP + WAITS)
        self.call("acc2gpu a.c")
        self.assertEqual(self.output("./a.out"), "1 6 6 8 12 13 15")

    def test_a_batch_holds_recursion(self):
        self.write("a.c", STEP + RECURSION)
        self.call("acc2gpu a.c")
        self.assertEqual(self.output("./a.out"), "3 3 7")

    def test_a_sum_that_the_host_does_not_read_needs_no_wait(self):
        for between, expected in (
            ("", "60 runs on"),
            ("if (t == 1) fflush(stdout)", "60 runs on"),
            ("seen = sum", "6060 waits"),
            ('if (t == 1) printf("%d ", sum)', "20 20 60 waits"),
            ("int *alias = &sum; seen = *alias", "6060 waits"),
        ):
            with self.subTest(between):
                self.write("a.c", UNREAD.replace("BETWEEN", between))
                self.call("acc2gpu --disable=group a.c")
                self.assertEqual(self.output("./a.out"), expected)

    def test_translated_text_keeps_the_batches_in_macros(self):
        self.write("a.c", STEP + IN_MACRO)
        self.call("acc2gpu a.c")
        self.assertEqual(self.output("./a.out"), "1 7")
        self.call("acc2gpu --translate a.c")
        flags = self.output("acc2gpu --print-compile-flags")
        self.call(f"cc {flags} -Wall -Wextra -Werror -c a.host.c")
        linked = self.output("acc2gpu --print-link-flags")
        self.call(f"c++ {flags} -x c++ a.cu -x none a.host.o {linked}")
        self.assertEqual(self.output("./a.out"), "1 7")

    def test_only_sealed_pointers_are_left_running(self):
        self.write("a.c", ROWS)
        for flags, expected in (("", "1 3"), ("-DSHARED", "3 3"), ("-DCAST", "3 3")):
            with self.subTest(flags):
                self.call(f"acc2gpu {flags} a.c")
                self.assertEqual(self.output("./a.out"), expected)

    def test_statements_keep_their_meaning(self):
        self.write("a.c", SHAPES)
        self.call("acc2gpu -std=c99 -pedantic -Wall -Wextra -Werror -Wno-unknown-pragmas a.c")
        self.assertEqual(self.output("./a.out"), "11 38")

    @needs("clang")
    def test_translated_text_compiles_cleanly(self):
        self.write("a.c", SHAPES)
        self.call("acc2gpu --translate a.c")
        host = self.read("a.host.c")
        self.assertEqual((host.count("begin_batch"), host.count("end_batch")), (2, 2))
        flags = self.output("acc2gpu --print-compile-flags")
        self.call(f"clang {flags} -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only a.host.c")
