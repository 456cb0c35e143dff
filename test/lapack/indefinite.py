"""Seeded checks of the routines for indefinite systems. `kind` is "sy" or "he"."""

from lapack.library import INTEGER, np, triangle, wide
from lapack.residuals import expect_solution


def kinds(lapack):
    return ("sy", "he") if lapack.is_complex else ("sy",)


def across(kind, values):
    return wide(values).T.conj() if kind == "he" else wide(values).T


def mirrored(lapack, kind, n, diagonal=1):
    """The smaller the diagonal, the more pivots are blocks."""
    a = wide(lapack.matrix(n, n))
    a = a + across(kind, a)
    return (a * np.where(np.eye(n), diagonal, 1)).astype(lapack.dtype)


def factored(lapack, kind, uplo, a):
    factors, pivots = lapack.padded(a, triangle(uplo, len(a))), np.zeros(len(a), INTEGER)
    return factors, pivots, lapack(kind + "trf", uplo, len(a), factors, pivots, *lapack.work(64 * len(a)))


def product_of(kind, uplo, factors, pivots):
    """From the last step to the first, as LAPACK documents the factors."""
    n = len(pivots)
    if uplo == "U":
        return product_of(kind, "L", factors[::-1, ::-1], np.sign(pivots[::-1]) * (n + 1 - abs(pivots[::-1])))[
            ::-1, ::-1
        ]
    a, end = np.zeros_like(wide(factors)), n
    while end > 0:
        first = end - (2 if pivots[end - 1] < 0 else 1)
        d = np.tril(wide(factors[first:end, first:end]))
        columns = np.vstack([np.eye(end - first), factors[end:, first:end]])
        a[first:, first:] += columns @ (d + across(kind, np.tril(d, -1))) @ across(kind, columns)
        both = [end - 1, abs(pivots[end - 1]) - 1]
        a[both] = a[both[::-1]]
        a[:, both] = a[:, both[::-1]]
        end = first
    return a


def sysv(lapack, n, nrhs, kind="sy", uplo="L", diagonal=1):
    a, b, pivots = mirrored(lapack, kind, n, diagonal), lapack.matrix(n, nrhs), np.zeros(n, INTEGER)
    factors, x, y = lapack.padded(a, triangle(uplo, n)), lapack.padded(b), lapack.padded(b)
    assert lapack(kind + "sv", uplo, n, nrhs, factors, pivots, x, *lapack.work(1)) == 0
    assert np.isnan(factors[~triangle(uplo, n)]).all()
    lapack.expect_small(product_of(kind, uplo, factors, pivots) - a, n, a)
    expect_solution(lapack, a, x, b)
    assert lapack.own()(kind + "trs", uplo, n, nrhs, factors, pivots, y) == 0
    expect_solution(lapack, a, y, b)


def pivots_are_lapacks(lapack, n, kind, uplo):
    a = mirrored(lapack, kind, n)
    pivots = factored(lapack, kind, uplo, a)[1]
    assert pivots.min() < 0 < pivots.max()
    assert (pivots == factored(lapack.own(), kind, uplo, a)[1]).all()


def from_the_librarys_factors(lapack, n, nrhs, kind, uplo):
    a, b = mirrored(lapack, kind, n), lapack.matrix(n, nrhs)
    (factors, pivots, _), x = factored(lapack.own(), kind, uplo, a), lapack.padded(b)
    assert lapack(kind + "trs", uplo, n, nrhs, factors, pivots, x) == 0
    expect_solution(lapack, a, x, b)
    assert lapack(kind + "tri", uplo, n, factors, pivots, lapack.work(2 * n)[0]) == 0
    assert np.isnan(factors[~triangle(uplo, n)]).all()
    inverse = np.where(triangle(uplo, n), factors, across(kind, factors))
    lapack.expect_small(wide(a) @ inverse - np.eye(n), n, a, inverse)


def indefinite(lapack):
    for kind in kinds(lapack):
        for uplo in "LU":
            for n, nrhs, diagonal in [(1, 1, 1), (2, 3, 0), (131, 1, 0), (70, 2, 99), (263, 40, 1)]:
                sysv(lapack, n, nrhs, kind, uplo, diagonal)
            pivots_are_lapacks(lapack, 45, kind, uplo)
            from_the_librarys_factors(lapack, 150, 3, kind, uplo)


def singular_and_special(lapack):
    """Each gets the library's own answer."""
    for value in (0, np.nan):
        a = mirrored(lapack, "sy", 90)
        a[50] = a[:, 50] = value
        ours, theirs = factored(lapack, "sy", "U", a), factored(lapack.own(), "sy", "U", a)
        assert all(np.array_equal(*each, equal_nan=True) for each in zip(ours, theirs, strict=True))
        assert ours[2] > 0
