"""acc2gpu as a drop-in C compiler."""

import platform
import re
import shutil

from scratch import ACC2GPU, PREFIX, SUM, ScratchCase, needs, needs_backend

PLAIN = '#include <stdio.h>\nint main(void) { printf("%d\\n", _OPENACC); return 0; }\n'
QUEUE = """#include <openacc.h>
#include <stdio.h>
#define QUEUE 5
int main(void) {
#pragma acc set default_async(QUEUE)
#undef QUEUE
#define QUEUE 6
#pragma acc wait(QUEUE)
  printf("%d\\n", acc_get_default_async());
}
"""
DIALECT = """#include <stdbool.h>
#include <stdio.h>
enum small { ONLY };
int main(void) {
  int value, size;
#pragma acc serial copyout(value, size)
  value = (char)200 * (bool)true, size = sizeof(enum small);
  printf("%d %d", value, size);
}
"""


class CompilerTest(ScratchCase):
    def setUp(self):
        super().setUp()
        self.write("a.c", SUM)

    def test_default_output_names(self):
        self.write("sub/b.c", "int unused;\n")
        self.call("acc2gpu -c a.c sub/b.c")
        self.call("acc2gpu a.o b.o")
        self.assertEqual(self.output("./a.out"), "4950")
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_source_without_directives_goes_straight_through(self):
        self.write("plain.c", "#warning once\n" + PLAIN)
        self.assertEqual(self.call("acc2gpu -c plain.c").stderr.count("warning: #warning"), 1)
        self.call("cc -w -fcommon -D_OPENACC=202506 -c plain.c -o reference.o")
        self.call("cmp plain.o reference.o")

    def test_macros_expand_in_every_directive(self):
        self.write("q.c", QUEUE)
        for compiler in filter(shutil.which, ("gcc", "clang-16")):
            with self.subTest(compiler):
                text = self.output(f"acc2gpu --host-cc={compiler} -E q.c")
                self.assertRegex(text, r"acc set default_async\(5\)(?s:.*)acc wait\(6\)")
                self.call(f"acc2gpu --backend=emu --host-cc={compiler} -Wall -Werror q.c")
                self.assertEqual(self.output("./a.out"), "5")

    def test_macro_named_like_a_field_of_the_runtime(self):
        self.call("acc2gpu -Dsize=4 -Dname=1 -DN=size a.c")
        self.assertEqual(self.output("./a.out"), "6")

    def test_large_globals_stay_apart_in_the_medium_code_model(self):
        arrays = "volatile double a[100000], b[100000];\n"
        self.write("a.c", arrays + SUM.replace("return 0", "a[0] = 1, b[0] = 2; return a[0]"))
        if platform.machine() != "x86_64":
            self.skipTest("only x86-64 has this code model")
        self.call("acc2gpu --backend=emu -mcmodel=medium -c a.c")
        self.call("acc2gpu -mcmodel=medium --backend=emu a.o")
        self.call("./a.out", 1)

    def test_global_defined_in_every_file(self):
        self.write("a.c", "int shared;\n" + SUM.replace("return 0", "return shared"))
        self.write("b.c", "int shared;\n")
        self.write("c.c", "int shared = 3;\n")
        self.call("acc2gpu --backend=emu a.c b.c c.c")
        self.call("./a.out", 3)
        self.assertIn("multiple definition", self.call("acc2gpu -fno-common a.c b.c", 1).stderr)

    def test_dependency_files(self):
        self.write("n.h", "#define N 3\n")
        self.write("plain.c", PLAIN)
        (self.folder / "out").mkdir()
        for source in ("a", "plain"):
            self.call(f"acc2gpu -include n.h -MMD -c {source}.c -o out/x.o")
            self.assertEqual(self.read("out/x.d"), f"out/x.o: {source}.c n.h\n")
        self.call("acc2gpu -MMD -MT goal -MF deps -c a.c")
        self.assertEqual(self.read("deps"), "goal: a.c\n")
        self.assertEqual(self.output("acc2gpu -MM a.c"), "a.o: a.c")

    def test_each_stage_can_be_resumed(self):
        self.call("acc2gpu -E a.c -o a.i")
        self.call("acc2gpu --backend=emu -S a.i")
        self.call("acc2gpu --backend=emu a.s")
        self.assertEqual(self.output("./a.out"), "4950")

    def test_standard_input_and_empty_input(self):
        self.call("acc2gpu -x c - -o piped", stdin="\ufeff" + SUM)
        self.assertEqual(self.output("./piped"), "4950")
        self.call("acc2gpu -x c /dev/stdin -o piped", stdin=PLAIN)
        self.assertEqual(self.output("./piped"), "202506")
        self.assertIn("#define _OPENACC 202506", self.output("acc2gpu -dM -E -x c /dev/null"))
        self.call("acc2gpu --backend=emu -c a.c -o /dev/null")
        self.call("acc2gpu -fsyntax-only a.c")
        self.assertEqual(sorted(x.name for x in self.folder.iterdir()), ["a.c", "piped"])

    def test_response_files(self):
        self.write("inner", "'-DN=2 + 2'")
        self.write("outer", "@inner a.c\n-o 'my app'")
        self.call("acc2gpu @outer")
        self.assertEqual(self.output(["./my app"]), "6")
        self.write("loop", "@loop")
        self.assertIn("name itself", self.call("acc2gpu @loop", 1).stderr)

    def test_probes(self):
        for flag in ("-dumpversion", "-dumpmachine", "-print-file-name=libgcc.a"):
            self.assertEqual(self.output(f"acc2gpu {flag}"), self.output(f"cc {flag}"))
        self.assertIn("Target:", self.call("acc2gpu -v").stderr)
        self.assertRegex(self.output("acc2gpu --version"), r"^acc2gpu \d+\.\d+")
        self.assertIn("--backend", self.output("acc2gpu --help"))

    def test_strict_flags_and_coverage(self):
        self.call("acc2gpu -std=c99 -Wall -Wextra -pedantic -Werror -flto -O2 a.c")
        self.assertEqual(self.output("./a.out"), "4950")
        self.call("acc2gpu --backend=emu --coverage -c a.c -o covered.o")
        self.assertTrue((self.folder / "covered.gcno").exists())

    def test_link_named_pgcc(self):
        (self.tools / "pgcc").symlink_to(ACC2GPU)
        done = self.call("pgcc -acc -ta=nvidia,cc35 -Minfo=accel -Mbounds -mcmodel=medium a.c")
        self.assertIn("warning: ignoring '-Mbounds'", done.stderr)
        self.assertRegex(done.stderr, r"a\.c:8: loop")
        self.assertEqual(self.output("./a.out"), "4950")

    def test_link_named_nvc_keeps_old_c_under_a_new_gcc(self):
        (self.tools / "nvc").symlink_to(ACC2GPU)
        gcc_15 = 'exec cc -std=gnu2x -U__GNUC__ -D__GNUC__=15 "$@"'
        self.stand_in("new-cc", gcc_15)
        self.write("v.c", "__STDC_VERSION__\n")
        self.assertEqual(self.output("nvc --host-cc=new-cc -w -E -P v.c"), "201710L")
        self.assertEqual(self.output("nvc --host-cc=new-cc -w -c99 -E -P v.c"), "199901L")
        self.assertIn("-fpermissive", self.call("nvc --host-cc=new-cc -v -E v.c").stderr)
        self.assertGreater(self.output("acc2gpu --host-cc=new-cc -E -P v.c"), "201710L")

    def test_host_compiler_that_calls_back(self):
        self.stand_in("wrapper", 'exec acc2gpu -DN=5 "$@"')
        self.call("acc2gpu a.c", ACC2GPU_CC="wrapper")
        self.assertEqual(self.output("./a.out"), "10")

    def test_device_code_has_the_dialect_of_the_host_compiler(self):
        self.write("d.c", DIALECT)
        self.stand_in("unsigned-cc", 'exec cc -funsigned-char "$@"')
        self.call("acc2gpu --backend=emu '--host-cc=unsigned-cc -fshort-enums' d.c")
        self.assertEqual(self.output("./a.out"), "200 1")
        flags = "-fsigned-char -fshort-enums -fno-short-enums -ftrapv"
        done = self.call(f"acc2gpu --backend=emu --host-cc=unsigned-cc {flags} d.c")
        self.assertIn("'-ftrapv' does not apply to the device code of 'd.c'", done.stderr)
        self.assertEqual(self.output("./a.out"), "-56 4")

    def test_packed_structs_leave_the_tables_alone(self):
        self.call("acc2gpu --backend=emu -fpack-struct -DN=5 a.c")
        self.assertEqual(self.output("./a.out"), "10")

    @needs("clang-16")
    def test_host_compiler_that_starts_from_c23(self):
        self.write("d.c", DIALECT)
        self.stand_in("new-cc", 'exec clang-16 -std=gnu2x "$@"')
        self.call("acc2gpu --backend=emu --host-cc=new-cc -fsyntax-only d.c")

    def test_safe_pointers_of_one_kind_say_nothing_of_the_others(self):
        self.write(
            "a.c",
            "void shift(int *a, int *b, int *at) {\n#pragma acc kernels present(a, b)\n"
            "  for (int i = 0; i < 99; i++) a[i] = b[at[i]];\n}\n",
        )
        for kinds in ("", "=all", "=arg", "=local,dummy", "=local", "=global", "=all,noarg"):
            with self.subTest(kinds):
                report = self.call(
                    f"acc2gpu --backend=emu --explain -fsyntax-only -Msafeptr{kinds} a.c"
                )
                is_promised = kinds in ("", "=all", "=arg", "=local,dummy")
                self.assertEqual("overlap" not in report.stderr, is_promised, report.stderr)

    def test_openacc_switched_off(self):
        self.write("off.c", "#include <accelmath.h>\n#ifdef _OPENACC\n#error\n#endif\n" + SUM)
        self.call("acc2gpu -noacc off.c")
        self.assertNotIn("acc2gpu", self.output("nm a.out"))

    def test_directives_in_another_language_are_refused(self):
        self.write("a.cpp", SUM)
        self.assertIn("only C is translated", self.call("acc2gpu a.cpp", 1).stderr)

    @needs("ccache")
    def test_ccache_sees_a_macro_that_only_a_directive_uses(self):
        self.write("q.c", QUEUE.replace("#define QUEUE 5", '#include "q.h"'))
        for queue in ("1", "2", "1"):
            self.write("q.h", f"#define QUEUE {queue}\n")
            self.call("ccache acc2gpu -c q.c", CCACHE_DIR=str(self.tools))
            self.call("acc2gpu q.o")
            self.assertEqual(self.output("./a.out"), queue)
        statistics = self.output("ccache --print-stats", CCACHE_DIR=str(self.tools))
        self.assertIn("cache_miss\t2", statistics)


class OddInputTest(ScratchCase):
    backend = "emu"
    odd = "é \"q\" 'r' %s $(touch ran) `touch ran` \\ ,*"

    def test_sources_as_people_save_them(self):
        text = SUM.replace("int main", "/* café */ int main").replace("sum", "größe")
        forms = {
            "windows": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
            "tabs, no final newline": text.replace(" ", "\t").rstrip().encode(),
            "latin-1": SUM.replace("int main", '/* é */ char *s = "é"; int main').encode("latin-1"),
        }
        for name, contents in forms.items():
            with self.subTest(name):
                self.write("a.c", contents)
                self.call("acc2gpu a.c")
                self.assertEqual(self.output("./a.out"), "4950")

    def build_in_odd_places(self, *flags):
        source = self.write(f"{self.odd}/{self.odd}.c", SUM)
        prefix = self.folder / self.odd.replace(",", "") / "prefix"
        for part in ("bin", "lib", "include"):
            shutil.copytree(PREFIX / part, prefix / part)
        program = source.with_suffix("")
        command = [prefix / "bin/acc2gpu", "-g", *flags, source, "-o", program]
        self.call(command, TMPDIR=str(source.parent))
        self.assertEqual(self.output([program]), "4950")
        self.assertEqual(list(self.folder.rglob("ran")), [])

    def test_odd_paths(self):
        self.build_in_odd_places()

    @needs_backend("cuda")
    def test_odd_paths_never_reach_the_shell_of_nvcc(self):
        self.write(f"{self.odd}/value.h", "#define VALUE TEXT\n")
        kernel = self.write(f"{self.odd}/k.cu", '#include "value.h"\nconst char *text = VALUE;\n')
        self.build_in_odd_places("--backend=cuda", kernel, '-DTEXT="$(touch ran), x"')


class DeviceFlagsTest(ScratchCase):
    backend = "cuda"

    def nvcc_arguments(self, flags):
        self.write("a.c", SUM)
        self.stand_in(
            "nvcc",
            '[ "$1" = --list-gpu-code ] && exec echo sm_75 sm_80 sm_90\n'
            'echo "$@" >arguments\nfor last; do :; done\nexec cc -c -x c /dev/null -o "$last"',
        )
        warnings = self.call(f"acc2gpu -c a.c {flags}").stderr
        return self.read("arguments"), warnings

    def test_ieee_and_optimized_by_default(self):
        arguments, _ = self.nvcc_arguments("-O0 -fast")
        self.assertIn("-do-base-address-strength-reduce=0", arguments)
        self.assertIn("-O3", arguments)
        self.assertNotRegex(arguments, "fast_math|fmad|rdc")

    def test_gpu_options(self):
        arguments, _ = self.nvcc_arguments("-gpu=cc80,cc90,fastmath,nofma,lineinfo")
        for wanted in ("sm_80", "sm_90", "--use_fast_math", "-fmad=false", "-lineinfo"):
            self.assertIn(wanted, arguments)

    @needs_backend("hip")
    def test_fast_math_still_sees_nan_under_hip(self):
        self.write(
            "a.c",
            "#include <math.h>\nint f(float x, float y) {\nint r;\n"
            "#pragma acc serial copyout(r)\nr = isnan(x / y) ? 0x5eed1e55 : 0;\nreturn r;\n}\n",
        )
        self.call("acc2gpu --backend=hip --offload-arch=gfx90a -gpu=fastmath -c a.c")
        built = (self.folder / "a.o").read_bytes()
        kernels = built[built.index(b"__CLANG_OFFLOAD_BUNDLE__") :]
        kernels = kernels[: kernels.index(b".shstrtab")]
        self.assertIn((0x5EED1E55).to_bytes(4, "little"), kernels)

    def test_own_kernels_give_an_object_only_where_one_is_due(self):
        self.write("k.cu", "")
        self.nvcc_arguments("-fsyntax-only k.cu")
        self.assertIn("-S does not take", self.call("acc2gpu -S k.cu", 1).stderr)
        self.assertEqual([path.name for path in self.folder.glob("k.*")], ["k.cu"])

    def test_dropped_architecture_gets_the_default(self):
        default = self.nvcc_arguments("")[0].split("-gencode")[1].split()[0]
        arguments, warnings = self.nvcc_arguments("-ta=tesla:cc35")
        self.assertRegex(warnings, "warning: .*cc35")
        self.assertIn(default, arguments)
        self.assertIn("sm_999", self.call("acc2gpu -c a.c -gpu=cc999", 1).stderr)


class TranslateTest(ScratchCase):
    def build_with_printed_flags(self, backend, device_command):
        self.write("a.c", "/* kept */\n" + SUM)
        self.environment["ACC2GPU_BACKEND"] = backend
        self.call("acc2gpu --translate a.c -o new/folder")
        self.assertIn("/* kept */", self.read("new/folder/a.host.c"))
        flags = self.output("acc2gpu --print-compile-flags")
        self.call(f"cc {flags} -c new/folder/a.host.c")
        if device_command:
            self.call(f"{device_command} {flags} -c")
        objects = " ".join(path.name for path in self.folder.glob("*.o"))
        self.call(f"cc {objects} {self.output('acc2gpu --print-link-flags')}")
        self.assertEqual(self.output("./a.out"), "4950")

    def test_multicore(self):
        self.build_with_printed_flags("multicore", None)

    def test_emu(self):
        self.build_with_printed_flags("emu", "g++ -x c++ new/folder/a.cu")

    @needs_backend("cuda")
    def test_cuda(self):
        workaround = "-Xcicc=--Xllc,-do-base-address-strength-reduce=0 -DACC2GPU_NVCC_WORKAROUND"
        self.build_with_printed_flags("cuda", f"nvcc {workaround} new/folder/a.cu")
        release = re.search(r"release (\d+)\.(\d+)", self.output("nvcc --version"))
        is_faulty = (int(release[1]), int(release[2])) < (13, 2)
        flags = self.output("acc2gpu --print-compile-flags")
        done = self.call(f"nvcc {flags} -E new/folder/a.cu", status=int(is_faulty))
        self.assertEqual(f"add {workaround}" in done.stderr, is_faulty)

    @needs_backend("hip")
    def test_hip(self):
        self.environment["HIP_PLATFORM"] = "amd"
        self.build_with_printed_flags("hip", "hipcc --offload-arch=gfx90a new/folder/a.hip")

    def test_two_inputs_of_one_name_are_refused(self):
        self.write("a.c", SUM)
        self.write("sub/a.c", SUM)
        self.assertIn("both", self.call("acc2gpu --translate a.c sub/a.c -o out", 1).stderr)
        self.assertFalse((self.folder / "out").exists())

    def test_only_its_own_files_are_replaced(self):
        self.write("a.c", SUM)
        for _ in range(2):
            self.call("acc2gpu --backend=cuda --translate a.c")
        self.write("a.cu", "// mine\n")
        self.assertIn("overwrite", self.call("acc2gpu --backend=cuda --translate a.c", 1).stderr)
        self.assertEqual(self.read("a.cu"), "// mine\n")
