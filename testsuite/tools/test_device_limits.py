"""The device's stack and heap are sized for the code that runs, or as nvc's variables say."""

import math
import re

from scratch import ScratchCase

ROUTINES = """\
#pragma acc routine seq
int depth_of(int n) { return n ? 1 + depth_of(n - 1) : 0; }
#pragma acc routine seq
int last_of(int n) {
  volatile char bytes[n];
  return bytes[n - 1] = 1;
}
"""

# Prints the MiB that its region made the device set aside, and whether they can be had back.
MAIN = """\
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#pragma acc routine seq
int depth_of(int n);
#pragma acc routine seq
int last_of(int n);
int main(int argc, char **argv) {
  int n = atoi(argv[1]), sum = 0;
  size_t before = acc_get_free_memory();
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 4096; i++) sum += CALL;
  size_t taken = before - acc_get_free_memory();
  printf("%zu %d\\n", taken >> 20, acc_malloc(before / 10 * 9) != 0);
  return sum != 4096;
}
"""


class DeviceLimits(ScratchCase):
    backend = "emu"

    def build(self, call, is_apart=False):
        self.write("routines.c", ROUTINES)
        private = ROUTINES.replace("int depth", "static int depth").replace(
            "int last", "static int last"
        )
        self.write(
            "main.c",
            MAIN.replace("CALL", call) if is_apart else private + MAIN.replace("CALL", call),
        )
        self.call(f"acc2gpu main.c {'routines.c' if is_apart else ''}")
        self.environment["ACC2GPU_EMU_FAULT"] = f"memory={384 << 20}"

    def threads(self, n):
        trace = self.call(f"./a.out {n}", ACC2GPU_TRACE="1").stderr
        shape = re.search(r"grid (\d+)x(\d+)x(\d+), block (\d+)x(\d+)", trace)
        return math.prod(map(int, shape.groups()))

    def test_recursion_takes_a_third_of_memory_until_data_needs_it(self):
        self.build("depth_of(n) / n")
        taken, is_returned = map(int, self.output("./a.out 9").split())
        self.assertIn(taken, range(120, 129))
        self.assertTrue(is_returned)
        self.assertEqual(self.output("./a.out 9", NV_ACC_CUDA_STACKSIZE="5KB"), "8 1")
        for size, message in (("1M", "cannot reserve"), ("deep", "must be a size")):
            done = self.call("./a.out 9", status=1, NVCOMPILER_ACC_CUDA_STACKSIZE=size)
            self.assertIn(message, done.stderr)
            self.assertIn("NVCOMPILER_ACC_CUDA_STACKSIZE", done.stderr)

    def test_recursion_through_two_files(self):
        for own, other in (("depth_of", "again"), ("again", "depth_of")):
            self.write(
                f"{own}.c",
                f"#pragma acc routine seq\nint {other}(int n);\n#pragma acc routine seq\n"
                f"int {own}(int n) {{ return n ? 1 + {other}(n - 1) : 0; }}\n",
            )
        self.write("main.c", MAIN.replace("CALL", "depth_of(n) / n"))
        self.call("acc2gpu main.c depth_of.c again.c")
        taken = self.output("./a.out 9", ACC2GPU_EMU_FAULT=f"memory={384 << 20}").split()[0]
        self.assertGreaterEqual(int(taken), 120)

    def test_large_arrays_get_fewer_threads(self):
        self.build("last_of(n)")
        self.assertGreaterEqual(self.threads(600), 2048)
        self.assertLessEqual(self.threads(12000), 512)
        done = self.call("./a.out 40000000", status=1)
        self.assertIn("raise NVCOMPILER_ACC_CUDA_HEAPSIZE", done.stdout)

    def test_heap_of_a_given_size(self):
        self.build("i || last_of(n)")
        self.call("./a.out 40000000", NVCOMPILER_ACC_CUDA_HEAPSIZE="64MB")

    def test_routines_of_another_file(self):
        self.build("i || last_of(n)", is_apart=True)
        self.assertGreater(int(self.output("./a.out 16000000").split()[0]), 120)
