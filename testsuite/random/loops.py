"""The many spellings of a loop, of a tight nest with its directives, and of a reduction."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from case import Case
from values import (
    DOUBLE,
    INT,
    INTEGERS,
    LARGEST,
    LONG,
    SHORT,
    SIGNED,
    SIZE,
    UNSIGNED,
    WIDE,
    Type,
    Value,
    constant,
    fit,
    signed,
    whole,
)

LEVELS = ["gang", "worker", "vector"]


@dataclass(frozen=True)
class Span:
    """The indices from `first` up to, but without, `end`. Neither is negative."""

    first: Value
    end: Value
    step: int = 1


def span(extent: Value, before: int = 0, after: int = 0) -> Span:
    end = Value(f"{extent} - {after}", extent.type, extent.low - after, extent.high - after)
    return Span(constant(before), end if after else extent)


def header(case: Case, index: str, kind: Type, indices: Span) -> str:
    """What follows the index's name in the first clause of a `for`."""
    first, end, step, pick = indices.first, indices.end, indices.step, case.rng.choice
    up = pick(
        [f"{index} += {step}", f"{index} = {index} + {step}"]
        + [f"{index}++", f"++{index}"] * 3 * (step == 1)
    )
    tests = [f"{index} < {end}"] * 6 + [f"{end} > {index}"]
    if step == 1 and first.high <= end.low:
        tests.append(f"{index} != {end}")
    if first.text.isdigit():
        tests.append(f"{index} + 2 <= {end} + 1")
    if kind.low < 0:
        tests.append(f"{index} <= {end} - 1")
    if kind.low < 0 and case.chance(0.12):
        down = f"{index}--" if step == 1 else f"{index} -= {step}"
        return f"{end} - 1; {pick([f'{index} >= {first}', f'{index} > {first} - 1'])}; {down}"
    return f"{first}; {pick(tests)}; {up}"


@contextmanager
def loop(case: Case, indices: Span, has_directive: bool = False) -> Iterator[Value]:
    """A loop over the span, in either direction. A directive makes an outside index private."""
    index = case.name("i")
    kind = case.rng.choice(
        [INT] * 10 + [LONG, LONG, UNSIGNED, SIZE] + [SHORT] * (indices.end.high < 30000)
    )
    start = f"{kind} {index}"
    if has_directive and case.chance(0.2):
        case.locals.append(f"{start};")
        start = index
    with case.block(f"for ({start} = {header(case, index, kind, indices)})"):
        yield Value(index, kind, indices.first.low, max(indices.first.low, indices.end.high - 1))


@contextmanager
def tight_loops(
    case: Case, spans: Sequence[Span], directives: Sequence[str | None]
) -> Iterator[list[Value]]:
    """Each loop has the `loop` clauses given, or no directive for None."""
    with ExitStack() as stack:
        indices = []
        for indices_of_loop, clauses in zip(spans, directives):
            if clauses is not None:
                case.pragma("loop", clauses)
            indices.append(stack.enter_context(loop(case, indices_of_loop, clauses is not None)))
        yield indices


def launch_shape(case: Case) -> str:
    choices = {
        "num_gangs": [1, 2, 3, 7, 40],
        "num_workers": [1, 2, 3, 4, 8],
        "vector_length": [1, 8, 32, 48, 64, 96, 128, 256],
    }
    if case.chance(0.65):
        return ""
    return " ".join(
        f"{clause}({case.size(case.rng.choice(numbers))})"
        for clause, numbers in choices.items()
        if case.chance(0.5)
    )


@dataclass(frozen=True)
class Nest:
    indices: list[Value]
    inner_levels: list[str]  # What a loop inside may say; "" is a bare `loop`.


def nest_directives(case: Case, depth: int) -> tuple[list[str | None], list[str]]:
    """Clauses for each of `depth` independent loops, and the levels that they leave free."""
    rest: list[str | None] = [None] * (depth - 1)
    collapse = f"collapse({depth})" if depth > 1 else ""
    sizes = case.rng.choices(["*", "4", "7", "16", "32"][: 7 - depth], k=depth)
    tile = f"tile({', '.join(sizes)})"
    explicit_by_depth: dict[int, Sequence[str | None]] = {
        1: ["gang worker"],
        2: ["gang", "vector"],
        3: LEVELS,
        4: ["gang collapse(2)", None, "worker", "vector"],
    }
    spellings: list[tuple[list[str | None], list[str]]] = [
        ([collapse, *rest], ["", "vector"]),
        ([collapse, *rest], [""]),
        (["", *rest], []),
        ([""] * depth, [""]),
        ([f"gang vector {collapse}", *rest], []),
        ([f"gang {collapse}", *rest], ["", "vector", "worker", "worker vector"]),
        ([*explicit_by_depth[depth]], ["vector"] * (depth == 1)),
        ([tile, *rest], []),
    ]
    return case.rng.choice(spellings)


@contextmanager
def nest(
    case: Case, spans: Sequence[Span], clauses: str = "", is_independent: bool = True
) -> Iterator[Nest]:
    """A region that is one tight nest. `clauses` go on each of its loop directives."""
    if not is_independent or case.chance(0.15):
        # The translator must find out for itself what can run in parallel.
        with case.region("kernels"), tight_loops(case, spans, [None] * len(spans)) as indices:
            yield Nest(indices, [])
        return
    directives, levels = nest_directives(case, len(spans))
    construct = case.rng.choice(["parallel"] * 5 + ["kernels"])
    extra = f"{'independent' if construct == 'kernels' else ''} {clauses}"
    directives = [x if x is None else " ".join(f"{x} {extra}".split()) for x in directives]
    with (
        case.region(f"{construct} loop", directives[0] or "", launch_shape(case)),
        tight_loops(case, spans, [None, *directives[1:]]) as indices,
    ):
        yield Nest(indices, levels)


@dataclass(frozen=True)
class Reduction:
    name: str
    operator: str
    type: Type
    initial: int
    largest_term: int  # Of a sum.

    @property
    def clause(self) -> str:
        return f"reduction({self.operator}:{self.name})"

    @property
    def value(self) -> Value:
        most = self.type.high if self.operator == "+" else 255
        return Value(self.name, self.type, max(self.type.low, -most - 1), most)

    def update(self, case: Case, term: Value) -> str:
        name, operator, pick = self.name, self.operator, case.rng.choice
        if operator in ("max", "min"):
            term, test = (
                signed(fit(term, max(self.type.low, -255), 255)),
                ">" if operator == "max" else "<",
            )
            return pick(
                [
                    f"if ({term} {test} {name}) {name} = {term};",
                    f"{name} = {name} {test} {term} ? {name} : {term};",
                ]
                + [f"{name} = f{operator}({name}, {term});"] * 2 * (self.type == DOUBLE)
            )
        if operator in ("&&", "||"):
            return f"{name} = {name} {operator} {term} {'!=' if operator == '&&' else '=='} 7;"
        most = self.largest_term
        operand = {
            "+": fit(term, max(self.type.low, -most), most),
            "*": f"({whole(term)} % 3 ? 1 : -1)",
            "&": f"({whole(term)} | 90)",
        }.get(operator, whole(fit(term, 0, 255)))
        if operator == "+" and self.type.low < 0:
            operand = signed(fit(term, -most, most))
        return pick(
            [f"{name} {operator}= {operand};"] * 2 + [f"{name} = {name} {operator} {operand};"]
        )


def reduction(case: Case, name: str | None = None, terms: int = 400_000) -> Reduction:
    """A random reduction. Without a name its variable is a new result of the case."""
    operator = case.rng.choice(["+"] * 6 + ["max", "max", "min", "*", "&", "|", "^", "&&", "||"])
    kinds = (
        INTEGERS if operator in ("&", "|", "^", "&&", "||") else SIGNED if operator == "*" else WIDE
    )
    kind = case.rng.choice(kinds)
    initial = {"&": 255, "&&": 1, "||": 0, "min": 50}.get(operator, case.rng.randint(1, 5))
    largest_term = max(1, min(9, LARGEST // terms))
    return Reduction(name or case.result(kind, initial), operator, kind, initial, largest_term)


@contextmanager
def inner_loop(case: Case, outer: Nest, indices: Span, clauses: str = "") -> Iterator[Value]:
    """A loop in the body of a nest, which is independent given its `clauses`."""
    level = case.rng.choice([*outer.inner_levels, *outer.inner_levels, None, None, "seq"])
    directive = level if level is None else f"{level} {clauses}".strip()
    with tight_loops(case, [indices], [directive]) as (index,):
        yield index
