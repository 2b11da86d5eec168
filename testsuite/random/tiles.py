"""Nests that are large enough for a thread or a block to take a tile of them."""

from math import isqrt, prod

from arrays import Array
from case import Case
from dense import overlapping, shifted
from loops import Span, loop, nest, reduction, span
from values import (
    FLOAT,
    INT,
    SIGNED,
    Type,
    Value,
    arithmetic,
    assignment,
    blend,
    condition,
    constant,
    fit,
)


def table(case: Case, length: int, kind: Type) -> str:
    """Coefficients within 3 of zero. Some tables only look constant."""
    rng, name = case.rng, case.global_name("table")
    numbers = [str(rng.randint(-3, 3)) for _ in range(length - case.chance(0.2))]
    declaration = f"{kind} {name}[{length}] = {{{', '.join(numbers) or 0}}};"
    roll = rng.random()
    if roll < 0.4:
        case.definitions.append(f"static const {declaration}")
    elif roll < 0.7:
        case.locals.append(f"{rng.choice(['static const', 'const'])} {declaration}")
    elif roll < 0.85:
        case.locals.append(f"const {kind} {name}[{length}] = {{{case.size(2)}, -1}};")
    else:
        case.definitions.append(f"static {declaration}")
        case.preparation.append(f"{name}[{rng.randrange(length)}] = draw(-3, 3);")
    return name


def tiled_trips(case: Case, rank: int) -> list[int]:
    """Enough for a quarter of the device's threads to have a tile of 8 to 16 points each."""
    rng = case.rng
    wanted = case.device.threads * rng.choice([2, 4, 4]) if case.chance(0.9) else 500
    trips = [rng.randint(2, 3)] * (rank == 4) + [rng.choice([4, 7, 8, 11, 12])] * (rank > 2)
    side = isqrt(wanted // prod(trips))
    trips.append(max(rng.randint(8, 19), rng.randint(side // 2, side)))
    return [*trips, max(24, wanted // prod(trips)) + rng.randint(1, 9)]


def star_terms(case: Case, source: Array, centre: list[Value], radii: list[int]) -> list[Value]:
    """The arms of a star, written out or summed by a loop over a table."""
    rng, weights = case.rng, table(case, max(radii) + 2, source.type)

    def neighbour(axis: int, distance: str) -> Value:
        return source.at(
            *(f"{x} {distance}" if at == axis else x.text for at, x in enumerate(centre))
        )

    def arms(axis: int, distance: int | str) -> Value:
        pair = arithmetic(neighbour(axis, f"+ {distance}"), "-", neighbour(axis, f"- {distance}"))
        return arithmetic(Value(f"{weights}[{distance}]", source.type, -3, 3), "*", pair)

    terms = []
    for axis, radius in enumerate(radii):
        if radius and case.chance(0.3):
            terms.append(Value(case.name("s"), source.type, -9999, 9999))
            case.line(f"{source.type} {terms[-1]} = 0;")
            case.line(f"for (int r = 1; r <= {radius}; r++) {terms[-1]} += {arms(axis, 'r')};")
        else:
            terms += [arms(axis, distance) for distance in range(1, radius + 1)]
    for _ in range(rng.choice([0, 0, 2, 5])):
        terms.append(source.at(*map(shifted, centre, (rng.randint(-x, x) for x in radii))))
    return [source.at(*centre), *terms]


def wide_stencil(case: Case) -> None:
    rng = case.rng
    rank, kind = rng.choice([2, 2, 3, 3, 4]), rng.choice(SIGNED)
    radii = [0] * (rank == 4) + [rng.choice([0, 1, 1, 2, 3, 4]) for _ in range(min(rank, 3))]
    style = rng.choice(["apart"] * 4 + ["update"] * 3 + ["red-black", "views", "overlap"])
    radii = [1] * rank if style == "red-black" else radii
    trips = tiled_trips(case, rank)
    extents = [case.size(count + 2 * radius) for count, radius in zip(trips, radii)]
    if style == "overlap":
        source, target = overlapping(case, extents, kind)
    elif style == "views":
        count = prod(extent.high for extent in extents)
        buffer = case.array([constant(2 * count)], kind, written=True, plain=True)
        source, target = case.alias(buffer, extents, 0), case.alias(buffer, extents, count)
    else:
        target = case.array(extents, kind, written=True, most=9 if style == "red-black" else 999)
        source = target if style == "red-black" else case.array(extents, kind)
    total = reduction(case, terms=prod(trips)) if case.chance(0.2) else None
    spans = [span(extent, radius, radius) for extent, radius in zip(extents, radii)]
    with nest(case, spans, total.clause if total else "", style != "overlap") as outer:
        centre = outer.indices
        element, guard = target.at(*centre), ""
        if style == "red-black":
            guard = f"if (({' + '.join(map(str, centre))}) % 2 == {rng.randrange(2)}) "
            steps = [
                [step * (at == axis) for at in range(rank)]
                for axis in range(rank)
                for step in (-1, 1)
            ]
            terms = [source.at(*map(shifted, centre, step)) for step in steps]
        else:
            terms = star_terms(case, source, centre, radii)
            terms += [element] * (style != "apart" and case.chance(0.7))
            guard = f"if ({condition(rng, [terms[0], element])}) " * case.chance(0.35)
        if total:
            case.line(total.update(case, element))
        if case.chance(0.15):
            case.line(assignment(case.output(extents, kind).at(*centre), element))
        if element.high > 9 and case.chance(0.3):
            case.line(f"{guard}{element} {rng.choice('+-')}= {fit(blend(rng, terms), -99, 99)};")
        else:
            case.line(guard + assignment(element, blend(rng, terms)))


def crossed_loads(case: Case) -> None:
    """Several loads that run across the stores, of arrays that may be the stored one."""
    rng = case.rng
    layers = [case.length(1, 5)] * case.chance(0.3)
    is_aliased = not layers and case.chance(0.2)
    rows = case.length(24 if case.chance(0.9) else 2, 100)
    columns = rows if is_aliased else case.length(24, 100)
    sources = [case.array([*layers, columns, rows]) for _ in range(rng.randint(2, 4))]
    target = case.array([*layers, rows, columns], written=True, most=99)
    if is_aliased:
        sources[0], target = overlapping(case, [rows, rows])
    total = reduction(case) if case.chance(0.2) else None
    spans = [*map(span, layers), span(rows, 0, 1), span(columns, 1, 0)]
    with nest(case, spans, total.clause if total else "", not is_aliased) as outer:
        *front, i, j = outer.indices
        element = target.at(*front, i, j)
        terms = [source.at(*front, j, i) for source in sources]
        terms += [sources[0].at(*front, f"{j} - 1", f"{i} + 1")] * case.chance(0.4)
        if case.chance(0.3):
            case.line(assignment(element, terms.pop()))
        guard = f"if ({condition(rng, terms[:1])}) " * case.chance(0.15)
        case.line(guard + assignment(element, blend(rng, terms + [element] * case.chance(0.4))))
        if total:
            case.line(total.update(case, terms[-1]))


def product_term(case: Case, left: Value, right: Value, kind: Type) -> Value:
    """At most 400 in size. Half go through a function, which may not be safe on padding."""
    if case.chance(0.5):
        return arithmetic(left, case.rng.choice("***-"), right)
    name = case.global_name("term")
    body = case.rng.choice(
        [
            f"{kind} d = x - y; return d * d;",
            "return x > y ? x - y : y - x;",
            "if (x < 0) return 0; return x * y;",
            "return fmax(x, y);",
            "return (int)x / ((int)y | 1);",
        ]
    )
    case.definitions.append(f"static {kind} {name}({kind} x, {kind} y) {{ {body} }}")
    return Value(f"{name}({left}, {right})", kind, -400, 400)


def joint_products(case: Case) -> None:
    """A contraction with several accumulators, whose results may be reduced again."""
    rng = case.rng
    kind, count = rng.choice([*SIGNED, FLOAT, INT]), rng.choice([1, 2, 2, 3])
    # The largest squares are 128 wide, and need a block and a half for each multiprocessor.
    side = isqrt(128 * 128 * case.device.multiprocessors * 3 // 2) + 1
    least, most, deepest = (side, side + 30, 11) if case.chance(0.08) else (32, 100, 40)
    rows, columns, inner = (
        case.length(least, most),
        case.length(least, most),
        case.length(8, deepest),
    )
    if case.chance(0.2):
        # Few results of long sums, which may be cut into parts.
        rows, columns, inner = case.length(16, 66), case.length(20, 40), case.length(1020, 1500)
    orders = [rng.choice([1, -1]) for _ in range(2)]
    lefts = [case.array([rows, inner][:: orders[0]], kind) for _ in range(rng.randint(1, 2))]
    rights = [case.array([inner, columns][:: orders[1]], kind) for _ in range(rng.randint(1, 2))]
    results = [case.output([rows, columns], kind) for _ in range(count)]
    is_in_place = case.chance(0.25)
    if is_in_place and count > 1 and case.chance(0.4):
        buffer = case.array([rows, columns], kind, written=True, most=1 << 22, plain=True)
        results[:2] = [case.alias(buffer, [rows, columns], 0) for _ in range(2)]
    total = reduction(case, terms=rows.high * columns.high) if case.chance(0.4) else None
    with nest(case, [span(rows), span(columns)], total.clause if total else "") as outer:
        i, j = outer.indices
        names = [x.at(i, j).text if is_in_place else case.name("s") for x in results]
        sums = [Value(name, kind, -(1 << 20), 1 << 20) for name in names]
        if not is_in_place:
            case.line(f"{kind} {', '.join(f'{name} = {rng.randint(0, 2)}' for name in names)};")
        with loop(case, Span(constant(rng.choice([0, 0, 0, 1])), inner)) as k:
            for name in names:
                left = rng.choice(lefts).at(*[i, k][:: orders[0]])
                term = product_term(case, left, rng.choice(rights).at(*[k, j][:: orders[1]]), kind)
                forms = [f"{name} += {term};"] * 5 + [
                    f"{name} = {name} - {term};",
                    f"{name} = {term} < {name} ? {term} : {name};",
                    f"{name} += {term} + ({rng.choice(names)} > 0);",
                ]
                case.line(rng.choice(forms))
        for result, value in zip(results, sums[:: rng.choice([1, -1])] * (not is_in_place)):
            case.line(assignment(result.at(i, j), value))
        if total:
            case.line(total.update(case, blend(rng, sums)))
