"""Places of extremes, inner histograms, and subscripts that wrap around or move in blocks."""

from case import Case
from irregular import atomic_update, bin_of
from loops import inner_loop, loop, nest, span, tight_loops
from values import INT, LONG, SIGNED, WIDE, Value, assignment, blend, condition


def choose(case: Case, term: Value, best: str, places: list[str], indices: list[Value]) -> None:
    """Terms are few, so ties are many. Some choices only resemble the place of an extreme."""
    rng = case.rng
    operator = rng.choice(["<", "<=", ">", ">="])
    tests = [rng.choice([f"{term} {operator} {best}", f"{best} {operator} {term}"])]
    tests += [condition(rng, indices)] * case.chance(0.25)
    stores = [f"{best} = {term}" + " + 1" * case.chance(0.05)]
    for place, index in zip(places, indices):
        value = rng.choice([f"{index}"] * 5 + [f"3 * {index} + 1", f"{term}", f"{place} + 1"])
        stores.append(f"{place} = {value}")
    rng.shuffle(tests)
    rng.shuffle(stores)
    body = rng.choice([f"{{ {'; '.join(stores)}; }}", f"{', '.join(stores)};"])
    case.line(f"if ({' && '.join(tests)}) {body}")


def place_of_all(case: Case) -> None:
    """One search, over a whole array."""
    rng = case.rng
    extents = [case.length(1, most) for most in rng.choice([[9000], [60, 150]])]
    kind = rng.choice(SIGNED)
    source = case.array(extents, kind)
    best = case.result(kind, rng.randint(-9, 9))
    places = [case.result(rng.choice([INT, LONG]), -1) for _ in extents]
    spans = [span(extent) for extent in extents]
    with case.region("kernels"), tight_loops(case, spans, [None] * len(spans)) as indices:
        term = source.at(*indices)
        if case.chance(0.5):
            case.line(f"{kind} term = {term};")
            term = Value("term", kind, term.low, term.high)
        choose(case, term, best, places, indices)
        if case.chance(0.2):
            case.line(assignment(case.output(extents).at(*indices), term))


def place_in_each(case: Case) -> None:
    """A search for each iteration: along its row, down its column, or among shared centres."""
    rng = case.rng
    many = 2 * case.device.threads
    n, m = (case.length(1, most) for most in rng.choice([(many, 12), (200, 200), (4, 5000)]))
    kind, style = rng.choice(SIGNED), rng.choice(["row", "column", "centres", "subscript"])
    with nest(case, [span(n)]) as outer:
        i = outer.indices[0]
        case.line(f"{kind} best = {rng.randint(-9, 9)};")
        case.line("int at = 0;")
        with loop(case, span(m)) as j:
            if style == "subscript":
                rows = case.array([n, m], kind)
                operator = rng.choice(["<", "<=", ">", ">="])
                case.line(f"if ({rows.at(i, j)} {operator} {rows.at(i, 'at')}) at = {j};")
            elif style == "centres":
                width = case.length(1, 6)
                points, centres = case.array([n, width], INT), case.array([m, width], INT)
                case.line(f"{kind} term = 0;")
                with loop(case, span(width)) as k:
                    case.line(f"term += {points.at(i, k)} < {centres.at(j, k)};")
                choose(case, Value("term", kind, 0, 6), "best", ["at"], [j])
            elif style == "row":
                choose(case, case.array([n, m], kind).at(i, j), "best", ["at"], [j])
            else:
                choose(case, case.array([m, n], kind).at(j, i), "best", ["at"], [j])
        case.line(f"{case.output([n], LONG).at(i)} = (long)at * 100 + (long)best;")


def inner_histogram(case: Case) -> None:
    """Atomics in the loop that an iteration's team shares out."""
    rng = case.rng
    scale = case.device.multiprocessors // 4
    n, m = (case.length(1, most) for most in rng.choice([(3000 * scale, 20), (90 * scale, 600)]))
    bins = case.length(1, rng.choice([4, 60, 60, 6000]))
    counts = case.output([bins], rng.choice(WIDE))
    with nest(case, [span(n)]) as outer:
        i = outer.indices[0]
        if case.chance(0.3):
            atomic_update(case, case.output([bins], rng.choice(WIDE)).at(f"{i} % {bins}"), i)
        with inner_loop(case, outer, span(m)) as j:
            sample = case.array([n, m]).at(i, j) if case.chance(0.5) else case.array([m]).at(j)
            case.line(f"int bin = {bin_of(case, [sample, i, j], bins)};")
            atomic_update(case, counts.at("bin"), sample)


def periodic_stores(case: Case) -> None:
    """Stores that wrap around, sometimes onto each other."""
    rng = case.rng
    n, m = case.length(2, 50), case.length(2, 90)
    source, target = case.array([n, m]), case.output([n, m])

    def wrapped(index: Value, extent: Value) -> str:
        at = f"(int){index}"
        return rng.choice(
            [f"({at} + 1) % {extent}", f"({at} + {extent} - 1) % {extent}"] * 2
            + [f"(({at} - 3) % {extent} + {extent}) % {extent}", at]
            + [f"2 * {at} % {extent}", f"({at} + 1) % ({extent} - 1)"]
        )

    with nest(case, [span(n), span(m)], is_independent=False) as outer:
        i, j = outer.indices
        place = target.at(wrapped(i, n), wrapped(j, m))
        case.line(assignment(place, blend(rng, [source.at(i, j), i, j, rng.choice([place, i])])))


def butterflies(case: Case) -> None:
    """Blocks whose length is known only at run time. Some reach into the next."""
    rng = case.rng
    n, length = case.length(1, 3000), case.length(2, rng.choice([4, 40, 600]))
    data = case.array([case.size(n.high + 2 * length.high + 4)], written=True, most=99)
    half = case.name("half")
    case.line(f"int {half} = {rng.choice([f'{length} / 2'] * 3 + [f'{length} / 2 + 1'])};")
    step = rng.choice([f"{length}", f"{length}", f"2 * {half}", f"2 * {half} - 1"])
    with (
        case.region("kernels"),
        case.block(f"for (int i = 0; i < {n}; i += {step})"),
        case.block(f"for (int j = 0; j < {half}; j++)"),
    ):
        near, far = data.at("i + j"), data.at(f"i + j + {half}")
        case.line(f"{data.type} old = {near};")
        case.line(assignment(near, blend(rng, [near, far])))
        case.line(f"{far} = old;")
