"""Regions that call small functions, whose code the translator may put in place of the calls.

Every function uses the same few names, so an inlined one collides with its caller.
"""

from dataclasses import dataclass, field, replace

from case import Case
from loops import loop, nest, span
from values import (
    INT,
    NARROW,
    SIGNED,
    Type,
    Value,
    assignment,
    blend,
    condition,
    constant,
    expression,
    fit,
    signed,
)

ROW_LENGTH = 4
PARAMETERS = ["a", "b", "p", "q", "row", "box", "held", "counts"]


@dataclass(frozen=True)
class Helper:
    name: str
    result: Type | None
    parameters: list[str]  # Some of PARAMETERS.
    is_pure: bool


@dataclass
class Scope:
    """What a body can name. All that it can write stays within 99 of zero."""

    result: Type | None = None
    may_return: bool = False
    is_pure: bool = False
    readable: list[Value] = field(default_factory=list)
    writable: list[Value] = field(default_factory=list)
    arguments: dict[str, list[str]] = field(default_factory=dict)  # For each parameter's kind.

    def offer(self, parameters: str, text: str) -> None:
        for parameter in parameters.split():
            self.arguments[parameter] = [*self.arguments.get(parameter, []), text]

    def inner(self) -> "Scope":
        return replace(
            self,
            readable=list(self.readable),
            writable=list(self.writable),
            arguments=dict(self.arguments),
        )


class Library:
    def __init__(self, case: Case) -> None:
        self.case, self.kind = case, case.rng.choice(SIGNED)
        self.box = f"struct {case.global_name('box')}"
        self.helpers: list[Helper] = []
        case.definitions.append(f"{self.box} {{ short n; {self.kind} v[2]; }};")

    def add_variable(self, scope: Scope, text: str, kind: Type, is_writable: bool = True) -> None:
        variable = Value(text, kind, max(kind.low, -99), 99)
        scope.readable.append(variable)
        if is_writable:
            scope.writable.append(variable)
            if kind == self.kind:
                scope.offer("p q", f"&{text}")

    def add_box(self, scope: Scope, text: str, is_writable: bool = True) -> None:
        self.add_variable(scope, f"{text}.n", NARROW[0], is_writable)
        self.add_variable(scope, f"{text}.v[{self.case.rng.randrange(2)}]", self.kind, is_writable)
        scope.offer("box", text)
        if is_writable:
            scope.offer("held", f"&{text}")

    def call(self, scope: Scope, helper: Helper) -> Value:
        arguments = [
            str(self.value(scope, 0.15))
            if name in ("a", "b")
            else self.case.rng.choice(scope.arguments[name])
            for name in helper.parameters
        ]
        return Value(f"{helper.name}({', '.join(arguments)})", helper.result or INT, -99, 99)

    def callees(self, scope: Scope, is_pure: bool) -> list[Helper]:
        return [
            helper
            for helper in self.helpers
            if helper.is_pure == is_pure
            and all(name in ("a", "b", *scope.arguments) for name in helper.parameters)
        ]

    def value(self, scope: Scope, call_odds: float = 0.35) -> Value:
        """Only pure functions are called here, since C leaves the order of operands open."""
        rng, callees = self.case.rng, self.callees(scope, True)
        terms = rng.choices(scope.readable, k=rng.randint(1, 3))
        if callees and self.case.chance(call_odds):
            terms.append(self.call(scope, rng.choice(callees)))
        value = blend(rng, terms) if self.case.chance(0.7) else expression(rng, terms, 1)
        return signed(fit(value, -99, 99))

    def write_call(self, scope: Scope, helper: Helper) -> None:
        rng, call = self.case.rng, self.call(scope, helper)
        test = condition(rng, [self.value(scope, 0)])
        forms = [f"{call};", f"if ({test}) {call};"]
        if helper.result:
            forms += [f"t = {call};"] * 4 + [
                f"t = {test} ? {call} : 3;",
                f"if (({test}) {rng.choice(['&&', '||'])} {call} > 0) t = 7;",
                f"t += {call}; t = (int)t % 99;",
                f"for (int k = 0; k < 3 && {call} > 0; k++) t = k;",
            ]
        self.case.line(rng.choice(forms))

    def write_return(self, scope: Scope) -> str:
        return f"return {self.value(scope)};" if scope.result else "return;"

    def write_statements(self, scope: Scope, count: int, depth: int = 0) -> None:
        case, rng = self.case, self.case.rng
        for _ in range(count):
            roll, callees = rng.random(), [] if scope.is_pure else self.callees(scope, False)
            if roll < 0.35 and callees:
                self.write_call(scope, rng.choice(callees))
            elif 0.35 <= roll < 0.47 and scope.may_return:
                case.line(f"if ({condition(rng, scope.readable)}) {self.write_return(scope)}")
            elif 0.47 <= roll < 0.55 and "counts" in scope.arguments:
                case.line(f"int {(place := case.name('bin'))} = (int){self.value(scope)} & 7;")
                case.pragma("atomic update")
                case.line(f"{scope.arguments['counts'][0]}[{place}] += {rng.randint(1, 3)};")
            elif 0.55 <= roll < 0.63 and depth < 2:
                with case.block(f"if ({condition(rng, [self.value(scope)])})"):
                    self.write_statements(scope.inner(), rng.randint(1, 2), depth + 1)
            elif 0.63 <= roll < 0.71 and depth < 1:
                with loop(case, span(constant(rng.randint(1, ROW_LENGTH)))) as k:
                    inside = scope.inner()
                    inside.may_return &= case.chance(0.3)
                    for row in scope.arguments.get("row", []):
                        self.add_variable(inside, f"{row}[{k}]", self.kind, False)
                    self.write_statements(inside, rng.randint(1, 2), depth + 1)
            elif 0.71 <= roll < 0.78:
                name = case.name("local")
                case.line(f"{self.kind} {name}[{ROW_LENGTH}] = {{{self.value(scope)}, 2}};")
                self.add_variable(scope, f"{name}[{rng.randrange(ROW_LENGTH)}]", self.kind)
                scope.offer("row", name)
            else:
                case.line(assignment(rng.choice(scope.writable), self.value(scope)))

    def start_body(self, scope: Scope) -> None:
        self.case.line(f"{self.kind} t = {self.value(scope)};")
        self.add_variable(scope, "t", self.kind)

    def add_helper(self) -> None:
        case, rng = self.case, self.case.rng
        is_pure = case.chance(0.4)
        result = rng.choice(SIGNED) if is_pure or case.chance(0.6) else None
        others = [name for name in PARAMETERS[1:] if not (is_pure and name == "counts")]
        helper = Helper(case.global_name("helper"), result, ["a", *rng.sample(others, 3)], is_pure)
        scope, declarations = Scope(result, True, is_pure), []
        for name in helper.parameters:
            if name in ("a", "b"):
                kind = rng.choice(SIGNED + NARROW[:2])
                declarations.append(f"{kind} {name}")
                self.add_variable(scope, name, kind, case.chance(0.5))
            elif name in ("p", "q"):
                declarations.append(f"{self.kind} *{name}")
                self.add_variable(scope, f"(*{name})", self.kind, not is_pure)
            elif name == "box":
                declarations.append(f"{self.box} box")
                self.add_box(scope, "box", case.chance(0.5))
            elif name == "held":
                declarations.append(f"{self.box} *held")
                self.add_box(scope, "(*held)", not is_pure)
            else:
                declarations.append(f"const {self.kind} *row" if name == "row" else "int *counts")
                scope.offer(name, name)
                if name == "row":
                    self.add_variable(scope, f"row[{rng.randrange(ROW_LENGTH)}]", self.kind, False)
        case.definitions += ["#pragma acc routine seq"] * case.chance(0.5)
        with case.function(f"static {result or 'void'} {helper.name}({', '.join(declarations)})"):
            self.start_body(scope)
            self.write_statements(scope, rng.randint(0 if is_pure else 1, 4))
            if result:
                case.line(self.write_return(scope))
        self.helpers.append(helper)


def helper_calls(case: Case) -> None:
    rng, library = case.rng, Library(case)
    for _ in range(rng.randint(1, 4)):
        library.add_helper()
    n, kind = case.length(1, 400), library.kind
    rows = case.array([n, constant(ROW_LENGTH)], kind, plain=True)
    cells = case.array([n], kind, written=True, most=99)
    counts = case.array([constant(8)], INT, written=True, plain=True)
    with nest(case, [span(n)]) as outer:
        i, scope = outer.indices[0], Scope()
        scope.readable += [rows.at(i, 1), signed(fit(i, 0, 99))]
        scope.offer("row", f"(&{rows.at(i, 0)})")
        scope.offer("counts", counts.name)
        library.add_variable(scope, cells.at(i).text, kind)
        library.start_body(scope)
        case.line(f"{library.box} box = {{1, {{t, {rows.at(i, 2)}}}}};")
        library.add_box(scope, "box")
        for helper in library.helpers[-2:]:
            library.write_call(scope, helper)
        library.write_statements(scope, rng.randint(1, 4))
        case.line(assignment(case.output([n]).at(i), blend(rng, scope.writable)))
