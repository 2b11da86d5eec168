"""Builds one random program with acc2gpu and serially, and finds the cases that differ."""

import os
import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from program import Part, part_at_line, source

TIME_LIMIT_S = 300
REMARK = re.compile(
    r"^\S+\.c:\d+:(?:\d+:)? +(?!warning|error|note)([a-z0-9][a-z0-9 -]*): ",
    re.MULTILINE | re.IGNORECASE,
)
KERNEL_NAME = re.compile(r"\b(compute_\d+\w*\d_(?!part)([a-z]+)\d*)\b")
ERROR_LINE = re.compile(r"program\.c[:(](\d+)\S* error")


@dataclass(frozen=True)
class Tools:
    compiler: list[str]
    reference: list[str]
    warps: list[str]  # The program runs once with each as ACC2GPU_EMU_WARP.


@dataclass(frozen=True)
class Failure:
    parts: Sequence[Part]  # The fewest cases known to show it.
    message: str


@dataclass
class Outcome:
    failures: list[Failure] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)


def call(
    command: Sequence[str], folder: Path, **variables: str
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT_S,
            check=False,
        )
    except subprocess.TimeoutExpired as expired:
        printed = (expired.stdout or b"").decode(errors="replace")
        return subprocess.CompletedProcess(
            command, 1, printed, f"error: no end after {TIME_LIMIT_S} s"
        )


def complaint(done: subprocess.CompletedProcess[str]) -> str:
    lines = done.stderr.splitlines()
    serious = [line for line in lines if re.search("error|Assertion", line)]
    return f"exit {done.returncode}: " + "".join(serious[:1] or lines[-1:])


def by_case(output: str) -> dict[int, list[str]]:
    pieces = re.split(r"^case (\d+)\n", output, flags=re.MULTILINE)
    return {int(number): text.splitlines() for number, text in zip(pieces[1::2], pieces[2::2])}


def serial_output(tools: Tools, folder: Path) -> dict[int, list[str]]:
    done = call([*tools.reference, "program.c", "-o", "serial", "-lm"], folder)
    if done.returncode == 0:
        done = call(["./serial"], folder)
    if done.returncode != 0:
        raise RuntimeError(f"the serial program failed, {complaint(done)}")
    return by_case(done.stdout)


def compare(
    parts: Sequence[Part], expected: dict[int, list[str]], folder: Path, warp: str
) -> dict[Part, str]:
    """Runs the program, and again after each case that stops it."""
    faults, whole = {}, parts
    while parts:
        done = call(["./program", str(parts[0].number)], folder, ACC2GPU_EMU_WARP=warp)
        printed = by_case(done.stdout)
        reached, parts = parts[: max(1, len(printed))], parts[max(1, len(printed)) :]
        for part in reached:
            lines = printed.get(part.number, [])
            if lines != expected[part.number]:
                wrong = [
                    f"'{a}', not '{b}'" for a, b in zip(lines, expected[part.number]) if a != b
                ]
                faults[part] = "printed " + (wrong[0] if wrong else "too little or too much")
        if done.returncode != 0:
            faults[reached[-1]] = "stopped, " + complaint(done)
            continue
        for message in done.stderr.splitlines():  # Such as a race, or a fall back to the host.
            line = re.search(r"program\.c:(\d+)", message)
            culprit = part_at_line(whole, int(line[1])) if line else None
            if not (
                culprit and "HAS_DEVICE_COPY" in culprit.text and "on the host since" in message
            ):
                faults[culprit or reached[0]] = "said " + message
                break
    return faults


def isolate_build_failure(
    tools: Tools,
    parts: Sequence[Part],
    built: subprocess.CompletedProcess[str],
    folder: Path,
    outcome: Outcome,
) -> None:
    """Drops the cases that the errors name, or else tries each half of the program."""
    named = {
        part_at_line(parts, int(found[1])): line
        for line in reversed(built.stderr.splitlines())
        if (found := ERROR_LINE.search(line))
    }
    culprits = [part for part in parts if part in named]
    if culprits:
        outcome.failures += [Failure([part], "build: " + named[part]) for part in culprits]
        try_parts(tools, [part for part in parts if part not in named], folder, outcome)
        return
    known = len(outcome.failures)
    if len(parts) > 1:
        try_parts(tools, parts[: len(parts) // 2], folder, outcome)
        try_parts(tools, parts[len(parts) // 2 :], folder, outcome)
    if len(outcome.failures) == known:
        outcome.failures.append(Failure(parts, "build: " + complaint(built)))


def try_parts(tools: Tools, parts: Sequence[Part], folder: Path, outcome: Outcome) -> None:
    if not parts:
        return
    (folder / "program.c").write_text(source(parts))
    built = call([*tools.compiler, "--explain", "program.c", "-o", "program", "-lm"], folder)
    if built.returncode != 0:
        isolate_build_failure(tools, parts, built, folder, outcome)
        return
    outcome.remarks.update(REMARK.findall(built.stderr))
    expected = serial_output(tools, folder)
    faults: dict[Part, str] = {}
    for warp in tools.warps:
        for part, message in compare(parts, expected, folder, warp).items():
            faults.setdefault(part, f"warp {warp}: {message}" if warp else message)
    outcome.failures += [Failure([part], message) for part, message in faults.items()]


def blame(tools: Tools, failure: Failure, folder: Path) -> str:
    """Says which optimizations the failure needs, by building without each."""

    def passes(*flags: str) -> bool:
        outcome = Outcome()
        without = replace(tools, compiler=[*tools.compiler, *flags])
        try_parts(without, failure.parts, folder, outcome)
        return not outcome.failures

    # The compiler lists its optimizations when it refuses a name.
    listed = re.search("choose among (.*)", call([*tools.compiler, "--disable=?"], folder).stderr)
    if not listed:
        return ""
    names = listed[1].split()
    if passes():
        return "passes without the other cases"
    if not passes("--disable=" + ",".join(names)):
        return "fails with every optimization disabled"
    cures = [f"--disable={name}" for name in names if passes(f"--disable={name}")]
    return "passes with " + (" or ".join(cures) or "every optimization disabled, but no single one")


def launched_kinds(folder: Path) -> list[str]:
    """Runs the built program again, and gives the suffix of each tuned kernel that it launches."""
    trace = call(["./program"], folder, ACC2GPU_TRACE="1").stderr
    return [kind for _, kind in set(KERNEL_NAME.findall(trace))]
