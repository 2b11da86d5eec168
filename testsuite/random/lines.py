"""Iterations that each walk a line: recurrences, long or uneven sums, and scatters."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from arrays import Array
from case import Case
from irregular import atomic_update
from loops import Span, loop, nest, reduction, span, tight_loops
from values import (
    INT,
    INTEGERS,
    LONG,
    SIGNED,
    WIDE,
    Value,
    arithmetic,
    assignment,
    blend,
    condition,
    constant,
    fit,
    signed,
)

REACH = 3  # How far a recurrence looks along its line.


@dataclass(frozen=True)
class Strided:
    """Lines in a flat array. Only the caller knows which way they run."""

    array: Array
    first: Value
    between: Value
    along: Value

    def at(self, line: Value, place: Value | str, distance: int = 0) -> Value:
        place = f"({place} + {distance})" if distance else place
        return self.array.at(
            f"{self.first} + (int){line} * {self.between} + {place} * {self.along}"
        )


def strided(case: Case, array: Array, lines: int, length: int) -> Strided:
    between, along = case.rng.choice([(length, 1), (1, lines)])
    along *= case.rng.choice([1, 1, 1, -1, -1, 0])
    first = case.size(-along * (length - 1) if along < 0 else 0)
    return Strided(array, first, case.size(between), case.size(along))


def recurrence_sweep(
    case: Case, line: Value, length: Value, grids: list[Strided], work: str
) -> None:
    rng, k = case.rng, case.name("k")
    step = rng.choice([1, 1, 1, 2, 3])
    forward = f"{k} = {REACH}; {k} < {length} - {REACH}; {k} += {step}"
    backward = f"{k} = {length} - {REACH + 1}; {k} >= {REACH}; {k} -= {step}"
    written = [grid for grid in grids if grid.array.is_written]
    carry = Value("carry", grids[0].array.type, -99, 99)

    def element(choices: list[Strided], distances: list[int]) -> Value:
        distance = rng.choice(distances)
        if work and case.chance(0.25):
            return Value(f"{work}[{k} + {distance}]", carry.type, -99, 99)
        return rng.choice(choices).at(line, k, distance)

    with case.block(f"for ({rng.choice([INT, INT, LONG])} {rng.choice([forward, backward])})"):
        for _ in range(rng.randint(1, 3)):
            terms = [element(grids, [0, 0, 0, -1, 1, -2, REACH]) for _ in range(rng.randint(1, 3))]
            target = element(written, [0] * 6 + [1, -1, 2, -REACH])
            value, roll = blend(rng, terms + [carry] * case.chance(0.4)), rng.random()
            if roll < 0.55:
                case.line(assignment(target, value))
            elif roll < 0.7:
                case.line(f"{target} -= {signed(fit(value, -9, 9))};")
                case.line(assignment(target, Value(target.text, target.type, -108, 108)))
            elif roll < 0.85:
                case.line(assignment(carry, value))
            else:
                statement = rng.choice([assignment(target, value)] * 3 + ["break;", "continue;"])
                case.line(f"if ({condition(rng, terms)}) {statement}")


def recurrences(case: Case) -> None:
    """Sweeps whose loads may be made some trips early, unless a store in between changes them."""
    rng = case.rng
    case.has_plain_layouts = case.chance(0.8)
    lines, length, kind = case.length(1, 100), case.length(2 * REACH, 50), rng.choice(SIGNED)
    count, is_aliased = [constant(lines.high * length.high)], case.chance(0.2)
    arrays = [case.array(count, kind, written=True, most=99, plain=is_aliased)]
    arrays += [case.array(count, kind, written=case.chance(0.3), most=99) for _ in range(2)]
    grids = [strided(case, array, lines.high, length.high) for array in arrays]
    if is_aliased:
        view = case.alias(arrays[0], count, 0)
        grids.append(Strided(view, grids[0].first, grids[0].between, grids[0].along))
    with nest(case, [span(lines)]) as outer:
        case.line(f"{kind} carry = 1;")
        work = "work" * case.chance(0.4)
        if work:
            case.line(f"{kind} work[{length.high}];")
            case.line(f"for (int k = 0; k < {length}; k++) work[k] = k % 7;")
        for _ in range(rng.randint(1, 3)):
            recurrence_sweep(case, outer.indices[0], length, grids, work)
        last = f"carry + work[{length} / 2]" if work else "carry"
        case.line(f"{case.output([lines], kind).at(outer.indices[0])} = {last};")


@contextmanager
def rows_region(case: Case, rows: Value, clauses: str) -> Iterator[tuple[Value, str | None]]:
    """A loop over rows. Also gives the level of the loops inside, or None for no directive."""
    directive, level = case.rng.choice(
        [
            ("parallel loop gang", "vector"),
            ("parallel loop", ""),
            ("parallel loop", ""),
            ("parallel loop", None),
            ("kernels loop independent", "independent"),
        ]
    )
    with case.region(directive, clauses), loop(case, span(rows)) as i:
        yield i, level


@contextmanager
def summing_loop(case: Case, level: str | None, indices: Span, clauses: str) -> Iterator[Value]:
    directive = None if level is None else f"{level} {clauses}".strip()
    with tight_loops(case, [indices], [directive]) as (index,):
        yield index


def long_rows(case: Case) -> None:
    """So few rows or columns that each is split over blocks. Later passes use earlier sums."""
    rng = case.rng
    is_columns = case.chance(0.5)
    most_blocks = case.device.threads // (3 * 256)
    rows = case.length(1, 60 if is_columns else min(most_blocks, 40))
    # Each of three blocks needs eight trips for each of its threads.
    block = min(1024, case.device.threads // case.device.multiprocessors // 2)
    least = 24 * block // min(rows.high, 32) if is_columns else 24 * 256
    length, order = case.length(least, 2 * least), -1 if is_columns else 1
    matrix = case.array([rows, length][::order], written=case.chance(0.4))
    results = case.array([rows], written=True, most=99)
    outer_total = reduction(case) if case.chance(0.25) else None
    with rows_region(case, rows, outer_total.clause if outer_total else "") as (i, level):
        known = [case.array([rows]).at(i)] + [results.at(i)] * case.chance(0.25)
        for _ in range(rng.choice([1, 1, 2, 3])):
            totals = [reduction(case, case.name("s")) for _ in range(rng.choice([1, 1, 2, 3]))]
            for total in totals:
                case.line(f"{total.type} {total.name} = {total.initial};")
            clauses = " ".join(total.clause for total in totals)
            with summing_loop(case, level, span(length), clauses) as j:
                place = f"{length} - 1 - {j}" if case.chance(0.15) else j.text
                element = matrix.at(*[i.text, place][::order])
                for total in totals:
                    case.line(total.update(case, blend(rng, [element, rng.choice(known)])))
                if matrix.is_written and case.chance(0.5):
                    case.line(assignment(element, blend(rng, [element, known[-1]])))
            mean = Value(case.name("t"), INT, -99, 99)
            case.line("int " + assignment(mean, blend(rng, [total.value for total in totals])))
            known.append(mean)
            if case.chance(0.4):
                case.line(assignment(results.at(i), blend(rng, [mean, results.at(i)])))
            if outer_total and case.chance(0.7):
                case.line(outer_total.update(case, mean))
        case.line(assignment(case.output([rows]).at(i), blend(rng, known)))


def local_sums(case: Case) -> None:
    """Sums in a small array that could be scalars, unless a pointer or a subscript forbids it."""
    rng = case.rng
    rows, length = case.length(1, 40), case.length(1, rng.choice([60, 900]))
    kind, size, is_square = rng.choice(SIGNED), rng.randint(1, 4), case.chance(0.25)
    shape, index = f"[{size}]" * (1 + is_square), case.name("d")
    terms = case.array(
        [rows, length, constant(size)] if case.chance(0.5) else [length, rows, constant(size)]
    )
    whole, in_struct = case.name("f"), case.chance(0.25)
    sums = f"{whole}.part" if in_struct else whole
    declaration = (
        f"struct {{ int tag; {kind} part{shape}; }} {whole}"
        if in_struct
        else f"{kind} {whole}{shape}"
    )
    private = []
    if case.chance(0.3):
        case.locals += [f"{declaration};", f"int {index};"]
        private = [whole, index]
    start = index if private else f"int {index}"
    sweeps = [f"for ({start} = 0; {index} < {size}; {index}++)"] * 3
    sweeps.append(f"for ({start} = {size - 1}; {index} >= 0; {index}--)")

    def element(first: str, second: str = "0") -> str:
        return f"{sums}[{first}]" + f"[{second}]" * is_square

    with (
        case.region("parallel loop", f"private({', '.join(private)})" * bool(private)),
        loop(case, span(rows)) as i,
    ):
        if private or case.chance(0.3):
            case.line(f"{declaration};" * (not private))
            for column in range(size if is_square else 1):
                case.line(f"{rng.choice(sweeps)} {element(index, str(column))} = {index};")
        else:
            first = f"{'{' * is_square}(int){i}{'}' * is_square}"
            initial = rng.choice(["0", first, f"[{size - 1}] = {first}"])
            case.line(f"{declaration} = {{{f'1, {{{initial}}}' if in_struct else initial}}};")
        alias = case.chance(0.15)
        if alias:
            case.line(
                f"{kind} *alias = {rng.choice([f'&{element(str(0))}', sums + '[0]' * is_square])};"
            )
        with loop(case, span(length)) as j:
            place = [i, j] if terms.extents[0] is rows else [j, i]
            with case.block(rng.choice(sweeps)):
                case.line(f"const {kind} term = {terms.at(*place, index)};")
                if is_square:
                    case.line(
                        f"for (int e = {index}; e < {size}; e++) {element(index, 'e')} += term * e;"
                    )
                else:
                    case.line(f"{element(index)} {rng.choice('++-')}= term;")
                case.line(
                    rng.choice(
                        [""] * 9
                        + [
                            "if (term > 2) break;",
                            f"if ({index}) {element(index)} += {element(index + ' - 1')} > 0;",
                        ]
                    )
                )
            case.line(
                rng.choice([""] * 6 + [f"{element(f'{j} % {size}')} += 1;", f"{element('0')} = 3;"])
            )
            if alias:
                case.line("*alias += 1;")
        results = case.output([rows, constant(size)], kind)
        case.line(f"{rng.choice(sweeps)} {results.at(i, index)} = {element(index, str(size - 1))};")


def uneven_rows(case: Case) -> None:
    """Most rows are short, and a few are long enough for a warp or a block to start them again."""
    rng = case.rng
    rows = case.length(1, 400)
    lengths = {
        rng.randrange(rows.high): rng.choice([33, 65, 300, 1025, 2049, 3000]) for _ in range(4)
    }
    room = constant(6 * rows.high + sum(lengths.values()))
    starts = case.array([constant(rows.high + 1)], rng.choice(INTEGERS[:3]), plain=True)
    entries, visits = case.array([room], written=case.chance(0.25)), case.output([rows], INT)
    choices = "".join(f"k == {row + 1} ? {length} : " for row, length in lengths.items())
    case.preparation += [
        f"{starts.name}[0] = 0;",
        f"for (long k = 1; k <= {rows.high}; k++)",
        f"  {starts.nth()} = {starts.name}[k - 1] + ({choices}draw(0, 6));",
    ]
    starts.low, starts.high = 0, room.high
    outer_totals = [reduction(case) for _ in range(rng.choice([0, 1, 1, 2]))]
    with rows_region(case, rows, " ".join(total.clause for total in outer_totals)) as (i, level):
        weight = case.array([rows]).at(i)
        # These must not happen twice.
        if case.chance(0.12):
            case.line(f"{visits.at(i)} += 1;")
        if outer_totals and case.chance(0.15):
            case.line(outer_totals[0].update(case, weight))
        totals = [reduction(case, case.name("s")) for _ in range(rng.choice([1, 1, 2]))]
        for total in totals:
            case.line(f"{total.type} {total.name} = {total.initial};")
        indices = Span(starts.at(i), starts.at(f"{i} + 1"))
        with (
            case.block(f"if ({condition(rng, [weight])})" if case.chance(0.25) else ""),
            summing_loop(case, level, indices, " ".join(total.clause for total in totals)) as k,
        ):
            for total in totals:
                case.line(total.update(case, arithmetic(entries.at(k), "*", weight)))
            if entries.is_written:
                case.line(assignment(entries.at(k), blend(rng, [entries.at(k), weight])))
        sums = blend(rng, [total.value for total in totals])
        case.line(f"{visits.at(i)} += {signed(fit(sums, -999, 999))};")
        for total in outer_totals:
            case.line(total.update(case, sums))


def scatters(case: Case) -> None:
    """Atomic sums into several arrays, with enough updates for each block to keep its own."""
    rng = case.rng
    bins = case.length(1, rng.choice([8, 100, 100, 2500]))
    least = 4 * (bins.high + 5) * case.device.multiprocessors
    n = case.length(least, least + 2000)
    targets = [case.output([bins], rng.choice(WIDE)) for _ in range(rng.randint(2, 4))]
    if case.chance(0.2):
        extent = constant(bins.high + 1)
        buffer = case.array([extent], rng.choice(WIDE), written=True, most=1 << 22, plain=True)
        targets[:2] = [case.alias(buffer, [bins], rng.randrange(2)) for _ in range(2)]
    total = reduction(case, terms=n.high) if case.chance(0.2) else None
    with nest(case, [span(n)], total.clause if total else "") as outer:
        i = outer.indices[0]
        sample = case.array([n], INT).at(i)
        case.line(f"int bin = ({i} * 7u + {sample} * {sample}) % {bins};")
        for target in targets + targets[: case.chance(0.4)]:
            element = target.at(rng.choice(["bin", f"{bins} - 1 - bin", f"(bin + 1) % {bins}"]))
            if case.chance(0.2):
                case.line(f"if ({condition(rng, [sample])})")
            case.pragma("atomic update")
            case.line(rng.choice([f"{element}++;", f"{element} {rng.choice('++-')}= {sample};"]))
        if case.chance(0.15):
            atomic_update(case, case.output([bins], rng.choice(WIDE)).at("bin"), sample)
        if total:
            case.line(total.update(case, sample))
