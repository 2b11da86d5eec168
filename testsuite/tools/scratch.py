"""A test case that works in a folder of its own, with the built driver on PATH."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ACC2GPU = Path(os.environ["ACC2GPU"]).resolve()
PREFIX = ACC2GPU.parent.parent
ROOT = Path(__file__).resolve().parents[2]
# Variables that would change what the commands under test do.
INHERITED = ("ACC", "NVCOMPILER_", "MAKEFLAGS", "CCACHE_", "OMPI_CC", "OMP_")
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(INHERITED)}

# Enough early loads for `held`.
CHAIN = "".join(f"c[8 * i + {k}] += c[8 * i + {k + 1}];" for k in range(5))
SUM = """#include <stdio.h>
#ifndef N
#define N 100
#endif
int main(void) {
  int sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < N; i++) sum += i;
  printf("%d\\n", sum);
  return 0;
}
"""


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return unittest.skipIf(missing, f"not installed: {missing}")


def needs_backend(backend):
    compiler = {"cuda": "nvcc", "hip": "hipcc"}[backend]
    built = (PREFIX / f"lib/libacc2gpu-{backend}.so").exists()
    return unittest.skipUnless(built and shutil.which(compiler), f"no {backend} toolkit")


class ScratchCase(unittest.TestCase):
    backend = "multicore"

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder, self.temporary, self.tools = (
            Path(scratch.name, name) for name in ("work", "tmp", "tools")
        )
        for folder in (self.folder, self.temporary, self.tools):
            folder.mkdir()
        self.environment = ENVIRONMENT | {
            "PATH": f"{self.tools}:{ACC2GPU.parent}:{os.environ['PATH']}",
            "TMPDIR": str(self.temporary),
            "ACC2GPU_BACKEND": self.backend,
            "OMP_NUM_THREADS": "2",
            "LC_ALL": "C",
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8", errors="replace")

    def stand_in(self, name, script):
        """A shell script that takes the place of a tool."""
        path = self.tools / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def call(self, command, status=0, stdin="", **variables):
        done = subprocess.run(
            shlex.split(command) if isinstance(command, str) else command,
            cwd=self.folder,
            env=self.environment | variables,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done

    def output(self, command, **variables):
        return self.call(command, **variables).stdout.strip()

    def copy_sample(self, name):
        shutil.copytree(ROOT / "samples" / name, self.folder, dirs_exist_ok=True)
