"""One independent part of a random program: its data, its regions and the text around them.

A shape writes the body of a function through a Case, asking for sizes and arrays as it goes. The
Case then chooses how the data reaches the device, and writes a caller that fills the arrays and
prints a digest of each one that is written.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from random import Random

from arrays import Alias, Array, Field, Global, Member, Rows, Shaped
from values import ANY, INT, LONG, Type, Value, constant

DATA_CLAUSES = "@data@"


@dataclass(frozen=True)
class Device:
    """Some kernels launch only for loops that are long enough to fill this."""

    multiprocessors: int
    threads: int


EMULATOR = Device(4, 4 * 512)
LARGE_GPU = Device(132, 132 * 2048)


class Case:
    def __init__(self, rng: Random, number: int, device: Device) -> None:
        self.device = device
        self.rng = rng
        self.number = number
        self.shape = ""
        self.region_count = 0
        self.definitions: list[str] = []  # At file scope.
        self.locals: list[str] = []  # At the top of the function.
        self.preparation: list[str] = []  # In the caller, once the arrays are filled.
        self.results: list[str] = []  # Host scalars to print.
        self.lines: list[str] = []
        self.depth = 1
        self.arrays: list[Array] = []
        self.parameters: list[Value] = []
        self.name_count = 0
        # A shape that writes its data directives itself sets this to "own".
        self.transfer = rng.choice(["construct", "construct", "data", "enter", "update", "async"])
        self.has_plain_layouts = self.chance(0.5)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def name(self, stem: str) -> str:
        self.name_count += 1
        return f"{stem}{self.name_count}"

    def global_name(self, stem: str) -> str:
        return f"{self.name(stem)}_{self.number}"

    def line(self, text: str) -> None:
        self.lines.append(text if text.startswith("#") else "  " * self.depth + text)

    def pragma(self, *words: str) -> None:
        self.line(" ".join(["#pragma acc", *filter(None, words)]))

    @contextmanager
    def block(self, header: str = "") -> Iterator[None]:
        self.line(f"{header} {{".lstrip())
        self.depth += 1
        yield
        self.depth -= 1
        self.line("}")

    @contextmanager
    def function(self, header: str) -> Iterator[None]:
        """The lines written meanwhile are the body of a function of its own."""
        outer = self.lines, self.depth
        self.lines, self.depth = self.definitions, 0
        with self.block(header):
            yield
        self.lines, self.depth = outer

    def size(self, number: int) -> Value:
        """The number as a literal, or as a parameter that the translator cannot see through."""
        if self.chance(0.25):
            return constant(number)
        self.parameters.append(
            Value(self.name("n"), self.rng.choice([INT] * 4 + [LONG]), number, number)
        )
        return self.parameters[-1]

    def length(self, least: int, most: int) -> Value:
        """A size in the range, often at or beside a multiple of a likely tile."""
        number = self.rng.randint(least, most)
        if self.chance(0.35):
            step = self.rng.choice([4, 32, 64, 128])
            number = round(number / step) * step + self.rng.choice([-1, 0, 0, 1])
        return self.size(max(least, min(most, number)))

    def array(
        self,
        extents: Sequence[Value],
        kind: Type | None = None,
        *,
        written: bool = False,
        most: int = 9,
        plain: bool = False,
    ) -> Array:
        """An array whose elements stay within `most` of zero. A plain one may be given an alias."""
        kind = kind or self.rng.choice(ANY)
        layouts: list[type[Array]] = [Array] * 4
        if not plain:
            # All of a program's static arrays must fit in 2 GiB.
            layouts += [Global] * (prod(extent.high for extent in extents) < 1 << 20)
            layouts += [Shaped, Shaped] * (len(extents) > 1)
        if not plain and not self.has_plain_layouts:
            layouts += [Field, Member] + [Rows] * (len(extents) == 2 and extents[0].high < 200)
        layout = self.rng.choice(layouts)
        array = layout(
            self.global_name("a"),
            kind,
            list(extents),
            max(kind.low, -most),
            min(kind.high, most),
            written,
        )
        if not plain and self.chance(0.6):
            array.qualifier = "restrict "
        if not plain and not isinstance(array, Shaped) and self.chance(0.2):
            array.offset = self.rng.randint(1, 5)
        self.arrays.append(array)
        return array

    def output(self, extents: Sequence[Value], kind: Type | None = None) -> Array:
        return self.array(extents, kind, written=True, most=1 << 22)

    def alias(self, array: Array, extents: Sequence[Value], shift: int) -> Array:
        """A written view of a plain, written array, starting `shift` elements in."""
        view = Alias(
            self.global_name("view"),
            array.type,
            list(extents),
            array.low,
            array.high,
            True,
            target=f"{array.name} + {shift}",
        )
        assert shift + view.count <= array.count
        self.arrays.append(view)
        return view

    def result(self, kind: Type, initial: int | str) -> str:
        """A host scalar that is printed at the end."""
        self.results.append(self.name("r"))
        self.locals.append(f"{kind} {self.results[-1]} = {initial};")
        return self.results[-1]

    @contextmanager
    def region(self, construct: str, *clauses: str) -> Iterator[None]:
        """Writes a compute directive. The caller writes its statement."""
        self.region_count += 1
        queue = ""
        if self.transfer == "async":
            queue = f"async({self.region_count % 2 + 1}) wait({(self.region_count + 1) % 2 + 1})"
        self.pragma(construct, *clauses, DATA_CLAUSES, queue)
        yield
        # Scalars that are copied must not change under a region that is still running.
        if queue and (self.results or construct.startswith("kernels")):
            self.pragma("wait")

    def clauses(self, for_read: str, for_written: str, for_parent: str = "") -> str:
        words = []
        for array in self.arrays:
            clause = for_written if array.is_written else for_read
            if for_parent and array.parent():
                words.append(f"{for_parent}({array.parent()})")
            if clause and not isinstance(array, Alias):
                words.append(f"{clause}({array.section()})")
        return " ".join(words)

    def data_directives(self) -> tuple[list[str], str, list[str]]:
        """What goes before the body, on each construct, and after the body."""
        if self.transfer == "own":
            return [], "", []
        copies = self.clauses("copyin", "copy", "copyin")
        if self.transfer == "construct" or not copies:
            return [], copies, []
        present = self.rng.choice([self.clauses("present", "present", "present"), copies, ""])
        if self.transfer == "data":
            return [f"data {copies}"], present, []
        parents, written = self.clauses("", "", "delete"), self.clauses("", "self")
        if self.transfer == "update":
            before = [
                f"enter data {self.clauses('create', 'create', 'copyin')}",
                f"update {self.clauses('device', 'device')}",
            ]
            after = [f"update {written}"] * bool(written)
            after.append(f"exit data {self.clauses('delete', 'delete')}")
        else:
            before = [f"enter data {self.clauses('copyin', 'copyin', 'copyin')}"]
            after = [f"exit data {self.clauses('delete', 'copyout')}"]
        if self.transfer == "async":
            before[0] += " async(1)"
            after = ["wait(1) async(2)", after[0] + " async(2)", "wait(2)"]
        return before, present, after + [f"exit data {parents}"] * bool(parents)

    def compute_function(self) -> list[str]:
        before, on_construct, after = self.data_directives()
        parameters = [f"{value.type} {value}" for value in self.parameters]
        parameters += filter(None, (array.parameter() for array in self.arrays))
        body = [
            " ".join(line.replace(DATA_CLAUSES, on_construct).split())
            if DATA_CLAUSES in line
            else line
            for line in self.lines
        ]
        if self.transfer == "data":
            body = ["  {", *body, "  }"]
        return [
            f"static void compute_{self.number}({', '.join(parameters) or 'void'}) {{",
            *(f"  {line}" for line in self.locals),
            *(f"#pragma acc {text}" for text in before),
            *body,
            *(f"#pragma acc {text}" for text in after),
            *(f'  digest("{name}", 0, 1, {name});' for name in self.results),
            "}",
        ]

    def caller(self) -> list[str]:
        owned = [array for array in self.arrays if not isinstance(array, Alias)]
        lines = [array.allocation() for array in self.arrays]
        lines += [
            f"for (long k = 0; k < {array.count}; k++) "
            f"{array.nth()} = draw({max(array.low, -9)}, {min(array.high, 9)});"
            for array in owned
        ]
        arguments = [str(value.high) for value in self.parameters]
        arguments += [array.argument() for array in self.arrays if array.parameter()]
        lines += [*self.preparation, f"compute_{self.number}({', '.join(arguments)});"]
        lines += [
            f"for (long k = 0; k < {array.count}; k++) "
            f'digest("{array.name}", k, {array.count}, {array.nth()});'
            for array in owned
            if array.is_written
        ]
        return [f"static void case_{self.number}(void) {{", *(f"  {x}" for x in lines if x), "}"]

    def text(self) -> str:
        definitions = [
            *filter(None, (array.definition() for array in self.arrays)),
            *self.definitions,
        ]
        return "\n".join(
            [
                f"/* Case {self.number}: {self.shape} */",
                *definitions,
                *self.compute_function(),
                *self.caller(),
                "",
                "",
            ]
        )
