"""acc2gpu-compare. nvc is played by a stand-in."""

from scratch import ACC2GPU, SUM, ScratchCase


class ExecutablesTest(ScratchCase):
    def compare(self, ours, reference, status, options="", stdin=""):
        self.stand_in("ours", ours)
        self.stand_in("reference", reference)
        programs = f"--executables {self.tools}/ours {self.tools}/reference"
        return self.call(f"acc2gpu-compare {programs} {options}", status, stdin).stdout

    def compare_text(self, ours, reference, status, options=""):
        return self.compare(f"printf '{ours}'", f"printf '{reference}'", status, options)

    def test_numbers_that_agree(self):
        ours = "x=1.0000001 y= 1.5D+03 1.0+100 -nan Infinity -0.0 1e-20 2ms"
        self.compare_text(ours, "x=1.0 y=  1500.0 1e100 NaN inf 0.0 0 2.0ms", 0)

    def test_numbers_that_differ(self):
        pairs = [("1.001", "1.0"), ("nan", "1.0"), ("inf", "1e308"), ("inf", " -inf"), ("1 2", "1")]
        pairs += [("123456789", "123456788"), ("1e999", "2e999"), ("1234567e9ab", "1234568e9ab")]
        for ours, reference in pairs:
            with self.subTest(ours):
                self.compare_text(ours, reference, 1)

    def test_tolerances(self):
        self.compare_text("1.001", "1.0", 0, "--rtol=1e-2")
        self.compare_text("1e-7", "0.0", 0, "--atol 1e-6")
        self.compare_text("1", "1", 2, "--rtol=nan")

    def test_first_difference_is_shown_side_by_side(self):
        report = self.compare_text(
            r"t 1\nsame\na 2.5\nb 1", r"same\nt 9\nt 8\na 3.5\nb 2", 1, "--ignore ^t"
        )
        self.assertRegex(report, r"3: a 2\.5 +\| 4: a 3\.5\n {7}\^ +\| {6}\^\n")
        self.assertEqual(report.count(" s  exit status 0"), 2)
        self.assertIn("no more lines", self.compare_text(r"a\nb", "a", 1))

    def test_exit_status_and_standard_error(self):
        self.assertIn("exit status 3", self.compare("exit 3", "exit 0", 1))
        self.assertIn("signal 9", self.compare("kill -9 $$", "kill -9 $$", 1))
        self.compare("echo failed >&2", "true", 1)
        self.assertIn("no GPU", self.compare("echo acc2gpu: no GPU >&2", "true", 0))

    def test_same_arguments_and_input(self):
        for scripts in (
            ('cat; echo "$1"', "echo in; echo -x y"),
            ("echo in; echo -x y", 'cat; echo "$1"'),
        ):
            self.compare(*scripts, 0, "-- '-x y'", stdin="in\n")
        self.compare("wc -c", "wc -c", 0, stdin="x" * 1000000)

    def test_output_files(self):
        self.compare("echo 1.0 >>out", "echo 1.0000001 >>out", 0, "--file out")
        self.compare("echo 2.0 >>out", "echo 2.0 >>out", 0, "--file out")
        self.assertEqual(self.read("out"), "1.0\n2.0\n")
        self.assertIn(
            "not written by the acc2gpu", self.compare("true", "touch out", 1, "--file out")
        )
        report = self.compare(r"printf '\0ab' >out", r"printf '\0ac' >out", 1, "--file out")
        self.assertIn("at byte 2", report)


class BuildTest(ScratchCase):
    def setUp(self):
        super().setUp()
        self.write("a.c", SUM)

    def test_gcc_is_the_reference_when_nvc_is_only_a_link_to_us(self):
        (self.tools / "nvc").symlink_to(ACC2GPU)
        report = self.output("acc2gpu-compare --backend=emu -acc -gpu=cc80 -c99 -O2 -D N=5 a.c")
        self.assertIn("(gcc -fopenacc -foffload=disable)", report)
        self.assertIn("MATCH", report)

    def test_command_line_given_to_nvc(self):
        self.stand_in("nvc", 'echo "$@" >arguments; shift 2; exec gcc "$@"')
        report = self.output("acc2gpu-compare --explain --host-cc gcc -gpu=cc80 -O2 a.c")
        self.assertIn("(nvc -acc)", report)
        self.assertRegex(self.read("arguments"), r"^-acc -gpu=cc80 -O2 a\.c -o \S+ -lm\n$")

    def test_missing_copy_is_found(self):
        self.write("a.c", SUM.replace("reduction(+:sum)", "reduction(+:sum) copyin(sum)"))
        report = self.call("acc2gpu-compare --backend=emu --reference=gcc a.c", 1).stdout
        self.assertRegex(report, r"1: 0 +\| 1: 4950")

    def test_failed_build(self):
        self.assertIn("build failed", self.call("acc2gpu-compare --reference=false a.c", 2).stderr)
