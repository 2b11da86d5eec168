"""The emulator stops a faulty kernel at the user's line, and lets a correct one be."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from scratch import ACC2GPU, ENVIRONMENT

PROGRAM = """\
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct vector { int *data; };
static int global[100];
static const int squares[4] = {0, 1, 4, 9};

#pragma acc routine seq
static int element(const struct vector *v, int i) {
  return v->data[i * squares[1]]; /* in routine */
}

int main(int argc, char **argv) {
  const char *fault = argc > 1 ? argv[1] : "";
  int n = 100, *samples = calloc(n + 1, sizeof *samples), *other = calloc(n, sizeof *other);
  int shift = !strcmp(fault, "after") - !strcmp(fault, "before");
  int large = strcmp(fault, "overflow") ? 0 : INT_MAX;
  struct vector v = {!strcmp(fault, "heap") ? other : !strcmp(fault, "global") ? global : NULL};
  int follows = v.data || !strcmp(fault, "null");
#pragma acc parallel loop copy(samples[0:n]) copyin(v) async
  for (int i = 0; i < n; i++) {
    int value = squares[i % 4] + large; /* sum */
    if (follows) value += element(&v, i);
    samples[i + shift * squares[1]] = value; /* store */
  }
  int early = samples[99];
#pragma acc wait
  printf("%d %d\\n", early, samples[99]);
  free(samples);
  free(other);
}
"""


def place(mark):
    line = PROGRAM[: PROGRAM.index(f"/* {mark} */")].count("\n") + 1
    return f"faults.c:{line}"


class Built(unittest.TestCase):
    flags = ()

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        (cls.folder / "faults.c").write_text(PROGRAM)
        subprocess.run(
            [ACC2GPU, "--backend=emu", *cls.flags, "faults.c", "-o", "faults"],
            cwd=cls.folder,
            check=True,
        )

    def run_program(self, *arguments, **variables):
        return subprocess.run(
            [self.folder / "faults", *arguments],
            env=ENVIRONMENT | variables,
            check=False,
            capture_output=True,
            text=True,
        )

    def assert_stops(self, done, *phrases):
        self.assertEqual(done.returncode, 1, done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)


class Checks(Built):
    def test_correct_program_runs_and_async_work_waits_for_the_wait(self):
        done = self.run_program()
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "0 9\n", ""))

    def test_host_pointers(self):
        for fault in ("heap", "global"):
            with self.subTest(fault):
                self.assert_stops(
                    self.run_program(fault),
                    place("in routine") + ": error:",
                    "'v.data' points to host memory",
                )

    def test_null_pointer(self):
        self.assert_stops(
            self.run_program("null"), place("in routine") + ": error:", "null pointer"
        )

    def test_access_outside_a_section(self):
        for fault, offset in (("after", 400), ("before", -4)):
            with self.subTest(fault):
                self.assert_stops(
                    self.run_program(fault),
                    place("store") + ": error:",
                    f"writes 4 bytes at offset {offset} of 'samples",
                )

    def test_warp_width_is_validated(self):
        self.assert_stops(
            self.run_program(ACC2GPU_EMU_WARP="48"), "ACC2GPU_EMU_WARP must be 32 or 64"
        )

    def test_planted_faults(self):
        self.assert_stops(self.run_program(ACC2GPU_EMU_FAULT="launch=1"), "faults.c:22", "planted")
        self.assert_stops(self.run_program(ACC2GPU_EMU_FAULT="memory=100"), "faults.c:22", "memory")
        self.assert_stops(
            self.run_program(ACC2GPU_EMU_FAULT="no-device", ACC_DEVICE_TYPE="nvidia"), "hides"
        )


class Sanitizers(Built):
    flags = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")

    def test_correct_program_is_clean(self):
        done = self.run_program()
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "0 9\n", ""))

    def test_address_sanitizer_bounds_sections(self):
        self.assert_stops(self.run_program("after"), "AddressSanitizer", place("store"))

    def test_undefined_behaviour_in_a_kernel(self):
        self.assert_stops(self.run_program("overflow"), "signed integer overflow", place("sum"))
