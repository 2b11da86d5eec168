"""What a solver is made of: straight-line updates along lines, and time steps of many regions."""

from contextlib import ExitStack
from math import prod

from arrays import Array, Index
from case import Case
from dense import shifted
from loops import loop, nest, reduction, span
from values import (
    ANY,
    INT,
    INTEGERS,
    NARROW,
    SIGNED,
    Value,
    assignment,
    blend,
    condition,
    constant,
    expression,
    fit,
    signed,
    whole,
)

# An assignment leaves at most 99, and too few additions of at most 9 follow it to get here.
MOST = 9999


class Line:
    """Writes statements over the elements that one iteration owns."""

    def __init__(self, case: Case, arrays: list[Array], order: list[int], index: Value) -> None:
        self.case, self.arrays, self.order, self.index = case, arrays, order, index
        self.plane_count = arrays[0].extents[order.index(0)].high
        self.planes: list[Index] = list(range(self.plane_count))
        self.places: list[Index] = [0]
        self.scalars: list[Value] = []
        self.pointers: list[tuple[str, Array]] = []

    def element_of(self, array: Array, place: Index | None = None) -> Value:
        pick = self.case.rng.choice
        indices = [pick(self.planes), place or pick(self.places), self.index]
        return array.at(*(indices[axis] for axis in self.order))

    def written(self) -> Array:
        return self.case.rng.choice([array for array in self.arrays if array.is_written])

    def target(self) -> Value:
        if self.pointers and self.case.chance(0.3):
            name, array = self.case.rng.choice(self.pointers)
            return Value(f"(*{name})", array.type, array.low, array.high)
        return self.element_of(self.written())

    def value(self) -> Value:
        rng = self.case.rng
        terms = [self.element_of(rng.choice(self.arrays)), self.target()]
        terms += rng.sample(self.scalars, min(len(self.scalars), 1))
        return blend(rng, terms) if self.case.chance(0.7) else expression(rng, terms)

    def update(self) -> str:
        target, value, roll = self.target(), self.value(), self.case.rng.random()
        if roll < 0.5 or target.type == NARROW[1]:
            return f"{target} = {fit(value, max(target.low, -99), 99)};"
        if roll < 0.6:
            return self.case.rng.choice([f"{target}++;", f"++{target};"])
        if target.low == 0:
            return f"{target} += {whole(fit(value, 0, 9))};"
        return f"{target} {self.case.rng.choice('+-')}= {signed(fit(value, -9, 9))};"

    def temporary(self) -> str:
        value, kind = signed(self.value()), self.case.rng.choice(SIGNED)
        self.scalars.append(Value(self.case.name("t"), kind, value.low, value.high))
        return f"{kind} {self.scalars[-1]} = {value};"

    def pointer(self) -> str:
        if self.pointers and self.case.chance(0.5):
            name, array = self.case.rng.choice(self.pointers)
            return f"{name} = &{self.element_of(array)};"
        name, array = self.case.name("p"), self.written()
        self.pointers.append((name, array))
        return f"{array.type} *{name} = &{self.element_of(array)};"

    def plane_variable(self) -> str:
        """Declares or changes one. Few of its values are known only at run time."""
        rng, last = self.case.rng, self.plane_count - 1
        names = [plane for plane in self.planes if isinstance(plane, str)]
        values: list[Index] = [rng.randint(0, last), f"{last} - {rng.choice(self.planes)}"] * 4
        values.append(fit(self.value(), 0, last))
        if names and self.case.chance(0.7):
            return f"{rng.choice(names)} = {rng.choice(values)};"
        self.planes += [self.case.name("m")] * 2
        return f"{rng.choice(INTEGERS + NARROW)} {self.planes[-1]} = {rng.choice(values)};"

    def guarded_read(self) -> str:
        """Where the test fails, the element is far outside its array."""
        test = f"{self.index} == 0"
        array = self.case.rng.choice(self.arrays)
        value = signed(self.element_of(array, f"(long){self.index} * 100000"))
        self.scalars.append(Value(self.case.name("t"), value.type, value.low, value.high))
        return f"{value.type} {self.scalars[-1]} = {test} ? {value} : 0;"

    def branch(self) -> str:
        return f"if ({condition(self.case.rng, [self.value()])}) {self.update()}"

    def write(self) -> None:
        kinds = [self.update] * 12 + [self.temporary] * 2
        kinds += [self.pointer, self.plane_variable] * 2 * self.case.chance(0.4)
        kinds += [self.guarded_read, self.branch] * self.case.chance(0.3)
        if self.case.chance(0.1):
            self.planes.append(self.case.size(self.case.rng.randrange(self.plane_count)))
        for _ in range(self.case.rng.randint(6, 20)):
            self.case.line(self.case.rng.choice(kinds)())


def line_arrays(case: Case, extents: list[Value], is_aliased: bool) -> list[Array]:
    """Views are whole rows apart, so an iteration owns the same column of each."""
    rng = case.rng
    kind = rng.choice([None, rng.choice(SIGNED), rng.choice(ANY)])
    if is_aliased:
        count, row = prod(extent.high for extent in extents), extents[-1].high
        buffer = case.array([constant(2 * count)], kind, written=True, most=MOST, plain=True)
        shifts = [0, rng.choice([0, row, 2 * row, count])]
        arrays = [case.alias(buffer, extents, shift) for shift in shifts]
    else:
        arrays = [
            case.array(extents, kind, written=True, most=MOST) for _ in range(rng.randint(1, 3))
        ]
    return arrays + [case.array(extents, kind) for _ in range(rng.randint(0, 2))]


def line_solver(case: Case) -> None:
    rng = case.rng
    case.has_plain_layouts = case.chance(0.85)
    is_aliased, has_line_loop = case.chance(0.25), case.chance(0.6)
    order = rng.choice([[0, 1, 2], [1, 0, 2]] + [[2, 1, 0], [1, 2, 0]] * (not is_aliased))
    length, lines = case.length(3, 9), case.length(1, 150)
    extents = [constant(rng.randint(3, 8)), length, lines]
    arrays = line_arrays(case, [extents[axis] for axis in order], is_aliased)
    total = reduction(case) if case.chance(0.2) else None
    with nest(case, [span(lines)], total.clause if total else "") as outer:
        line = Line(case, arrays, order, outer.indices[0])
        with ExitStack() as stack:
            if has_line_loop:
                k = stack.enter_context(loop(case, span(length, 1, 1)))
                line.places = [shifted(k, step) for step in rng.sample([-1, 0, 1], 2)]
            if case.chance(0.15):
                case.line(f"if ({condition(rng, [line.value()])}) continue;")
            line.write()
            if total:
                case.line(total.update(case, line.value()))


def step_region(case: Case, grids: list[Array], scalars: list[Value]) -> None:
    """One grid from another. A sum or a small table may come back to the host."""
    rng, n = case.rng, grids[0].extents[0]
    source, target = rng.sample(grids, 2)
    total = reduction(case) if case.chance(0.25) else None
    table = case.name("table") if case.chance(0.25) else ""
    if table:
        case.line(f"int {table}[{n.high}];")
        case.line(f"for (int k = 0; k < {n}; k++) {table}[k] = {fit(scalars[0], -9, 9)} + k % 5;")
    with nest(case, [span(n)], total.clause if total else "") as outer:
        i = outer.indices[0]
        place: Index = f"{n} - 1 - {i}" if case.chance(0.5) else i
        terms = [source.at(place), target.at(i), rng.choice(scalars)]
        terms += [Value(f"{table}[{i}]", INT, -99, 99)] * bool(table)
        case.line(assignment(target.at(i), blend(rng, terms)))
        if table and case.chance(0.6):
            case.line(assignment(terms[-1], target.at(i)))
        if total:
            case.line(total.update(case, target.at(i)))
    returned = [Value(f"{table}[{n} / 2]", INT, -99, 99)] * bool(table)
    returned += [total.value] if total else []
    if returned:
        case.line(assignment(scalars[0], blend(rng, [scalars[0], *returned])))


def host_work(case: Case, grids: list[Array], scalars: list[Value]) -> None:
    rng, roll = case.rng, case.rng.random()
    grid, scalar = rng.choice(grids), rng.choice(scalars[:-1])
    element = grid.at(rng.randrange(grid.extents[0].high))
    is_resident = case.transfer != "construct"
    if roll < 0.45:
        if is_resident:
            case.pragma(f"update self({grid.section()})")
        case.line(assignment(scalar, blend(rng, [scalar, element])))
        if case.chance(0.6):
            case.line(assignment(element, expression(rng, scalars)))
            if is_resident:
                case.pragma(f"update device({grid.section()})")
    elif roll < 0.85:
        case.line(assignment(scalar, expression(rng, scalars)))
    elif roll < 0.93:
        case.line(f"if ({condition(rng, scalars)}) {rng.choice(['break', 'continue'])};")
    else:
        case.line(f'digest("{scalar}", 0, 1, {scalar});')


def time_steps(case: Case) -> None:
    """A host loop of synchronous regions, with host code between them that needs their results."""
    rng = case.rng
    case.transfer = rng.choice(["data", "data", "enter", "update", "construct"])
    n = case.length(1, rng.choice([70, 2000]))
    grids = [case.array([n], written=True, most=99) for _ in range(rng.randint(2, 3))]
    kinds = rng.choices(SIGNED, k=2)
    scalars = [Value(case.result(kind, rng.randint(1, 5)), kind, -99, 99) for kind in kinds]
    with loop(case, span(case.length(1, 5))) as step:
        scalars.append(step)
        for _ in range(rng.randint(2, 4)):
            with ExitStack() as stack:
                if case.chance(0.15):
                    stack.enter_context(case.block(f"if ({condition(rng, scalars)})"))
                step_region(case, grids, scalars)
            while case.chance(0.4):
                host_work(case, grids, scalars)
