"""Iterations that each work on a few neighbouring elements, alone or as a team with its own arrays."""

from contextlib import ExitStack
from math import prod

from arrays import Array
from case import Case
from loops import loop, nest, reduction, span, tight_loops
from values import INT, SIGNED, Value, assignment, blend, condition, constant, fit, signed


def short_rows(case: Case) -> None:
    """Rows that are read, written and read again, in loops and one by one, surely or perhaps."""
    rng = case.rng
    case.has_plain_layouts = case.chance(0.8)
    counts = [case.length(1, 150)] if case.chance(0.7) else [case.length(1, 9), case.length(1, 40)]
    cell = rng.choice([[3], [5], [5], [6], [8], [9], [19], [3, 3], [5, 5], [4, 9]])
    extents = [*counts, *map(constant, cell)]
    is_aliased = case.chance(0.12)
    arrays = [case.array(extents, rng.choice(SIGNED), written=True, most=99, plain=is_aliased)]
    arrays += [case.array(extents, written=case.chance(0.4), most=99) for _ in range(2)]
    if is_aliased:
        arrays.append(case.alias(arrays[0], extents, 0))
    written = [array for array in arrays if array.is_written]
    total = reduction(case, terms=prod(n.high for n in counts)) if case.chance(0.2) else None
    with nest(case, [span(n) for n in counts], total.clause if total else "") as outer:
        point = [index.text for index in outer.indices]
        if case.chance(0.3):
            case.line(f"int own = {point[-1]};")
            case.line(rng.choice(["", f"own = {counts[-1]} - 1 - own;"]))
            point[-1] = "own"
        carry = Value("carry", INT, -99, 99)
        case.line(f"int carry = {point[-1]} % 7;")

        def element(array: Array, indices: list[str]) -> Value:
            parts = []
            for extent, index in zip(cell, indices):
                choices = [str(rng.randrange(extent))] * 2
                if index:
                    choices += [index] * 12 + [f"{extent - 1} - {index}"] * 2
                if case.chance(0.04):
                    choices = [f"(carry + 99) % {extent}"]
                parts.append(rng.choice(choices))
            return array.at(*point, *parts)

        for _ in range(rng.randint(1, 4)):
            with ExitStack() as stack:
                indices = [case.name("m") if case.chance(0.75) else "" for _ in cell]
                for extent, m in zip(cell, indices):
                    first, step = rng.choice([0, 0, 0, 1]), rng.choice([1, 1, 1, 1, 2])
                    up = f"{m} = {first}; {m} < {extent}; {m} += {step}"
                    down = f"{m} = {extent - 1}; {m} >= {first}; {m} -= {step}"
                    if m:
                        stack.enter_context(case.block(f"for (int {rng.choice([up, up, down])})"))
                for _ in range(rng.randint(1, 3)):
                    terms = [element(rng.choice(arrays), indices) for _ in range(rng.randint(1, 2))]
                    target = rng.choice([element(rng.choice(written), indices)] * 4 + [carry])
                    guard = f"if ({condition(rng, terms)}) " * case.chance(0.12)
                    if target.type in SIGNED and case.chance(0.2):
                        case.line(f"{guard}{target} -= {signed(fit(terms[0], -9, 9))};")
                        terms = [Value(target.text, target.type, -108, 108)]
                        guard = ""
                    case.line(guard + assignment(target, blend(rng, [*terms, carry])))
        if total:
            case.line(total.update(case, carry))


def elements(case: Case) -> None:
    """A gang fills its own small arrays in one loop, and contracts them in the next."""
    rng = case.rng
    count, rank = case.length(1, 30), rng.choice([1, 2, 2, 3, 3])
    edge = rng.choice({1: [3, 10, 20, 35, 64, 300], 2: [2, 5, 6, 8, 17], 3: [2, 3, 4, 5, 8]}[rank])
    shape, kind = [constant(edge)] * rank, rng.choice(SIGNED)
    matrix = case.array([constant(edge)] * 2)
    field = case.array([count, *shape], written=case.chance(0.3), most=99)
    weights, result = case.array([count, *shape]), case.output([count, *shape])
    work = [case.name("w") for _ in range(2)]
    declaration = f"{kind} {', '.join(name + f'[{edge}]' * rank for name in work)};"
    is_declared_outside = case.chance(0.3)
    case.locals += [declaration] * is_declared_outside
    total = reduction(case, terms=count.high * edge**rank) if case.chance(0.25) else None
    summed = total.clause if total else ""
    private = f"private({', '.join(work)})" * is_declared_outside
    rest: list[str | None] = [None] * (rank - 1)

    def own(name: str, place: list[str]) -> Value:
        return Value(name + "".join(f"[{index}]" for index in place), kind, -99, 99)

    with case.region("parallel loop gang", private, summed), loop(case, span(count)) as e:
        case.line(declaration * (not is_declared_outside))
        for stage in range(3):
            clauses = summed * (stage == 2)
            spellings: list[list[str | None]] = [
                [f"vector collapse({rank}) {clauses}", *rest],
                [f"collapse({rank}) {clauses}", *rest],
                [f"vector {clauses}", *rest],
            ]
            if rank > 1:
                spellings.append([f"worker {clauses}", f"vector {clauses}", *rest[1:]])
            with tight_loops(case, [span(n) for n in shape], rng.choice(spellings)) as indices:
                place, axis = [index.text for index in indices], rng.randrange(rank)
                along = [*place[:axis], "l", *place[axis + 1 :]]
                term = own(work[stage - 1], along) if stage else field.at(e, *along)
                case.line("int sum = 0;")
                with case.block(f"for (int l = 0; l < {edge}; l++)"):
                    step = blend(rng, [term, matrix.at(*rng.sample([place[axis], "l"], 2))])
                    case.line(f"sum = (sum * 3 + (int){signed(fit(step, -99, 99))}) % 1000;")
                value = blend(rng, [Value("sum", INT, -999, 999), weights.at(e, *place)])
                case.line(
                    assignment(
                        own(work[stage], place) if stage < 2 else result.at(e, *place), value
                    )
                )
                if stage == 1 and field.is_written:
                    case.line(assignment(field.at(e, *place), value))
                if stage == 2 and total:
                    case.line(total.update(case, field.at(e, *place)))
