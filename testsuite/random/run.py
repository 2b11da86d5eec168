#!/usr/bin/env python3
"""Test acc2gpu on random programs, against the same programs built serially.

example: run.py 'build/bin/acc2gpu --backend=emu' --seeds 1-100 --warps 32 64 -j 8
"""

import argparse
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from case import EMULATOR, LARGE_GPU
from program import SHAPES, Part, generate, source
from trial import Outcome, Tools, blame, launched_kinds, try_parts


def command(text: str) -> list[str]:
    program, *arguments = shlex.split(text)
    found = shutil.which(program)
    if not found:
        raise argparse.ArgumentTypeError(f"cannot find {program}")
    return [str(Path(found).absolute()), *arguments]


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("compiler", type=command, help="acc2gpu and its flags, as one argument")
    parser.add_argument(
        "--seeds", type=seed_range, default="1", help="N or FIRST-LAST, one program each"
    )
    parser.add_argument(
        "--regions", type=int, default=40, help="compute regions in each program (40)"
    )
    parser.add_argument(
        "--shapes",
        nargs="+",
        choices=SHAPES,
        default=list(SHAPES),
        metavar="SHAPE",
        help="only these kinds of case:\n" + "\n".join(SHAPES),
    )
    parser.add_argument(
        "--large",
        action="store_const",
        const=LARGE_GPU,
        default=EMULATOR,
        dest="device",
        help="sizes at which tuned kernels launch on a GPU of 132 multiprocessors",
    )
    parser.add_argument(
        "--launches", action="store_true", help="also count the kinds of kernel that really ran"
    )
    parser.add_argument("--case", type=int, help="reduce each program to this case")
    parser.add_argument(
        "--warps", nargs="+", choices=["32", "64"], default=[""], help="emulator warp widths"
    )
    parser.add_argument(
        "--reference", type=command, default="cc -w", help="the serial compiler (cc -w)"
    )
    parser.add_argument(
        "--keep",
        type=Path,
        default="random-failures",
        help="the folder for failing programs (random-failures)",
    )
    parser.add_argument(
        "--no-blame",
        action="store_false",
        dest="blames",
        help="do not rebuild a failing case with each --disable",
    )
    parser.add_argument("-j", type=int, default=1, dest="jobs", help="programs tried at once")
    return parser.parse_args()


def keep(path: Path, parts: list[Part]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source(parts))
    return path


def try_seed(options: argparse.Namespace, seed: int) -> tuple[int, Outcome]:
    parts = generate(seed, options.regions, options.shapes, options.device)
    parts = [part for part in parts if options.case in (None, part.number)]
    tools, outcome = Tools(options.compiler, options.reference, options.warps), Outcome()
    with tempfile.TemporaryDirectory() as folder:
        try_parts(tools, parts, Path(folder), outcome)
        if options.launches and not outcome.failures:
            outcome.remarks.update(f"launched {kind}" for kind in launched_kinds(Path(folder)))
        if outcome.failures:
            keep(options.keep / f"seed{seed}.c", parts)
        for failure in outcome.failures:
            first = failure.parts[0]
            reduced = keep(options.keep / f"seed{seed}-case{first.number}.c", list(failure.parts))
            verdict = blame(tools, failure, Path(folder)) if options.blames else ""
            message = f"{failure.message}\n  {verdict}" if verdict else failure.message
            print(f"{reduced} ({first.shape}): {message}\n", end="", flush=True)
    return sum(part.region_count for part in parts), outcome


def main() -> int:
    options = parse_arguments()
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda seed: try_seed(options, seed), options.seeds))
    remarks = sum((outcome.remarks for _, outcome in results), Counter[str]())
    for phrase, count in remarks.most_common():
        print(f"{count:8} {phrase}")
    regions = sum(count for count, _ in results)
    failures = sum(len(outcome.failures) for _, outcome in results)
    print(f"{regions} regions in {len(results)} programs, {failures} cases failed")
    return 0 if regions and not failures else 1


if __name__ == "__main__":
    sys.exit(main())
