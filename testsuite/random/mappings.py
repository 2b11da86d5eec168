"""Shapes that write their own data directives: lengths, pieces and several queues."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from arrays import Array
from case import Case
from loops import Span, loop, nest, reduction, span
from values import INT, SIGNED, Value, assignment, blend, constant


def vector(case: Case, n: Value) -> Array:
    return case.array([n], case.rng.choice(SIGNED), written=True, most=99, plain=True)


def mix(case: Case, target: Array, sources: Sequence[Array], indices: Span, clauses: str) -> None:
    """A region that updates each element from those of the same index."""
    directive = case.rng.choice(["parallel loop", "parallel loop", "kernels loop independent"])
    with case.region(directive, clauses), loop(case, indices) as i:
        terms = [array.at(i) for array in (target, *sources)]
        case.line(assignment(target.at(i), blend(case.rng, [*terms, i])))


def lengths(case: Case) -> None:
    """`a[n]` in a clause, where it is a length and where it is one element."""
    rng = case.rng
    case.transfer = "own"
    n = case.length(2, 2000)
    source, target, work = vector(case, n), vector(case, n), case.name("work")
    kind, place = source.type, case.size(rng.randrange(n.high))
    is_heap = case.chance(0.6)
    case.line(
        f"{kind} *{work} = malloc({n} * sizeof *{work});" if is_heap else f"{kind} {work}[{n}];"
    )
    source_item, target_item = (
        rng.choice([f"{x.name}[{n}]", f"{x.name}[{n}]", x.section()]) for x in (source, target)
    )
    case.pragma(f"data create({work}[{n}]) copyin({source_item}) copy({target_item})")
    with case.block():
        with nest(case, [span(n)]) as outer:
            case.line(f"{work}[{outer.indices[0]}] = {source.at(outer.indices[0])};")
        with nest(case, [span(n)]) as outer:
            i = outer.indices[0]
            mirrored = Value(f"{work}[{n} - 1 - {i}]", kind, -9, 9)
            case.line(assignment(target.at(i), blend(rng, [mirrored, target.at(i)])))
        if case.chance(0.5):
            case.pragma(f"update self({target.at(place)})")
            case.line(f"{target.at(place)} = {target.at(place)} > 0 ? 5 : 6;")
            case.pragma(f"update device({target.at(place)})")
    if case.chance(0.5):
        with case.region("serial", f"copy({source.at(place)})"):
            case.line(f"{source.at(place)} += 3;")
    if is_heap:
        case.line(f"free({work});")


def pieces(case: Case) -> None:
    """An array that is present as separate sections, which touch or leave gaps for the host."""
    rng = case.rng
    case.transfer = "own"
    n = case.length(12, rng.choice([60, 3000]))
    whole, other = vector(case, n), vector(case, n)
    cuts = [0, *sorted(rng.sample(range(2, n.high - 1, 2), rng.randint(1, 3))), n.high]
    gap = int(case.chance(0.3))
    ranges = [(first, end - gap) for first, end in pairwise(cuts)]
    sections = [f"{whole.name}[{case.size(a)}:{case.size(b - a)}]" for a, b in ranges]
    is_structured, queue = case.chance(0.4), rng.choice(["", "", "async(1)"])
    order = rng.sample(sections, len(sections))
    for section in [other.section(), *order]:
        case.pragma(f"data copy({section})" if is_structured else f"enter data copyin({section})")
    with case.block():
        for _ in range(rng.randint(1, 4)):
            (first, end), section = rng.choice(list(zip(ranges, sections)))
            roll, arrays = rng.random(), rng.sample([whole, other], 2)
            if roll < 0.3 or gap:
                clause = rng.choice(["", f"present({section})", "default(present)"])
                indices = Span(case.size(first), case.size(end))
                mix(case, arrays[0], arrays[1:], indices, f"{clause} {queue}")
            elif roll < 0.7:
                indices = span(n, rng.choice([0, 0, 1, cuts[1]]), rng.choice([0, 0, 1]))
                mix(case, arrays[0], arrays[1:], indices, queue)
            else:
                with case.region("parallel loop", queue), loop(case, span(n)) as i:
                    place = rng.choice([f"{n} - 1 - {i}", f"({i} + {cuts[1]}) % {n}"])
                    target = arrays[0].at(place)
                    case.line(assignment(target, blend(rng, [target, arrays[1].at(i)])))
            if gap:
                case.line(f"{whole.at(end)} += 1;")
            if case.chance(0.4):
                case.pragma(f"update self({section})", queue)
                case.pragma("wait")
                case.line(f"{whole.at(first)} = {whole.at(end - 1)} > 0 ? 3 : 4;")
                case.pragma(f"update device({section})", queue)
        case.pragma("wait")
    for section in [*rng.sample(sections, len(sections)), other.section()] * (not is_structured):
        case.pragma(f"exit data copyout({section})")


@dataclass
class Users:
    """The queues whose work on an array may not have finished."""

    writers: set[int] = field(default_factory=set)
    readers: set[int] = field(default_factory=set)


class Queues:
    """Orders work on several queues with no more waits than it needs."""

    def __init__(self, case: Case, arrays: Sequence[Array]) -> None:
        self.case = case
        self.numbers = case.rng.sample([0, 1, 2, 3, 7, 100], case.rng.randint(2, 4))
        self.users = {array.name: Users() for array in arrays}

    def wait_on_host(self, queues: set[int]) -> None:
        if queues:
            self.case.pragma(f"wait({', '.join(map(str, sorted(queues)))})")
        for users in self.users.values():
            users.writers -= queues
            users.readers -= queues

    def clauses(self, written: Array, read: Sequence[Array] = ()) -> str:
        """For the next directive, which may need a `wait` directive before it."""
        queue, target = self.case.rng.choice(self.numbers), self.users[written.name]
        needed = target.writers.union(target.readers, *(self.users[x.name].writers for x in read))
        needed.discard(queue)
        wait = f"wait({', '.join(map(str, sorted(needed)))})" if needed else ""
        if wait and self.case.chance(0.2):
            self.wait_on_host(needed)
            wait = ""
        elif wait and self.case.chance(0.4):
            self.case.pragma(wait, f"async({queue})")
            wait = ""
        target.writers, target.readers = {queue}, set()
        for array in read:
            self.users[array.name].readers.add(queue)
        return f"async({queue}) {wait}"


def task_graph(case: Case) -> None:
    rng = case.rng
    case.transfer = "own"
    n = case.length(1, rng.choice([70, 3000]))
    arrays = [vector(case, n) for _ in range(rng.randint(3, 5))]
    queues = Queues(case, arrays)
    for array in arrays:
        case.pragma(f"enter data copyin({array.section()})", queues.clauses(array))
    for _ in range(rng.randint(3, 6)):
        target, *sources = rng.sample(arrays, rng.randint(1, 3))
        mix(case, target, sources, span(n), queues.clauses(target, sources))
        array, roll = rng.choice(arrays), rng.random()
        if roll < 0.2:
            case.pragma(f"update self({array.section()})", queues.clauses(array))
            queues.wait_on_host(set(queues.users[array.name].writers))
            case.line(f"{array.at(0)} = {array.at(f'{n} - 1')} > 0 ? 3 : 4;")
            case.pragma(f"update device({array.section()})", queues.clauses(array))
        elif roll < 0.35:
            case.pragma(f"exit data copyout({array.section()})", queues.clauses(array))
            case.pragma(f"enter data copyin({array.section()})", queues.clauses(array))
        elif roll < 0.55:
            total = reduction(case)
            with (
                case.region("parallel loop", total.clause, queues.clauses(array)),
                loop(case, span(n)) as i,
            ):
                case.line(total.update(case, array.at(i)))
    for array in arrays:
        case.pragma(f"exit data copyout({array.section()})", queues.clauses(array))
    case.pragma("wait")


def pipeline(case: Case) -> None:
    """Chunks go through a shared scratch array, each on a queue of its own."""
    rng = case.rng
    case.transfer = "own"
    chunks, width = case.length(2, 6), case.length(1, 500)
    n = constant(chunks.high * width.high)
    source, target = vector(case, n), vector(case, n)
    scratch = case.array([n], source.type, plain=True)
    case.line(f"{scratch.type} *work = ({scratch.type} *){scratch.name};")
    style = rng.choice(["update", "clauses", "implicit", "enter"])
    whole = f", {source.section()}, {target.section()}" if style == "update" else ""
    case.pragma(f"data create(work[0:{n}]{whole})")
    with case.block(f"for (int c = 0; c < {chunks}; c++)"):
        case.line(f"int first = c * {width}, end = first + {width};")
        queue = f"async({rng.choice(['c', 'c % 2 + 1', 'c % 3'])})"
        into, out = (f"{array.name}[first:{width}]" for array in (source, target))
        indices = Span(Value("first", INT, 0, n.high), Value("end", INT, 0, n.high))
        if style in ("update", "enter"):
            verb = "update device" if style == "update" else "enter data copyin"
            case.pragma(f"{verb}({into}, {out})", queue)
        clause = f"copyin({into})" * (style == "clauses")
        with case.region("parallel loop", clause, queue), loop(case, indices) as i:
            case.line(f"work[{i}] = {source.at(i)};")
        clause = f"copy({out})" * (style == "clauses")
        with case.region("parallel loop", clause, queue), loop(case, indices) as i:
            mirrored = Value(f"work[first + end - 1 - {i}]", scratch.type, -9, 9)
            case.line(assignment(target.at(i), blend(rng, [mirrored, target.at(i)])))
        if style == "update":
            case.pragma(f"update self({out})", queue)
        elif style == "enter":
            case.pragma(f"exit data delete({into}) copyout({out})", queue)
    if case.chance(0.5):
        # Takes memory from the pool while the queues may still use the scratch array.
        spare = vector(case, n)
        mix(case, spare, [], span(n), f"copy({spare.section()})")
    case.pragma("wait")
