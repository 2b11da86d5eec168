"""Operations that the translator replaces with others, which must give the same bits.

Results here do round, but no sum stands beside a product, so nothing can be fused or reordered.
"""

from arrays import Array
from case import Case
from loops import nest, span
from values import DOUBLE, FLOAT, INT, LONG, SHORT, UNSIGNED, Type, Value

EXTREMES = {
    FLOAT: ["0x1p-149f", "0x1.8p-127f", "0x1.fffffep127f", "-0x1p126f", "16777215"],
    DOUBLE: ["0x1p-1074", "0x1.8p-1023", "0x1.fffffffffffffp1023", "-0x1p601", "0x1.3p-599"],
}


def fractions(case: Case, n: Value, kind: Type, specials: list[str]) -> Array:
    """Numbers with all their digits in use, and some at the ends of the type's range."""
    array, values = case.array([n], kind), [*EXTREMES[kind], *specials]
    case.preparation.append(
        f"for (long k = 0; k < {array.count}; k++) {array.nth()} = draw(0, 7) ? "
        f"(draw(-9999, 99999) + 0.5) / 77 : "
        f"({kind}[]){{{', '.join(values)}}}[draw(0, {len(values) - 1})];"
    )
    return array


def wide_operation(case: Case, operands: list[str], nonzero: list[str], depth: int) -> str:
    """A double. `nonzero` go where C does not say which zero, or which NaN, comes out."""
    pick = case.rng.choice
    if depth == 0:
        return f"(double){pick(operands)}"
    inner = wide_operation(case, operands, nonzero, case.rng.randrange(depth))
    if case.chance(0.3):
        inner = f"(float){inner}"
    other = pick([*nonzero, *nonzero, "3.0", "0.1", "7", "16777217", "-2.5", "1e-50"])
    return pick(
        [
            *[f"sqrt({inner})", f"((double){inner} / {other})"] * 3,
            f"({other} / (double){inner})",
            f"{pick(['fabs', 'floor', 'ceil', 'trunc', 'round', 'rint', '-'])}({inner})",
            f"{pick(['fmax', 'fmin', 'copysign'])}({inner}, {other})",
        ]
    )


def narrowed(case: Case) -> None:
    """Double arithmetic on floats that is rounded to float, and near misses with wider operands."""
    n = case.length(1, 600)
    first = fractions(case, n, FLOAT, ["0", "NAN", "INFINITY"])
    second, wide = fractions(case, n, FLOAT, []), fractions(case, n, DOUBLE, [])
    with nest(case, [span(n)]) as outer:
        i = outer.indices[0]
        operands = [first.at(i).text] * 6 + [wide.at(i).text, f"((int){i} + 16777000)"]
        for _ in range(case.rng.randint(2, 5)):
            value = wide_operation(case, operands, [second.at(i).text], case.rng.randint(1, 3))
            target = case.output([n], case.rng.choice([FLOAT] * 5 + [DOUBLE])).at(i)
            case.line(f"{target} = {case.rng.choice(['', '(float)'])}{value};")


def integer_quotient(case: Case, dividend: Value, index: Value) -> str:
    """A divisor of zero stays behind a test. No dividend is INT_MIN, so -1 is safe."""
    rng, divisor = case.rng, case.name("d")
    size = rng.choice([0, 1, 2, 3, 7, 641, 1 << 30, (1 << 31) - 1, rng.randint(1, 1 << 20)])
    number = rng.choice([size, -size, -size - 1])
    case.locals.append(f"{rng.choice([INT] * 7 + [LONG, UNSIGNED, SHORT])} {divisor} = {number};")
    if size < 1 << 20 and case.chance(0.3):
        divisor = f"({divisor} {rng.choice(['+ 1', '* -3', f'+ (int){index} % 2'])})"
    left = rng.choice([dividend] * 4 + [index, f"(unsigned){dividend}"])
    return f"{divisor} ? {left} {rng.choice('/%')} {divisor} : 5"


def quotients(case: Case) -> None:
    """Division by what the launcher knows."""
    rng, n = case.rng, case.length(1, 600)
    numbers, reals = case.array([n], INT), fractions(case, n, DOUBLE, ["0", "NAN", "INFINITY"])
    case.preparation.append(
        f"for (long k = 0; k < {numbers.count}; k++) {numbers.nth()} = draw(0, 9) ? "
        "draw(-(1 << 29), 1 << 29) * 3 / (k % 3 ? 1 : 99999) : k % 2 ? 2147483647 : -2147483647;"
    )
    with nest(case, [span(n)]) as outer:
        i = outer.indices[0]
        for _ in range(rng.randint(1, 4)):
            case.line(
                f"{case.output([n], LONG).at(i)} = {integer_quotient(case, numbers.at(i), i)};"
            )
        if case.chance(0.5):
            single = fractions(case, n, FLOAT, ["0", "-0.0", "NAN", "INFINITY"]).at(i)
            number = rng.choice(["3", "27", "9.0f", "-5", "1048575", "6", "7.5f", "16777215"])
            case.line(f"{case.output([n], FLOAT).at(i)} = {single} / {number};")
        for _ in range(rng.randint(0, 2)):
            divisor = case.name("d")
            odd = rng.choice(["3", "-0.1", "0", "1e-70", "1e60", "0x1.fffffffffffffp0", "NAN"])
            case.locals.append(f"double {divisor} = {rng.choice([odd, rng.uniform(-9, 9)])};")
            divisor = rng.choice([divisor, f"({divisor} * 3)"])
            case.line(f"{case.output([n], DOUBLE).at(i)} = {reals.at(i)} / {divisor};")
