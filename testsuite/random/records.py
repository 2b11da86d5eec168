"""Iterations that each have a few adjoining elements, which lanes move for each other."""

from contextlib import ExitStack

from arrays import Array
from case import Case
from dense import shifted
from loops import loop, nest, reduction, span
from values import INT, NARROW, SIGNED, WIDE, Value, assignment, blend, condition, constant


def own_records(case: Case) -> None:
    rng = case.rng
    case.has_plain_layouts = case.chance(0.7)
    extents = [case.length(3, 6) for _ in range(rng.choice([0, 0, 1, 2]))] + [case.length(3, 300)]
    width = rng.choice([4, 5, 9, 10, 12, 20, 40])
    is_aliased = case.chance(0.1)
    shape = [*extents, constant(width) if case.chance(0.6) else case.size(width)]
    arrays = [case.array(shape, rng.choice(SIGNED), written=True, most=99, plain=is_aliased)]
    for _ in range(rng.randint(0, 3)):
        kind = rng.choice(SIGNED + NARROW[:1])
        arrays.append(case.array(shape, kind, written=case.chance(0.3), most=99))
    if is_aliased:
        arrays.append(case.alias(arrays[0], shape, 0))
    total = reduction(case) if case.chance(0.2) else None
    margin = rng.choice([0, 1])
    spans = [span(extent, margin, margin) for extent in extents]
    with nest(case, spans, total.clause if total else "") as outer:
        carry = Value("carry", INT, -99, 99)
        case.line("int carry = 1;")

        def element(array: Array, parts: list[str]) -> Value:
            reach = 0 if array.is_written else margin
            place = [shifted(index, rng.randint(-reach, reach)) for index in outer.indices]
            return array.at(*place, rng.choice(parts))

        for _ in range(rng.randint(2, 5)):
            with ExitStack() as stack:
                parts = [str(rng.randrange(width)), f"(carry + 99) % {width}"][: rng.randint(1, 2)]
                if case.chance(0.7):
                    headers = [
                        f"m = 0; m < {width}; m++",
                        f"m = {width - 2}; m > 0; m--",
                        f"m = 1; m < {width}; m += 2",
                        f"m = {parts[0]}; m < {case.size(width)}; m++",
                    ]
                    stack.enter_context(case.block(f"for (int {rng.choice(headers)})"))
                    parts += ["m", "m", "m", f"{width - 1} - m"]
                terms = [element(rng.choice(arrays), parts) for _ in range(rng.randint(1, 3))]
                target = element(rng.choice([x for x in arrays if x.is_written]), parts)
                test = f"if ({condition(rng, terms)}) " * case.chance(0.25)
                case.line(test + assignment(target, blend(rng, [*terms, carry])))
                case.line(assignment(carry, blend(rng, [terms[0], carry])))
            if case.chance(0.1):
                case.line(f"if ({condition(rng, [carry])}) continue;")
        if total:
            case.line(total.update(case, carry))


def scattered_records(case: Case) -> None:
    """Edges that add to several components of the cells at their ends."""
    rng = case.rng
    edges, cells, width = case.length(1, 700), case.length(1, 900), rng.choice([2, 3, 5, 8])
    targets = [case.output([cells, constant(width)], rng.choice(WIDE)) for _ in range(2)]
    with nest(case, [span(edges)]) as outer:
        sample = case.array([edges], INT).at(outer.indices[0])
        for end in range(rng.randint(1, 3)):
            target, step = rng.choice(targets), rng.choice(["/ 5", "* 7u"])
            case.line(f"int c{end} = ({outer.indices[0]} {step} + {sample} * {sample}) % {cells};")
            limit = rng.choice([width, width, case.size(width)])
            with case.block(f"for (int m = 0; m < {limit}; m++)"):
                if case.chance(0.3):
                    case.line(f"if ({condition(rng, [sample])})")
                case.pragma("atomic")
                term = f"({target.type})({sample} + 9 + m)"
                case.line(f"{target.at(f'c{end}', 'm')} {rng.choice('++-')}= {term};")


def team_records(case: Case) -> None:
    """A gang goes over its own rows several times, from one half to the other."""
    rng = case.rng
    case.has_plain_layouts = case.chance(0.8)
    count, half = case.length(1, 40), case.length(3, rng.choice([9, 70, 400]))
    shape = [count, constant(2), half]
    is_aliased = case.chance(0.1)
    rows = case.array(shape, rng.choice(SIGNED), written=True, most=99, plain=is_aliased)
    other = case.alias(rows, shape, 0) if is_aliased else case.array(shape)
    with (
        case.region("parallel loop", rng.choice(["", "gang", "gang worker"])),
        loop(case, span(count, rng.choice([0, 0, 1]))) as e,
        case.block(f"for (int pass = 0; pass < {case.size(rng.randint(0, 4))}; pass++)"),
    ):
        if case.chance(0.4):
            case.line(assignment(rows.at(e, "pass % 2", 1), rows.at(e, 1, 2)))
        case.pragma("loop", rng.choice(["", "vector"]))
        with loop(case, span(half, rng.choice([0, 1]))) as j:
            places = [f"{j}", f"{half} - 1 - {j}", f"({j} * 7 + pass) % {half}"]
            terms = [x.at(e, "pass % 2", rng.choice(places)) for x in (rows, other)]
            test = f"if ({condition(rng, terms)}) " * case.chance(0.3)
            case.line(test + assignment(rows.at(e, "1 - pass % 2", j), blend(rng, terms)))
