"""Nests that fill temporaries for stencils, in a time loop that sometimes looks at them."""

from contextlib import ExitStack
from dataclasses import dataclass

from case import Case
from fusions import bounded
from values import SIGNED, constant


@dataclass(frozen=True)
class Filled:
    """An array, and how far from each end of each dimension a nest leaves it alone."""

    name: str
    insets: list[int]
    pitch: str


class Grid:
    def __init__(self, case: Case) -> None:
        self.case, self.rng = case, case.rng
        rank = self.rng.choice([1, 1, 2, 2, 2, 3])
        most = self.rng.choice([8, [300, 70, 20][rank - 1]])
        self.sizes = [case.length(5, most) for _ in range(rank)]
        self.limits = ["outer", *map(str, self.sizes[1:])]
        self.indices = ["i", "j", "k"][:rank]
        self.fields = self.rng.choice([1, 1, 2, 3])
        self.points = " * ".join(map(str, self.sizes))
        self.are_fields_last = case.chance(0.3)
        self.kind = self.rng.choice(SIGNED)
        self.is_one_region = case.chance(0.35)
        self.still = [0] * rank
        self.is_periodic = case.chance(0.25)
        self.index_type = self.rng.choice(["int"] * 4 + ["long", "size_t"])

    def neighbour(self, axis: int, shift: int) -> str:
        index, limit = self.indices[axis], self.limits[axis]
        if not self.is_periodic or not shift:
            return f"({index} + {shift})"
        forms = [
            f"({index} + 1) % {limit}",
            f"({index} + {limit} - 1) % {limit}",
            f"{index} + 1 == {limit} ? 0 : {index} + 1",
            f"{index} > 0 ? {index} - 1 : 0",
        ]
        # The first goes beyond a loop that has shrunk, and the second into the next row.
        strays = [f"({index} + 1) % {self.sizes[axis]}"]
        strays += [f"({index} + 1) % ({limit} + 1)"] * (axis + 1 == len(self.sizes))
        return f"({self.rng.choice(forms * 6 + strays)})"

    def header(self, axis: int, insets: list[int]) -> str:
        index, limit = self.indices[axis], f"{self.limits[axis]} - {insets[2 * axis + 1]}"
        test = f"<= {limit} - 1" if self.case.chance(0.15) else f"< {limit}"
        return f"for ({self.index_type} {index} = {insets[2 * axis]}; {index} {test}; {index}++)"

    def subscript(self, array: Filled, field: int | str, shifts: list[int]) -> str:
        point = ""
        for axis, (size, shift) in enumerate(zip(self.sizes, shifts)):
            point = f"({point}) * {size} + " * bool(point) + self.neighbour(axis, shift)
        if self.are_fields_last:
            return f"({point}) * {self.fields} + {field}"
        return f"{field} * ({array.pitch}) + {point}"

    def at(self, array: Filled, field: int | str, shifts: list[int]) -> str:
        return f"{array.name}[{self.subscript(array, field, shifts)}]"

    def load(self, array: Filled, field: int | str, insets: list[int]) -> str:
        """It mostly stays within what was filled."""
        filled = [0] * len(insets) if self.case.chance(0.03) else array.insets
        room = [max(int(self.is_periodic), ours - theirs) for ours, theirs in zip(insets, filled)]
        shifts = [self.rng.randint(-room[2 * k], room[2 * k + 1]) for k in range(len(self.sizes))]
        return self.at(array, field, shifts)

    def value(self, sources: list[Filled], field: int | str, insets: list[int]) -> str:
        loads = [self.load(array, field, insets) for array in sources * self.rng.randint(1, 2)]
        return bounded(" + ".join(f"{number} * {load}" for number, load in enumerate(loads, 1)))

    def store(self, target: Filled, sources: list[Filled], field: int | str, form: str) -> None:
        case, element = self.case, self.at(target, field, self.still)
        first, second = (self.value(sources, field, target.insets) for _ in range(2))
        if form == "pointer":
            place = case.name("place")
            case.line(f"{self.kind} *{place} = &{element};")
            element = f"*{place}"
        lines = {
            "branches": [f"if ({second} > 0) {element} = {first};", f"else {element} = 5;"],
            "twice": [f"{element} = 3;", f"if ({element} > {first}) {element} -= {second};"],
            "temporary": [f"kept = {first};", f"{element} = kept * 2 - 1;"],
            "sometimes": [f"if ({second} > 0) {element} = {first};"],
            "update": [f"{element} = {bounded(f'{element} + {first}')};"],
        }
        for line in lines.get(form, [f"{element} = {first};"]):
            case.line(line)

    def nest(self, target: Filled, sources: list[Filled], is_free: bool, total: str = "") -> None:
        case, rng = self.case, self.rng
        headers = [self.header(axis, target.insets) for axis in range(len(self.sizes))]
        place = rng.choice(["none", "none", "first", "last", "inner"])
        over_fields = f"for (int v = 0; v < {self.fields}; v++)"
        headers = [over_fields] * (place == "first") + headers + [over_fields] * (place == "last")
        clauses = f"collapse({len(headers)}) private(kept)" + f" reduction(+:{total})" * bool(total)
        if not self.is_one_region:
            case.region_count += 1
            case.pragma(f"parallel loop {clauses}" if is_free else "kernels")
        elif is_free and case.chance(0.7):
            case.pragma("loop independent", clauses)
        forms = ["plain"] * 12 + ["branches", "twice", "temporary", "pointer"] * 4
        form = rng.choice([*forms, "sometimes", "update"])
        with ExitStack() as stack:
            stack.enter_context(case.block(" ".join(headers)))
            if place == "inner":
                stack.enter_context(case.block(over_fields))
            for field in map(str, range(self.fields)) if place == "none" else ["v"]:
                self.store(target, sources, field, "plain" if total else form)
                if total:
                    case.line(f"{total} += {bounded(self.at(target, field, self.still))};")


def interrupt(case: Case, kind: str, length: int, temporary: str, is_local: bool) -> None:
    """Something that needs a temporary, or changes what it was computed from."""
    whole, choice = f"[0:{length}]", case.rng.choice(["read", "sum", "input", "remap", "part"])
    with case.block(f"if (step % {case.rng.randint(2, 4)} == 1)"):
        if choice == "read":
            case.pragma(f"update self({temporary}{whole})")
            element = f"{temporary}[k]"
            case.line(f'for (int k = 0; k < {length}; k++) digest("t", k, {length}, {element});')
        elif choice == "sum":
            total = case.result(SIGNED[0], 0)
            case.line("long sum = 0;")
            case.pragma(f"parallel loop reduction(+:sum) present({temporary}{whole})")
            case.line(f"for (int k = 0; k < {length}; k++) sum += (long){temporary}[k] * (k % 5);")
            case.line(f"{total} = {bounded(f'sum + {total}')};")
        elif choice == "input":
            case.line(f"for (int k = 0; k < {length}; k++) from[k] = ({kind})(k % 7 - step);")
            case.pragma(f"update device(from{whole})")
        elif choice == "remap":
            name = case.rng.choice(["from", "from" if is_local else temporary])
            case.pragma(f"exit data copyout({name}{whole})")
            case.pragma(f"enter data copyin({name}{whole})")
        else:
            case.line("outer -= outer > 4;")


def recomputed_fluxes(case: Case) -> None:
    rng, grid = case.rng, Grid(case)
    case.transfer = "own"
    count, ends = 1, 2 * len(grid.sizes)
    for size in grid.sizes:
        count *= size.high
    length = grid.fields * (count + 1) + 1
    arrays = [case.array([constant(length)], grid.kind, written=True, plain=True) for _ in "ab"]
    is_local, depth = case.chance(0.35), rng.choice([1, 1, 2])
    has_stencils = not grid.is_periodic and case.chance(0.6 if is_local else 0.9)
    margin = 0 if grid.is_periodic else depth
    levels: list[list[Filled]] = [[Filled("from", [0] * ends, grid.points)]]
    pitch = rng.choice([grid.points] * 4 + [str(case.size(count)), f"{count} + (step == 2)"])
    for level in range(depth):
        levels.append([])
        for _ in range(rng.randint(1, 2)):
            name = case.name("flux")
            if is_local:
                case.locals.append(f"{grid.kind} *{name} = calloc({length}, sizeof *{name});")
            else:
                name = case.array([constant(length)], grid.kind, written=True, plain=True).name
            levels[-1].append(
                Filled(
                    name,
                    [level + rng.randint(0, 1) if has_stencils else margin for _ in range(ends)],
                    pitch,
                )
            )
    temporaries = [array.name for level in levels[1:] for array in level]
    mapped = [f"{name}[0:{length}]" for name in [arrays[0].name, arrays[1].name, *temporaries]]
    is_aliased = case.chance(0.12)
    result = rng.choice([arrays[0].name, temporaries[0]]) if is_aliased else arrays[1].name
    case.locals += [
        f"{grid.kind} *from = {arrays[0].name}, *to = {result};",
        f"int outer = {grid.sizes[0]};",
        "long kept;",
    ]
    total = case.result(SIGNED[0], 0) if case.chance(0.2) else ""

    case.pragma(f"enter data copyin({', '.join(mapped)})")
    with case.block(f"for (int step = 0; step < {case.length(1, 7)}; step++)"):
        case.line("long sum = 0;")
        with ExitStack() as stack:
            if grid.is_one_region:
                case.region_count += 1
                case.pragma("kernels")
                stack.enter_context(case.block())
            for number, filled in enumerate(levels[1:]):
                for array in filled:
                    grid.nest(array, levels[number] + levels[0] * case.chance(0.3), True)
            target = Filled("to", [margin] * ends, grid.points)
            sources = [
                *levels[-1],
                *(x for level in levels[:-1] for x in level if case.chance(0.4)),
            ]
            grid.nest(target, sources, not is_aliased, "sum" * bool(total))
            ending = rng.choice(["copy", "swap", "swap", ""])
            if ending == "copy" and not is_aliased:
                grid.nest(Filled("from", target.insets, grid.points), [target], True)
        if total:
            case.line(f"{total} = {bounded(f'sum + {total}')};")
        if ending == "swap" and not is_aliased:
            case.line(f"{grid.kind} *swapped = from;")
            case.line("from = to, to = swapped;")
        while case.chance(0.35 if is_local else 0.6):
            interrupt(case, str(grid.kind), length, rng.choice(temporaries), is_local)
    case.pragma(f"exit data copyout({', '.join(mapped)})")
    for name in temporaries * is_local:
        case.line(f"free({name});")
