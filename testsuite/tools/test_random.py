"""A fixed set of random programs, and the runner's power to find a fault."""

import sys

from scratch import ROOT, ScratchCase

RUNNER = [sys.executable, ROOT / "testsuite/random/run.py", "--keep", "."]


class RandomPrograms(ScratchCase):
    def plain_compiler(self, flags):
        """Takes the runner's --explain and ignores it."""
        self.stand_in("plain-cc", f'shift\nexec cc -w {flags} "$@"')
        return "plain-cc"

    def test_fixed_seeds_match_their_serial_builds(self):
        self.call([*RUNNER, "acc2gpu --backend=emu", "--seeds", "1-2", "--warps", "32", "64"])

    def test_programs_have_no_undefined_behaviour(self):
        checked = "-fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"
        self.call([*RUNNER, self.plain_compiler(checked), "--regions", "60"])

    def test_a_miscompilation_is_found_and_reduced(self):
        wrong = self.plain_compiler("-Dfmax=fmin")
        done = self.call([*RUNNER, wrong, "--shapes", "free_form", "--regions", "20"], 1)
        reduced = list(self.folder.glob("seed1-case*.c"))
        self.assertTrue(0 < len(reduced) < 20)
        for program in reduced:
            self.assertIn(program.name, done.stdout)
            self.assertEqual(program.read_text().count("/* Case "), 1)
            self.assertIn("fmax(", program.read_text())

    def test_the_optimization_at_fault_is_named(self):
        script = """
            fault=-Dfmax=fmin
            case $1 in
              '--disable=?') echo 'choose among inline hoist narrow' >&2; exit 1 ;;
              --disable=*hoist*) fault=; shift ;;
              --disable=*) shift ;;
            esac
            shift
            exec cc -w $fault "$@"
        """
        self.stand_in("faulty-cc", script)
        done = self.call([*RUNNER, "faulty-cc", "--shapes", "free_form", "--regions", "8"], 1)
        self.assertIn("\n  passes with --disable=hoist\n", done.stdout)
