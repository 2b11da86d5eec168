"""Accesses at small distances from each other, which shared memory holds as planes or as lines."""

from contextlib import ExitStack
from itertools import product
from math import prod

from arrays import Array
from case import Case
from dense import overlapping, shifted
from loops import nest, reduction, span
from tiles import star_terms
from values import (
    INT,
    LONG,
    SIGNED,
    Value,
    assignment,
    blend,
    condition,
    constant,
    fit,
    signed,
)


def box_terms(case: Case, source: Array, centre: list[Value], radii: list[int]) -> list[Value]:
    """A whole box in loops that may run backwards, or some of its points written out."""
    rng = case.rng
    if prod(2 * radius + 1 for radius in radii) > 125 or case.chance(0.4):
        points = list(product(*(range(-radius, radius + 1) for radius in radii)))
        chosen = rng.sample(points, min(len(points), rng.randint(13, 20)))
        return [source.at(*map(shifted, centre, point)) for point in chosen]
    total, subscripts, loops = case.name("s"), [], ""
    for index, radius in zip(centre, radii):
        d, first = case.name("d"), rng.choice([-radius, 0, 1])
        last = first + 2 * radius
        loops += rng.choice(
            [
                f"for (int {d} = {first}; {d} <= {last}; {d}++) ",
                f"for (long {d} = {last}; {d} >= {first}; {d}--) ",
            ]
        )
        subscripts.append(f"{index} {rng.choice('+-')} ({d} - {first + radius})")
    case.line(f"{source.type} {total} = 0;")
    case.line(f"{loops}{total} = (int)({total} * 3 + {source.at(*subscripts)}) % 1000;")
    return [Value(total, source.type, -999, 999)]


def guarded_terms(source: Array, centre: list[Value], radii: list[int]) -> list[Value]:
    """A star that tests for the array's faces, where its halo does not exist."""
    terms = []
    for axis, (index, extent) in enumerate(zip(centre, source.extents)):
        for distance in range(-radii[axis], radii[axis] + 1):
            point = [distance * (at == axis) for at in range(3)]
            test = f"{index} >= {-distance}" if distance < 0 else f"{index} + {distance} < {extent}"
            text = f"({test} ? {source.at(*map(shifted, centre, point))} : 1)"
            terms.append(Value(text, source.type, source.low, source.high))
    return terms


def marching_stencil(case: Case) -> None:
    """A grid that is large enough for blocks to march through it."""
    rng = case.rng
    kind, radius = rng.choice(SIGNED), rng.choice([1, 2, 2, 3, 4])
    radii = [radius if case.chance(0.8) else rng.randint(1, 3) for _ in range(3)]
    style = rng.choice(["apart"] * 3 + ["update"] * 3 + ["guarded", "guarded", "reread", "overlap"])
    margins = [0] * 3 if style == "guarded" else radii
    rows = 16 * case.device.multiprocessors // 2 - rng.choice([0, 0, 1, 3])
    trips = [rng.randint(32, 37), rows, rng.choice([56, 60, 64, rng.randint(50, 64), 101])]
    extents = [case.size(count + 2 * margin) for count, margin in zip(trips, margins)]
    if style == "overlap":
        source, target = overlapping(case, extents, kind)
    else:
        source, target = case.array(extents, kind), case.array(extents, kind, written=True, most=99)
    total = reduction(case, terms=prod(trips)) if case.chance(0.2) else None
    order = rng.sample(range(3), 3) if case.chance(0.15) else [0, 1, 2]
    spans = [span(extents[axis], margins[axis], margins[axis]) for axis in order]
    with nest(case, spans, total.clause if total else "", style != "overlap") as outer:
        centre = [outer.indices[order.index(axis)] for axis in range(3)]
        element, terms = target.at(*centre), []
        if case.chance(0.1):
            case.line(f"if ({condition(rng, [source.at(*centre)])}) continue;")
        if style == "reread":
            case.line(assignment(element, source.at(*centre)))
        for array in [source] + [case.array(extents) for _ in range(case.chance(0.2))]:
            if style == "guarded":
                terms += guarded_terms(array, centre, radii)
            elif radius == 1 or case.chance(0.4):
                terms += box_terms(case, array, centre, radii)
            else:
                terms += star_terms(case, array, centre, radii)
        terms += [case.array(extents).at(*centre) for _ in range(case.chance(0.4))]
        if style == "update" and case.chance(0.5):
            case.line(f"{element} {rng.choice('+-')}= {signed(fit(blend(rng, terms), -9, 9))};")
        else:
            case.line(assignment(element, blend(rng, terms + [element] * (style != "apart"))))
        if total:
            case.line(total.update(case, terms[0]))


REACH = 2


def line_sweep(
    case: Case, line: list[Value], length: Value, arrays: list[Array], cell_at: int
) -> None:
    """If the arrays have one more extent than lines need, it is at `cell_at`, and counts components."""
    rng, k = case.rng, case.name("k")
    step = rng.choice([1, 1, 1, 1, 2])
    end = f"{length} - {REACH}" + f" - {line[-1]} % 3" * case.chance(0.08)
    forward = f"{k} = {REACH}; {k} < {end}; {k} += {step}"
    backward = f"{k} = {end} - 1; {k} >= {REACH}; {k} -= {step}"
    has_cells = len(arrays[0].extents) > len(line) + 1
    cell = arrays[0].extents[cell_at].high
    mirrored = rng.choice([None] * 5 + [rng.choice(arrays)])
    carry = Value("carry", arrays[0].type, -99, 99)

    def element(array: Array, distances: list[int], parts: list[str]) -> Value:
        place = f"{k} + {rng.choice(distances)}"
        place = f"{length} - 1 - ({place})" if array is mirrored else place
        part = [rng.choice(parts)] * has_cells
        return array.at(*line, place, *part) if cell_at else array.at(*part, *line, place)

    with case.block(f"for ({rng.choice([INT, INT, LONG])} {rng.choice([forward, backward])})"):
        for _ in range(rng.randint(1, 3)):
            with ExitStack() as stack:
                parts = list(map(str, range(cell)))
                if has_cells and case.chance(0.8):
                    stack.enter_context(case.block(f"for (int m = 0; m < {cell}; m++)"))
                    parts = ["m"]
                terms = [
                    element(rng.choice(arrays), [0, 0, -1, 1, REACH, -REACH], parts)
                    for _ in range(rng.randint(1, 3))
                ]
                written = rng.choice([array for array in arrays if array.is_written])
                target = element(written, [0] * 5 + [1, -1, REACH], parts)
                value = blend(rng, [*terms, carry])
                roll = rng.random()
                if roll < 0.85:
                    case.line(assignment(target, value))
                elif roll < 0.95:
                    case.line(f"if ({condition(rng, terms)}) {assignment(target, value)}")
                else:
                    case.line(f"if ({condition(rng, terms)}) {rng.choice(['break', 'continue'])};")
                case.line(assignment(carry, blend(rng, [terms[0], carry])))


def contiguous_lines(case: Case) -> None:
    """Recurrences along the contiguous index, which not every thread may reach."""
    rng = case.rng
    case.has_plain_layouts = case.chance(0.8)
    lines = [case.length(2, 4)] * case.chance(0.3) + [case.length(1, 110)]
    length, kind = case.length(2 * REACH, 110), rng.choice(SIGNED)
    cell, cell_at = [constant(rng.choice([2, 3, 5]))] * case.chance(0.4), rng.choice([0, -1])
    extents = [*lines, length, *cell] if cell_at else [*cell, *lines, length]
    is_aliased = case.chance(0.1)
    arrays = [case.array(extents, kind, written=True, most=99, plain=is_aliased)]
    for _ in range(rng.randint(0, 4)):
        arrays.append(case.array(extents, rng.choice(SIGNED), written=case.chance(0.4), most=99))
    if is_aliased:
        arrays.append(case.alias(arrays[0], extents, 0))
    total = reduction(case) if case.chance(0.2) else None
    spans = [*map(span, lines[:-1]), span(lines[-1], rng.choice([0, 0, 1]))]
    with nest(case, spans, total.clause if total else "") as outer:
        case.line(f"{kind} carry = 1;")
        last = outer.indices[-1]
        for _ in range(rng.randint(1, 3)):
            around = [""] * 8 + [
                f"if ({last} % 3)",
                "for (int again = 0; again < 2; again++)",
                f"for (int again = 0; again < (int)({last} % 3); again++)",
            ]
            with case.block(rng.choice(around)):
                line_sweep(case, outer.indices, length, arrays, cell_at)
        case.line(f"{case.output(lines, kind).at(*outer.indices)} = carry;")
        if total:
            case.line(total.update(case, Value("carry", kind, -99, 99)))
