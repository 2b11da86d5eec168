"""Runs the commands in docs/tutorial.md on a small grid, and looks for the output that it shows."""

import re

from scratch import ROOT, ScratchCase

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
# Large enough for the emulator to choose the kernels that a GPU does, and to earn the advice.
SMALL_RUN = "200 12"
# Times, sizes and results, but not line numbers or parts of names.
FIGURE = r"(?<![\w:.])(?<!line )\d[\d.]*(e[-+]\d+)?"


def without_figures(text):
    return re.sub(" +", " ", re.sub(FIGURE, "#", text))


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)


class Tutorial(ScratchCase):
    backend = "emu"

    def test_commands_print_what_is_shown(self):
        self.copy_sample("tutorial")
        steps = re.split(r"^\$ ", "".join(blocks("console")), flags=re.MULTILINE)[1:]
        self.assertGreater(len(steps), 10)
        for step in steps:
            command, *shown = step.splitlines()
            command = re.sub(r"\b2048 \d+", SMALL_RUN, command)
            done = self.call(["sh", "-c", command], status=int(": error: " in step))
            printed = without_figures(done.stdout + done.stderr)
            for line in shown:
                pattern = ".*".join(map(re.escape, without_figures(line.strip()).split("...")))
                self.assertRegex(printed, f"(?m)^ ?{pattern}$", command)

    def test_quoted_code_is_the_samples(self):
        sources = [path.read_text() for path in (ROOT / "samples/tutorial").glob("*.c")]
        self.assertTrue(blocks("c"))
        for quote in blocks("c"):
            words = " ".join(quote.split())
            self.assertTrue(any(words in " ".join(text.split()) for text in sources), quote)

    def test_every_step_gives_the_serial_result(self):
        self.copy_sample("tutorial")
        self.call("gcc -O2 main.c step1.c -lm -o serial")
        for step in ("step1.c", "step2.c", "step3.c"):
            self.call(f"acc2gpu main.c {step}")
            for run in ("40 7", "6 1000"):  # An odd number of sweeps, and convergence.
                self.call(f"acc2gpu-compare --executables ./a.out ./serial --ignore ^time -- {run}")
