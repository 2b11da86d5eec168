"""Includes run one way, as docs/architecture.md says."""

import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANUAL = (ROOT / "docs/architecture.md").read_text()


def includes(top):
    """Pairs of an including module and an included one, as paths under `top` with no suffix."""
    for path in (ROOT / top).rglob("*.[ch]"):
        module = path.relative_to(ROOT / top).with_suffix("")
        for name in re.findall(r'^#include "(.+)\.h"', path.read_text(), re.MULTILINE):
            if (ROOT / top / f"{name}.h").exists() and Path(name) != module:
                yield module, Path(name)


def listed_folders(top):
    """The first column of the manual's table for a tree, which must name all its sources."""
    table = MANUAL.split(f"| In `{top}/` |")[1].split("\n\n")[0]
    folders = re.findall(r"^\| `([\w/]+)`", table, re.MULTILINE)
    for user, _ in includes(top):
        assert len(user.parts) == 1 or any(map(user.is_relative_to, folders)), user
    return folders


def upward(top, folders):
    """The includes that lead from one of the folders to a later one."""

    def rank(module):
        return next((i for i, name in enumerate(folders) if module.is_relative_to(name)), None)

    ranked = [(rank(user), rank(used), user, used) for user, used in includes(top)]
    ranked = [entry for entry in ranked if None not in entry]
    assert len(ranked) > 50
    return [(user, used) for low, high, user, used in ranked if low < high]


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
        self.assertEqual(upward("runtime", listed_folders("runtime")), [])

    def test_folders_of_the_translator_include_only_those_listed_before_them(self):
        self.assertEqual(upward("translator", listed_folders("translator")), [])

    def test_the_emitters_call_nothing_that_plans(self):
        used = {used for user, used in includes("translator") if user.parts[0] == "emit"}
        self.assertIn(Path("plan/plan"), used)
        planners = ("infer", "group", "transform", "schedule", "plan/cost", "plan/loops")
        self.assertEqual([name for name in used if any(map(name.is_relative_to, planners))], [])

    def test_rooms_of_the_analyses_include_only_those_listed_before_them(self):
        rooms = re.findall(r"`(\w+)`", re.search(r"^\| `analysis` (.*)", MANUAL, re.MULTILINE)[1])
        self.assertEqual(upward("translator", [f"analysis/{room}" for room in rooms]), [])
