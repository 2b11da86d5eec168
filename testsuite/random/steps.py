"""Whole time steps: small regions, in helper functions or in place, with host code between them."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from case import Case
from values import (
    ANY,
    DOUBLE,
    FLOAT,
    INT,
    LARGEST,
    LONG,
    Type,
    Value,
    assignment,
    blend,
    condition,
    expression,
    fit,
)

MOST = 99  # Of any element, and any scalar that lasts.


def small(text: str, kind: Type) -> Value:
    return Value(text, kind, max(kind.low, -MOST), MOST)


@dataclass
class Scope:
    """The names that a function has. Its vectors are different arrays of rows times columns."""

    rows: str
    columns: str
    vectors: list[str]
    scalars: list[Value]  # It may assign these,
    constants: list[Value] = field(default_factory=list)  # and only read these.
    counters: list[Value] = field(default_factory=list)  # These depend on no reduction.
    twins: list[str] = field(default_factory=list)  # Each may be any of the vectors.
    may_swap: bool = False

    @property
    def values(self) -> list[Value]:
        return self.counters + self.constants + self.scalars

    def section(self, vector: str) -> str:
        return f"{vector}[0:{self.rows} * {self.columns}]"


@dataclass(frozen=True)
class Helper:
    name: str
    vector_count: int
    allows_aliases: bool
    result: Value | None
    returns_by_pointer: bool
    size_record: str  # The struct in which it takes the sizes, if any.


class Steps:
    def __init__(self, case: Case, count: int) -> None:
        self.case, self.rng, self.count = case, case.rng, count
        self.element = self.rng.choice([DOUBLE, DOUBLE, DOUBLE, FLOAT, FLOAT, INT])
        self.clause = self.rng.choice(["present", "present", "copy", ""])
        queues = ["async", "async(2)"]
        self.queue = self.rng.choice(queues) * (self.clause != "copy" and case.chance(0.3))
        self.two_dimensions = self.rng.choice([0, 0, 0.7, 1])
        self.helpers: list[Helper] = []
        self.has_regions_in_place = True

    def scalar_type(self) -> Type:
        return self.rng.choice([DOUBLE] * 12 + [FLOAT] * 6 + [INT, self.rng.choice(ANY)])

    def loops(
        self, stack: ExitStack, scope: Scope, margin: int, directive: str, skipped: str
    ) -> list[str]:
        """Opens a nest. Gives its point, and then those that `margin` keeps within the vectors."""
        rows, columns, block = scope.rows, scope.columns, self.case.block
        is_flat, is_thin = not self.case.chance(self.two_dimensions), self.case.chance(0.12)
        collapses = not is_flat and self.case.chance(0.6)
        if directive:
            self.case.pragma(directive, "collapse(2)" * collapses)
        end = f"{rows} * {columns}" if is_flat else rows
        first, end = str(margin), f"{end} - {margin}" if margin else end
        if is_thin and not margin:
            first, end = self.rng.choice([("0", "1"), (f"{end} - 1", end), ("0", f"{end} / 2")])
        stack.enter_context(block(f"for (int i = {first}{skipped}; i < {end}; i++)"))
        if is_flat:
            return ["i"] + ["i - 1", "i + 1", f"{rows} * {columns} - 1 - i"] * margin
        stack.enter_context(block(f"for (int j = {margin}; j < {columns} - {margin}; j++)"))
        steps = [f" {sign} {step}" for sign in "+-" for step in ("1", columns)] * margin
        return [f"i * {columns} + j{step}" for step in ["", *steps]]

    def region(self, scope: Scope, vectors: Sequence[str], is_stencil: bool) -> Value | None:
        """Writes the first vector, or reduces, or both. Only a stencil reads other points."""
        case, rng = self.case, self.rng
        reduces = case.chance(0.4 if self.queue else 0.6)
        passes = 3 if reduces and case.chance(0.15) else 1
        writes = not reduces or case.chance(0.35)
        operator, total = rng.choice(["+", "+", "+", "max", "min"]), None
        # A struct's copy on the device has the scalars that it started with.
        scalars = [value for value in scope.values if value.text.isidentifier()]
        construct = rng.choice(["parallel loop"] * 4 + ["kernels", "kernels loop independent"])
        first_statement = ""
        if reduces:
            most = MOST * (passes * self.count + 1 if operator == "+" else 1)
            kind = rng.choice([DOUBLE, DOUBLE, FLOAT if most <= LARGEST else DOUBLE, LONG])
            total = Value(case.name("total"), kind, -most, most)
            start = fit(rng.choice(scalars), -MOST, MOST) if scalars and case.chance(0.25) else 0
            if construct == "kernels" and passes == 1 and case.chance(0.5):
                first_statement, start = f"{total} = {start};", 7
            case.line(f"{kind} {total} = {start};")
        clauses = f"{self.clause}({', '.join(map(scope.section, vectors))})" * bool(self.clause)
        is_awaited = bool(self.queue) and reduces and case.chance(0.6)
        if self.queue:
            clauses += " wait" if reduces and not is_awaited else f" {self.queue}"
        reduction = f"reduction({operator}:{total})" * reduces
        case.region_count += 1
        with ExitStack() as stack:
            if passes > 1:
                stack.enter_context(case.block(f"for (int pass = 0; pass < {passes}; pass++)"))
            if is_awaited:
                stack.callback(
                    case.pragma, rng.choice(["wait", self.queue.replace("async", "wait")])
                )
            directive = f"{construct} {clauses} {reduction * (construct != 'kernels')}".strip()
            if construct == "kernels":
                case.pragma(directive)
                directive = ""
            if first_statement:
                stack.enter_context(case.block())
                case.line(first_statement)
            points = self.loops(stack, scope, int(is_stencil), directive, " + pass" * (passes > 1))
            target = small(f"{vectors[0]}[{points[0]}]", self.element)
            terms = [
                small(f"{vector}[{point}]", self.element)
                for vector in vectors[1:]
                for point in rng.sample(points, rng.randint(1, len(points)))
            ]
            terms += [target] * (not terms or case.chance(0.6))
            terms += rng.sample(scalars[-3:], min(len(scalars), rng.choice([0, 1, 1, 2])))
            if writes:
                is_cleared = case.chance(0.08)
                case.line(f"{target} = 0;" if is_cleared else assignment(target, blend(rng, terms)))
            if total:
                term = fit(blend(rng, [target, *rng.sample(terms, 1)]), -MOST, MOST)
                if operator == "+":
                    case.line(f"{total} += {term};")
                else:
                    case.line(f"if ({term} {'<>'[operator == 'max']} {total}) {total} = {term};")
        return total

    def add_helper(self) -> None:
        """A function of one region, or of statements that call the earlier helpers."""
        case, rng = self.case, self.rng
        is_compound = len(self.helpers) > 1 and case.chance(0.5)
        is_stencil = case.chance(0.3)
        vectors = ["x", "y", "z"][: 3 if is_compound else rng.randint(1 + is_stencil, 3)]
        factor = small("factor", rng.choice([DOUBLE, DOUBLE, FLOAT]))
        record = f"struct {case.global_name('size')}" * case.chance(0.25)
        case.definitions += [f"{record} {{ int rows, columns; }};"] * bool(record)
        holder = "size." * bool(record)
        scope = Scope(f"{holder}rows", f"{holder}columns", vectors, [factor])
        name, start = case.global_name("helper"), len(case.definitions)
        by_pointer = case.chance(0.2)
        with case.function(""):
            if is_compound:
                self.statements(scope, rng.randint(2, 3))
                result: Value | None = blend(rng, scope.values[-2:])
            else:
                result = self.region(scope, vectors, is_stencil)
            if result and by_pointer:
                result = small(str(fit(result, -MOST, MOST)), DOUBLE)
            if result:
                case.line(f"*out = {result};" if by_pointer else f"return {result};")
        by_pointer &= bool(result)
        parameters = [f"{record} size" if record else "int rows, int columns"]
        parameters += [f"{factor.type} {factor}"]
        parameters += [f"{self.element} *{vector}" for vector in vectors]
        parameters += ["double *out"] * by_pointer
        returned = result.type if result and not by_pointer else "void"
        linkage = rng.choice(["static ", "static ", "static inline ", ""])
        case.definitions[start] = f"{linkage}{returned} {name}({', '.join(parameters)}) {{"
        allows_aliases = not is_compound and not is_stencil
        self.helpers.append(Helper(name, len(vectors), allows_aliases, result, by_pointer, record))

    def call(self, scope: Scope) -> Value | None:
        case, rng = self.case, self.rng
        helper = rng.choice(self.helpers)
        vectors = rng.sample(scope.vectors, helper.vector_count)
        sizes = rng.sample([scope.rows, scope.columns], 2) if case.chance(0.15) else None
        rows, columns = sizes or (scope.rows, scope.columns)
        if helper.allows_aliases and case.chance(0.3):
            vectors = rng.choices(scope.vectors + scope.twins * 3, k=helper.vector_count)
        elif case.chance(0.25):
            # Parts of the vectors, which overlap those of other calls.
            shifts = ["", f" + {rows} / 2", f" + {rows} / 2 * {columns}"]
            vectors = [vector + rng.choice(shifts) for vector in vectors]
            rows = f"({rows} + 1) / 2"
        factor = fit(expression(rng, scope.values, rng.choice([0, 0, 1])), -MOST, MOST)
        size = f"{rows}, {columns}"
        size = f"({helper.size_record}){{{size}}}" if helper.size_record else size
        text = f"{helper.name}({size}, {factor}, {', '.join(vectors)}"
        if not helper.result:
            case.line(f"{text});")
            return None
        result = replace(helper.result, text=case.name("got"))
        if helper.returns_by_pointer:
            case.line(f"double {result};")
            case.line(f"{text}, &{result});")
        elif case.chance(0.6):
            return replace(result, text=f"{text})")
        else:
            case.line(f"{'const ' * case.chance(0.3)}{result.type} {result} = {text});")
        return result

    def keep(self, scope: Scope, value: Value) -> None:
        """Puts a value, which may be a call, into an old scalar or a new one."""
        case = self.case
        if case.chance(0.6):
            case.line(assignment(self.rng.choice(scope.scalars), value))
            return
        kind = self.scalar_type()
        scope.constants.append(small(case.name("kept"), kind))
        case.line(f"{kind} {assignment(scope.constants[-1], value)}")

    def statements(self, scope: Scope, count: int, depth: int = 0) -> None:
        case, rng = self.case, self.rng
        for _ in range(count):
            roll = rng.random()
            inner = replace(scope, constants=list(scope.constants), counters=list(scope.counters))
            if roll > 0.9 and depth < 2:
                with case.block(f"if ({condition(rng, scope.values)})"):
                    case.line(assignment(rng.choice(scope.scalars), expression(rng, scope.values)))
            elif roll > 0.84 and scope.may_swap:
                one, other = rng.sample(scope.vectors, 2)
                swap = f"{self.element} *was = {one}; {one} = {other}; {other} = was;"
                case.line(f"do {{ {swap} }} while (0);")
            elif roll > 0.8 and scope.counters and not depth:
                case.line(f"if ({condition(rng, scope.counters)}) continue;")
            elif roll < 0.12 and depth < 2:
                tested = scope.counters if scope.counters and case.chance(0.85) else scope.values
                with case.block(f"if ({condition(rng, tested)})"):
                    self.statements(inner, rng.randint(1, 2), depth + 1)
                if case.chance(0.4):
                    with case.block("else"):
                        self.keep(replace(scope, constants=[]), expression(rng, scope.values))
            elif roll < 0.2 and depth < 1:
                inner.counters.append(Value(k := case.name("k"), INT, 0, 3))
                trips = rng.choice([f"({scope.rows} + 2) % 4", "2"])
                with case.block(f"for (int {k} = 0; {k} < {trips}; {k}++)"):
                    self.statements(inner, rng.randint(1, 2), depth + 1)
            else:
                if self.has_regions_in_place and case.chance(0.35):
                    vectors = rng.sample(scope.vectors, rng.randint(1, 3))
                    result = self.region(scope, vectors, len(vectors) > 1 and case.chance(0.4))
                else:
                    result = self.call(scope)
                if result:
                    self.keep(scope, result)
            if case.chance(0.35):
                self.keep(scope, expression(rng, scope.values))

    def interruption(self, scope: Scope, is_attached: bool) -> None:
        """Host code that ends a group, or changes what the next one finds."""
        case, rng = self.case, self.rng
        (one, other), scalar = rng.sample(scope.vectors, 2), rng.choice(scope.scalars)
        kind = rng.choice(["exit", "print", "read"] + ["swap", "swap", "remap"] * (not is_attached))
        if self.queue and kind in ("read", "remap"):
            case.pragma("wait")
        if kind == "exit":
            case.line(f"if ({condition(rng, scope.values)}) {rng.choice(['break', 'continue'])};")
        elif kind == "print":
            case.line(f'digest("{scalar}", 0, 1, {scalar});')
        elif kind == "read":
            element = small(f"{one}[{rng.randrange(self.count)}]", self.element)
            case.pragma(f"update self({scope.section(one)}) if_present")
            case.line(assignment(scalar, blend(rng, [scalar, element])))
            if case.chance(0.5):
                case.line(assignment(element, expression(rng, scope.values)))
                case.pragma(f"update device({scope.section(one)}) if_present")
        elif kind == "swap":
            with case.block():
                case.line(f"{self.element} *swapped = {one};")
                case.line(f"{one} = {other}, {other} = swapped;")
        else:
            # Each may get the other's place. Regions that copy can also do without.
            both = f"{scope.section(one)}, {scope.section(other)}"
            may_stay_out = self.clause == "copy" and not scope.twins
            with case.block(f"if ({scope.counters[0]} % {rng.randint(1, 3)} == 0)"):
                case.pragma(f"exit data copyout({both})")
                stays_out = f"if({scope.counters[0]} != 2)" * may_stay_out
                case.pragma(
                    f"enter data copyin({scope.section(other)}, {scope.section(one)})", stays_out
                )


def logged_steps(case: Case) -> None:
    """A loop that leaves a result in an element at each trip, and may read an earlier one."""
    rng = case.rng
    case.transfer = "own"
    rows, columns = case.length(1, 40), case.length(1, 9)
    steps = Steps(case, rows.high * columns.high)
    steps.queue = ""
    arrays = [
        case.array([rows, columns], steps.element, written=True, most=MOST, plain=True)
        for _ in range(3)
    ]
    scope = Scope(str(rows), str(columns), [array.name for array in arrays], [])
    steps.add_helper()
    case.locals.append("double past[8] = {1}, *older = past + 2, last = 0;")
    case.results += ["last", *(f"past[{k}]" for k in range(8))]
    everything = ", ".join(map(scope.section, scope.vectors))
    test = rng.choice([""] * 5 + [" && past[1] < 9", " && last < 9"])
    case.pragma(f"enter data copyin({everything})")
    with case.block(f"for (int step = 0; step < {case.length(5, 7)}{test}; step++)"):
        if case.chance(0.2):
            case.line(f"if (step == {rng.randint(1, 4)}) {rng.choice(['break', 'continue'])};")
        for _ in range(rng.randint(1, 3)):
            result = steps.call(scope) or steps.region(scope, rng.sample(scope.vectors, 2), False)
            places = ["past[step]", "past[step + 1]", "past[step / 2]", "last", "*older"]
            if result:
                terms = [result] + [small(rng.choice(places), DOUBLE)] * case.chance(0.15)
                case.line(assignment(small(rng.choice(places), DOUBLE), blend(rng, terms)))
        if case.chance(0.4):
            one, other = rng.sample(scope.vectors, 2)
            case.line(f"{steps.element} *was = {one}; {one} = {other}, {other} = was;")
    case.pragma(f"exit data copyout({everything})")


def whole_steps(case: Case) -> None:
    rng = case.rng
    case.transfer = "own"
    most_rows = rng.choice([6, 40, 150 * case.device.multiprocessors // 4])
    rows, columns = case.length(1, most_rows), case.length(1, rng.choice([9, 130]))
    steps = Steps(case, rows.high * columns.high)
    arrays = [
        case.array([rows, columns], steps.element, written=True, most=MOST, plain=True)
        for _ in range(rng.randint(3, 4))
    ]
    scope = Scope(str(rows), str(columns), [array.name for array in arrays], [])
    if case.chance(0.3):
        scope.twins.append(case.alias(arrays[0], [rows, columns], 0).name)
    for _ in range(rng.randint(2, 4)):
        steps.add_helper()

    scalars = [small(case.global_name("s"), steps.scalar_type()) for _ in range(rng.randint(2, 3))]
    everything = ", ".join(map(scope.section, scope.vectors))
    case.pragma(f"enter data copyin({everything})")
    home = rng.choice(["locals", "locals", "globals", "struct", "elements"])
    is_attached = home == "struct" and case.chance(0.5)
    if home == "struct":
        members = [f"{steps.element} *{vector};" for vector in scope.vectors]
        members += [f"{scalar.type} {scalar};" for scalar in scalars]
        record = f"struct {case.global_name('state')}"
        case.definitions.append(f"{record} {{ int rows, columns; {' '.join(members)} }};")
        case.line(f"{record} whole = {{{rows}, {columns}, {', '.join(scope.vectors)}}};")
        case.line(f"{record} *state = &whole;")
        scope.rows, scope.columns = "state->rows", "state->columns"
        scope.vectors = [f"state->{vector}" for vector in scope.vectors]
        scalars = [replace(scalar, text=f"state->{scalar}") for scalar in scalars]
        steps.has_regions_in_place = is_attached
    elif home == "elements":
        # Two of them are one element at some step, and each is another at the next.
        kind, table = steps.scalar_type(), case.name("table")
        case.locals.append(f"{kind} {table}[6] = {{1, 2, 3, 4, 5, 6}}, *at = {table} + 2;")
        case.results += [f"{table}[{k}]" for k in range(6)]
        places = [f"{table}[step]", f"{table}[step + 1]", "*at", "at[step / 2]"]
        scalars = [small(place, kind) for place in rng.sample(places, 2)]
    else:
        for scalar in scalars:
            declaration = f"{scalar.type} {scalar} = {rng.randint(1, 5)};"
            (case.locals if home == "locals" else case.definitions).append(declaration)
    scope.scalars, scope.may_swap = scalars, not is_attached
    case.results += map(str, scalars * (home != "elements"))
    if is_attached:
        case.pragma("enter data copyin(state[0:1])")
        case.pragma(f"enter data attach({', '.join(scope.vectors)})")

    scope.counters.append(Value("step", INT, 0, 5))
    with case.block(f"for (int step = 0; step < {case.length(1, 5)}; step++)"):
        for _ in range(rng.randint(1, 2)):
            steps.statements(scope, rng.randint(2, 4))
            while case.chance(0.5):
                steps.interruption(scope, is_attached)
    if steps.queue:
        case.pragma("wait")
    if is_attached:
        case.pragma(f"exit data detach({', '.join(scope.vectors)})")
        case.pragma("exit data delete(state[0:1])")
    case.pragma(f"exit data copyout({everything})")
