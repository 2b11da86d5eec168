"""Includes run one way, as docs/architecture.md says."""

import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def includes(top):
    """Pairs of an including module and an included one, as paths under `top` with no suffix."""
    for path in (ROOT / top).rglob("*.[ch]"):
        module = path.relative_to(ROOT / top).with_suffix("")
        for name in re.findall(r'^#include "(.+)\.h"', path.read_text(), re.MULTILINE):
            if (ROOT / top / f"{name}.h").exists() and Path(name) != module:
                yield module, Path(name)


def cycle_in(pairs):
    graph = graphlib.TopologicalSorter()
    for user, used in pairs:
        if user != used:
            graph.add(str(user), str(used))
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


class Includes(unittest.TestCase):
    def test_no_module_of_the_runtime_core_is_in_a_cycle(self):
        pairs = [pair for pair in includes("runtime") if pair[0].parts[0] == "core"]
        self.assertGreater(len(pairs), 100)
        self.assertEqual(cycle_in(pairs), [])

    def test_rooms_of_the_runtime_include_only_those_listed_before_them(self):
        manual = (ROOT / "docs/architecture.md").read_text()
        rooms = re.findall(r"^\| `(core/\w+|backends)` \|", manual, re.MULTILINE)

        def rank(module):
            return next(i for i, room in enumerate(rooms) if module.is_relative_to(room))

        upward = [pair for pair in includes("runtime") if rank(pair[0]) < rank(pair[1])]
        self.assertEqual(upward, [])

    def test_no_folder_of_the_translator_is_in_a_cycle(self):
        # Rewrites of single nests ask the scheduler about loops, so the two count as one.
        def folder(module):
            return module.parts[0].replace("transform", "schedule")

        pairs = [(folder(user), folder(used)) for user, used in includes("translator")]
        self.assertGreater(len(pairs), 100)
        self.assertEqual(cycle_in(pairs), [])
