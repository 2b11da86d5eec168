"""The samples, each of which checks its own result, and the build systems that they show."""

import os
from xml.etree import ElementTree

from scratch import PREFIX, ROOT, SUM, ScratchCase, needs, needs_backend


class SampleTest(ScratchCase):
    backend = "emu"

    def test_single_files(self):
        runs = {"vector_add": "", "pi": "", "jacobi": "17", "overlap": "20000"}
        for name, arguments in runs.items():
            for backend in ("emu", "multicore"):
                with self.subTest(name=name, backend=backend):
                    source = ROOT / f"samples/{name}.c"
                    command = ["acc2gpu", "-Wall", "-Wextra", "-Werror", source]
                    self.assertEqual(self.call(command, ACC2GPU_BACKEND=backend).stderr, "")
                    self.call(f"./a.out {arguments}", ACC2GPU_VERIFY="1")

    @needs("mpicc", "mpirun")
    def test_mpi(self):
        self.copy_sample("mpi")
        self.environment |= {
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_pml": "ob1",
        }
        if os.geteuid() == 0:
            self.environment |= {
                "OMPI_ALLOW_RUN_AS_ROOT": "1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            }
        self.call("acc2gpu --host-cc=mpicc jacobi_mpi.c -o one")
        self.call("mpicc jacobi_mpi.c -o other", OMPI_CC="acc2gpu", ACC2GPU_CC="mpicc")
        two_ranks = self.output("mpirun -n 2 ./one")
        self.assertRegex(two_ranks, "^2 ranks, .* correct$")
        self.assertEqual(self.output("mpirun -n 1 ./other")[1:], two_ranks[1:])

    @needs_backend("cuda")
    def test_interop_links(self):
        self.copy_sample("interop")
        probe = "#if __has_include(<cublas_v2.h>)\nfound\n#endif\n"
        if self.output("acc2gpu --backend=cuda -E -P -", stdin=probe) != "found":
            self.skipTest("this toolkit has no cuBLAS")
        self.call("acc2gpu --backend=cuda -cudalib=cublas interop.c square.cu")
        self.assertIn("cublasDaxpy", self.output("nm -u a.out"))
        self.assertNotIn("not found", self.output("ldd a.out", LD_LIBRARY_PATH=""))


class BenchmarkTest(ScratchCase):
    """The script, around stand-ins for the compilers and the card."""

    backend = "emu"
    # The program that it writes prints a line in the format of its folder.
    COMPILER = """case $3 in
  */variants/*) line="triad 4 1 half as fast" ;;
  */transfer.c) line="name 50 7" ;;
  */wave.c) line="name 2 ${WAVE_SUM:-7}" ;;
  *.c) line="name 2 7" ;;
  *) line="name 1 7" ;;
esac
printf '#!/bin/sh\\necho %s\\n' "$line" >"$6"
chmod +x "$6"
"""

    def setUp(self):
        super().setUp()
        self.stand_in("nvcc", self.COMPILER)
        self.stand_in("nvidia-smi", "echo Card")
        self.environment["ACC2GPU"] = str(self.tools / "nvcc")
        self.command = [ROOT / "samples/benchmark/run", "--chart", "chart.svg", "--npb", "A<B=4"]

    def test_ratios_reach_the_tables_and_the_chart(self):
        lines = self.output(self.command).splitlines()
        self.assertIn("| transfer | 1.0000 | 50.0000 | 50.00 |", lines)
        self.assertIn("| geometric mean, without transfer | | | 2.00 |", lines)
        self.assertIn("| geometric mean | | | 2.00 |", lines)
        self.assertIn("| triad | half as fast | 4.0000 | 50% |", lines)
        labels = [node.text for node in ElementTree.fromstring(self.read("chart.svg"))]
        self.assertEqual(labels[labels.index("A<B") + 2], "4.00")
        self.assertEqual(labels[labels.index("wave") + 2], "2.00")

    def test_a_wrong_result_stops_it(self):
        self.assertIn("wave: the checksum is 8", self.call(self.command, 1, WAVE_SUM="8").stderr)
        self.assertFalse((self.folder / "chart.svg").exists())


class BuildSystemTest(ScratchCase):
    backend = "emu"

    def touch(self, name):
        """Later than any output, whatever the grain of the file system's clock."""
        newest = max(path.stat().st_mtime_ns for path in self.folder.rglob("*") if path.exists())
        os.utime(self.folder / name, ns=(newest + 1000, newest + 1000))

    def test_make(self):
        self.copy_sample("make_project")
        self.call("make -j2")
        self.call("./integrate")
        self.call("make -q")
        self.touch("curve.h")
        self.assertEqual(self.output("make -n").count(" -c "), 2)

    def test_cmake_package(self):
        self.copy_sample("cmake_project")
        self.call(["cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={PREFIX}"])
        self.call("cmake --build build")
        self.assertIn("statistics.c:", self.call("build/variance", ACC2GPU_PROFILE="1").stderr)
        self.assertNotIn("Building", self.output("cmake --build build"))
        self.touch("statistics.h")
        self.assertIn("statistics.c.o", self.output("cmake --build build"))
        self.call("cmake -B build -DACC2GPU_BACKEND=multicore")
        self.call("cmake --build build")
        self.assertIn("libacc2gpu-multicore", self.output("ldd build/variance"))
        self.call("build/variance")

    @needs("ninja")
    @needs_backend("cuda")
    def test_cmake_package_links_the_routines_of_a_static_library(self):
        self.copy_sample("make_project")
        self.write("plain.c", "int plain;\n")
        self.write(
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.21)
            project(p C)
            find_package(acc2gpu 1.0 REQUIRED)
            add_library(inner main.c curve.c)
            acc2gpu_enable(inner)
            add_executable(app plain.c)
            target_link_libraries(app PRIVATE inner)""",
        )
        self.call("cmake -G Ninja -B build -DACC2GPU_BACKEND=cuda")
        self.call("cmake --build build")
        self.call("build/app")

    def test_cmake_compiler(self):
        self.write("a.c", SUM)
        self.write(
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.20)
            project(p C)
            find_package(OpenACC 3.3 REQUIRED)
            add_executable(app a.c)
            target_link_libraries(app PRIVATE OpenACC::OpenACC_C)""",
        )
        self.call("cmake -B build -DCMAKE_C_COMPILER=acc2gpu")
        self.call("cmake --build build")
        done = self.call("build/app", ACC2GPU_PROFILE="1")
        self.assertEqual(done.stdout, "4950\n")
        self.assertIn("a.c:7", done.stderr)

    @needs("pkg-config")
    def test_pkg_config(self):
        self.environment["PKG_CONFIG_PATH"] = str(PREFIX / "lib/pkgconfig")
        self.assertEqual(self.output("pkg-config --modversion acc2gpu"), self.version())
        self.write("a.c", SUM)
        self.call("acc2gpu -c a.c")
        self.call(f"cc a.o {self.output('pkg-config --libs acc2gpu-emu')}")
        self.assertEqual(self.output("./a.out"), "4950")

    def version(self):
        return self.output("acc2gpu --version").split()[1]
