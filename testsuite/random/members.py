"""Sizes and pointers that live in structs, which the translator would like to read only once."""

from contextlib import nullcontext

from case import Case
from loops import launch_shape, loop, reduction, span
from values import INT, SIGNED, Value, assignment, blend, constant

SLACK = 3  # Each buffer has this many elements more than any loop covers.


class Model:
    """A struct with a size, a factor, a table and pointers, some of them in nested structs."""

    def __init__(self, case: Case, has_stages: bool = False) -> None:
        rng = case.rng
        case.transfer, self.is_resident = "own", has_stages
        self.case, self.kind = case, rng.choice(SIGNED)
        self.most = rng.randint(2, rng.choice([70, 3000]))
        self.buffers = [
            case.array([constant(self.most + SLACK)], self.kind, written=True, most=99, plain=True)
            for _ in range(3)
        ]
        self.tag, restrict = case.global_name("model"), rng.choice(["", "", "restrict "])
        self.may_alias, self.has_twin = not restrict, has_stages and case.chance(0.2)
        case.definitions += [
            f"struct {self.tag}_part {{ int n; {self.kind} *{restrict}x; }};",
            f"struct {self.tag} {{ int n, factor; {self.kind} table[4], *{restrict}x, *u[2];",
            f"  struct {self.tag}_part inner, *part, *absent; }};",
        ]
        case.locals += [
            f"struct {self.tag}_part part = {{{self.most}}};",
            f"struct {self.tag} model = {{{self.most}, 2, {{3, 1, -4, 2}}}}, *m = &model;",
            f"model.inner.n = {self.most}, model.part = &part;",
        ]
        case.locals += [f"struct {self.tag} *twin = m;"] * self.has_twin
        self.root, self.whole = rng.choice(
            [("m->", "m[0:1]"), ("m->", "m[0:1]"), ("model.", "model")]
        )
        one = case.size(1) if has_stages else 1
        paths = rng.sample(["x", f"u[1 - {one}]", f"u[{one}]", "inner.x", "part->x"], 2)
        self.pointers = [self.root + path for path in paths]
        self.size = self.root + rng.choice(["n", "n", "inner.n", "part->n"])
        self.factor = Value(f"{self.root}factor", INT, -99, 99)
        for pointer, buffer in zip(self.pointers, self.buffers):
            case.locals.append(f"{pointer} = {buffer.name};")

    def element(self, pointer: str, index: Value | str) -> Value:
        return Value(f"{pointer}[{index}]", self.kind, -99, 99)

    def sweep(self, directive: str, clauses: str = "", first_statement: str = "") -> None:
        """A loop that updates what one pointer leads to from what the other does."""
        case, rng = self.case, self.case.rng
        target, source = rng.sample(self.pointers, 2)
        size = self.size
        if self.is_resident and case.chance(0.3):
            size = f"*{case.name('size')}"
            case.line(f"const int {size} = &{self.size};")
        total = reduction(case) if case.chance(0.2) else None
        if total and directive == "parallel loop":
            clauses += f" {total.clause}"
        with case.region(directive, clauses), case.block() if first_statement else nullcontext():
            if first_statement:
                case.line(first_statement)
            with loop(case, span(Value(size, INT, 1, self.most))) as i:
                terms = [self.element(target, i), self.element(source, i), self.factor]
                if self.has_twin and directive == "kernels":
                    terms[1] = self.element(target.replace(self.root, "twin->"), f"{i} / 2")
                terms += [self.element(f"{self.root}table", rng.choice(["2", f"{i} % 4"]))]
                case.line(assignment(terms[0], blend(rng, terms[: rng.randint(2, 4)])))
                if total:
                    case.line(total.update(case, terms[0]))
                if case.chance(0.15):
                    absent = f"{self.root}absent"
                    case.line(f"if ({absent}) {terms[0]} = {absent}->x[{i}] + {absent}->n;")


def unmapped_members(case: Case) -> None:
    """The struct is in no clause, or in one without its pointers. Their targets may be in none."""
    rng, model = case.rng, Model(case)
    # No extent is worked out two pointers away, nor if a store could change the size.
    is_far = any("part->" in path for path in (model.size, *model.pointers))
    odds = 1 if is_far or model.kind == INT else 0.3
    for _ in range(rng.randint(1, 2)):
        clauses = [f"copyin({model.whole})"] * case.chance(0.3)
        clauses += [f"copy({x}[0:{model.size}])" for x in model.pointers if case.chance(odds)]
        is_async = case.chance(0.25)
        model.sweep(
            rng.choice(["parallel loop", "kernels"]), " ".join(clauses + ["async"] * is_async)
        )
        if is_async:
            case.pragma("wait")
        case.line(f"{model.factor} += 1, {model.size} -= 1;")


def change_member(case: Case, model: Model) -> str:
    """Changes a resident struct between regions, or returns a statement that does so in one."""
    rng, roll = case.rng, case.rng.random()
    member = rng.choice([model.size, model.factor.text])
    value = rng.randint(1, model.most if member == model.size else 9)
    if roll < 0.25:
        case.line(f"{member} = {value};")
        case.pragma(f"update device({member})")
    elif roll < 0.45:
        with case.region("serial", f"present({model.whole})"):
            case.line(f"{member} = {value};")
    elif roll < 0.55:
        # Only the host's copy changes, so the regions must not look at that.
        case.line(f"if (HAS_DEVICE_COPY(m)) {member} = {rng.choice([0, 1, 1 << 20])};")
    elif roll < 0.75:
        which, buffers = rng.randrange(2), model.buffers
        pointer = model.pointers[which]
        buffers[which], buffers[2] = buffers[2], buffers[which]
        case.pragma(f"exit data detach({pointer})")
        case.line(f"{pointer} = {buffers[which].name} + {rng.randint(0, SLACK)};")
        case.pragma(f"enter data attach({pointer})")
    else:
        alias = case.name("alias")
        case.line(f"int *{alias} = &{member};")
        return f"{rng.choice([f'*{alias}', f'*{alias}', member])} = {value};"
    return ""


def resident_members(case: Case) -> None:
    """A struct that stays on the device, and changes in ways that a cached member would miss."""
    rng, model = case.rng, Model(case, has_stages=True)
    sections = ", ".join(buffer.section() for buffer in model.buffers)
    overlaps = model.may_alias and case.chance(0.25)
    if overlaps:
        case.line(f"{model.pointers[1]} = {model.pointers[0]} + {rng.randint(0, SLACK)};")
        model.buffers[1] = model.buffers[0]
    case.pragma(f"enter data copyin({sections}, {model.whole})")
    case.pragma(f"enter data copyin({model.root}part[0:1])")
    case.pragma(f"enter data attach({', '.join(model.pointers)})")
    repeats = case.chance(0.4) and case.size(2)
    for _ in range(rng.randint(1, 3)):
        inside = change_member(case, model) if case.chance(0.7) else ""
        present = rng.choice(["", f"present({model.whole})", "default(present)"])
        with case.block(f"for (int step = 0; step < {repeats}; step++)" if repeats else ""):
            if inside or overlaps or case.chance(0.3):
                model.sweep("kernels", present, inside)
            else:
                model.sweep("parallel loop", f"{present} {launch_shape(case)}")
            if repeats and case.chance(0.6):
                with case.region("serial", f"present({model.whole})"):
                    case.line(f"if ({model.size} > 1) {model.size}--, {model.factor}++;")
    case.pragma(f"exit data detach({', '.join(model.pointers)})")
    case.pragma(f"exit data delete({model.root}part[0:1])")
    case.pragma(f"exit data delete({model.whole}) copyout({sections})")
