"""Seeded products of doubles, checked element by element against exact arithmetic."""

import math
from fractions import Fraction

from lapack.library import np

SCALE = 1074  # Every double times two to this is whole.
# Fourteen moduli have this many bits, for the two factors and the depth together.
BITS_OF_FOURTEEN = math.log2(math.prod([256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199]))


def whole(values):
    return np.vectorize(lambda value: int(Fraction(value) * 2**SCALE), otypes=[object])(values)


def real_form(a, b):
    """The real product whose rows are the real parts of a complex one, and then its imaginary parts."""
    if not np.iscomplexobj(a):
        return a, b
    return np.block([[a.real, -a.imag], [a.imag, a.real]]), parts(b)


def parts(c):
    return np.vstack([c.real, c.imag]) if np.iscomplexobj(c) else c


def is_within_the_bound(a, b, c):
    """The bound of any order of summation, with a subnormal's rounding for each term."""
    a, b = map(whole, real_form(a, b))
    errors = abs(whole(parts(c)) * 2**SCALE - a @ b)
    return (errors * 2**53 <= (len(b) + 2) * (abs(a) @ abs(b)) + len(b) * 2 ** (SCALE + 52)).all()


def rounded_once(a, b):
    a, b = map(whole, real_form(a, b))
    return np.vectorize(lambda total: total / 2 ** (2 * SCALE), otypes=[float])(a @ b)


def with_fourteen_moduli(a, b):
    """What a fixed count gives at best: each row and column keeps the leading bits that there is room for."""
    bits = int((BITS_OF_FOURTEEN - 1 - math.log2(len(b))) / 2)

    def cut(values, axis):
        low = np.frexp(abs(values).max(axis, keepdims=True))[1] - bits
        return np.ldexp(np.round(np.ldexp(values, -low)), low)

    return rounded_once(cut(a, 1), cut(b, 0))


def uniform(lapack, rows, cols):
    values = lapack.random.uniform(-1, 1, (2, rows, cols))
    return values[0] + 1j * values[1] if lapack.is_complex else values[0]


def pair(lapack, depth=70):
    return uniform(lapack, 37, depth), uniform(lapack, depth, 19)


def spread(lapack, octaves):
    return [each * 2.0 ** lapack.random.integers(0, octaves, each.shape) for each in pair(lapack)]


def cancelling(lapack):
    a, b = pair(lapack, 35)
    return np.hstack([a, a]), np.vstack([b, -b * (1 + 2.0**-40)])


def scaled(lapack, rows=(0, 0), depth=(0, 0), cols=(0, 0)):
    """Each argument is the range of a power of two that grades that side."""
    a, b = pair(lapack)

    def powers(ends, count):
        return 2.0 ** np.linspace(*ends, count).round()

    inner = powers(depth, len(b))
    return a * powers(rows, len(a))[:, None] * inner, b / inner[:, None] * powers(cols, b.shape[1])


def triangles(lapack):
    a, b = scaled(lapack, depth=(0, 40))
    return np.tril(a), np.triu(b)


def ties(lapack):
    """Sums that lie halfway between two doubles, and just to either side."""
    a = np.array([[2.0**53 + odd, 1, nudge] for odd in (0, 2) for nudge in (0, 2.0**-60, -(2.0**-60))], lapack.dtype)
    return a, np.array([[1, -1, 2.0**-1070], [1, -1, 2.0**-1070], [1, -1, 2.0**-1070]], lapack.dtype)


EMULATED = {
    "uniform": pair,
    "small_integers": lambda lapack: [np.round(9 * each) for each in pair(lapack)],
    "zeros": lambda lapack: [0 * each for each in pair(lapack)],
    "spread": lambda lapack: spread(lapack, 55),
    "cancelling": cancelling,
    "graded_sides": lambda lapack: scaled(lapack, rows=(-500, 500), cols=(500, -500)),
    "graded_depth": lambda lapack: scaled(lapack, depth=(-25, 25)),
    "triangles": triangles,
    "subnormal_factor": lambda lapack: scaled(lapack, rows=(-1074, -1020), cols=(0, 1000)),
    "subnormal_sums": lambda lapack: scaled(lapack, rows=(-540, -500), cols=(-545, -510)),
    "ties": ties,
}
NATIVE = {
    "too_spread": lambda lapack: spread(lapack, 400),
    "too_graded": lambda lapack: scaled(lapack, depth=(-300, 300)),
}


def multiply(lapack, a, b):
    c, scalars = lapack.padded(np.full((len(a), b.shape[1]), np.nan)), np.array([1, 0], lapack.dtype)
    lapack("gemm", "N", "N", *c.shape, len(b), scalars[:1], lapack.padded(a), lapack.padded(b), scalars[1:], c)
    return c


def emulated(lapack):
    for name, case in EMULATED.items():
        a, b = (each.astype(lapack.dtype) for each in case(lapack))
        c = multiply(lapack, a, b)
        assert is_within_the_bound(a, b, c), name
        assert (parts(c) == rounded_once(a, b)).all(), name


def native(lapack):
    for name, case in NATIVE.items():
        a, b = case(lapack)
        assert is_within_the_bound(a, b, multiply(lapack, a, b)), name
    for special in (np.inf, np.nan):
        a, b = pair(lapack)
        a[3, 5] = special
        c = multiply(lapack, a, b)
        assert not np.isfinite(c[3]).any()
        assert is_within_the_bound(a[4:], b, c[4:])


def deep(lapack):
    a, b = uniform(lapack, 2, 2**17 + 99), uniform(lapack, 2**17 + 99, 2)
    assert is_within_the_bound(a, b, multiply(lapack, a, b))
    a = np.full((2, 2**17 + 99), 128.0)
    a[:, 0] = 1  # So the others have the largest residue that there is.
    assert (multiply(lapack, a, a.T) == (a**2).sum(axis=1)).all()


def overflowing(lapack):
    a = np.array([[2.0**1023, 2.0**1023], [2.0**1023, 2.0**1023 - 2.0**971], [2.0**1023, -(2.0**1023)]])
    largest = np.finfo(float).max
    assert (
        multiply(lapack, a, np.array([[1.0, -1], [1, -1]])) == [[np.inf, -np.inf], [largest, -largest], [0, 0]]
    ).all()
