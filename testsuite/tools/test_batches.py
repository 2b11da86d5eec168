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
    ("if (t) return;", ""),
    ("again: t++;", ""),
    ("#pragma omp barrier", ""),
    ("#pragma acc wait", ""),
    ("#pragma acc serial async\na[0]++;", ""),
    ('#pragma acc serial\nprintf("x");', ""),
    ("#pragma acc serial if(t)\nflag = 1;", ""),
    ("#pragma acc serial present(rows[0:1])\nrows[0][0]++;", "int **rows;"),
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
LOUD = "#include <time.h>\n" + STEP.replace("a[0]++;", "a[0]++;\n  clock();")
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
        cases = [("t += __builtin_sqrt(t);", ""), *NEAR_MISSES]
        text = STEP + "long t;\n"
        for number, (between, needed) in enumerate(cases):
            text += f"{needed}\nvoid case{number}(void) {{\n#pragma acc serial\na[0]++;\n{between}\nstep();\n}}\n"
        self.write("a.c", text)
        self.call("acc2gpu -fopenmp --translate a.c")
        bodies = re.split(r"void case\d+", self.read("a.host.c"))[1:]
        batched = [
            case[0] for case, body in zip(cases, bodies, strict=True) if "begin_batch" in body
        ]
        self.assertEqual(batched, [cases[0][0]])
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

    def test_statements_keep_their_meaning(self):
        self.write("a.c", SHAPES)
        self.call("acc2gpu -std=c99 -pedantic -Wall -Wextra -Werror -Wno-unknown-pragmas a.c")
        self.assertEqual(self.output("./a.out"), "11 38")

    @needs("clang")
    def test_translated_text_compiles_cleanly(self):
        self.write("a.c", SHAPES)
        self.call("acc2gpu --translate a.c")
        host = self.read("a.host.c")
        self.assertIn("TWICE(step());", host)
        self.assertEqual((host.count("begin_batch"), host.count("end_batch")), (5, 5))
        flags = self.output("acc2gpu --print-compile-flags")
        self.call(f"clang {flags} -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only a.host.c")
