"""Seeded checks of each LAPACK routine against LAPACK's own residual bounds. Each takes a Lapack and a shape."""

from lapack.library import INTEGER, adjoint, applied, np, triangle, wide


def expect_lu(lapack, a, factors, pivots):
    (m, n), k = a.shape, min(a.shape)
    permuted = wide(a).copy()
    for row, pivot in enumerate(pivots):
        assert row < pivot <= m
        permuted[[row, pivot - 1]] = permuted[[pivot - 1, row]]
    lower = np.tril(wide(factors)[:, :k], -1)
    assert np.abs(lower).max() <= (np.sqrt(2) if lapack.is_complex else 1) + 4 * lapack.epsilon
    lapack.expect_small((lower + np.eye(m, k)) @ np.triu(wide(factors)[:k]) - permuted, n, a)


def expect_solution(lapack, a, x, b):
    lapack.expect_small(wide(a) @ wide(x) - b, 1 + len(a) / 30, a, x)


def factored(lapack, a):
    factors, pivots = lapack.padded(a), np.full(min(a.shape), -1, INTEGER)
    return factors, pivots, lapack("getrf", *a.shape, factors, pivots)


def getrf(lapack, m, n, condition=None):
    a = lapack.matrix(m, n, condition)
    factors, pivots, info = factored(lapack, a)
    assert info == 0
    expect_lu(lapack, a, factors, pivots)


def gesv(lapack, n, nrhs, condition=None):
    a, b, pivots = lapack.matrix(n, n, condition), lapack.matrix(n, nrhs), np.full(n, -1, INTEGER)
    factors, x, y = lapack.padded(a), lapack.padded(b), lapack.padded(b)
    assert lapack("gesv", n, nrhs, factors, pivots, x) == 0
    expect_lu(lapack, a, factors, pivots)
    expect_solution(lapack, a, x, b)
    assert lapack.own()("getrs", "N", n, nrhs, factors, pivots, y) == 0
    expect_solution(lapack, a, y, b)


def singular_gesv(lapack, n, zero_col):
    a, b, pivots = lapack.matrix(n, n), lapack.matrix(n, 2), np.full(n, -1, INTEGER)
    a[:, [zero_col, n - 1]] = 0
    factors, x = lapack.padded(a), lapack.padded(b)
    assert lapack("gesv", n, 2, factors, pivots, x) == zero_col + 1
    expect_lu(lapack, a, factors, pivots)
    assert (x == b).all()


def getrs(lapack, n, nrhs, trans):
    a, b = lapack.matrix(n, n), lapack.matrix(n, nrhs)
    (factors, pivots, _), x = factored(lapack.own(), a), lapack.padded(b)
    assert lapack("getrs", trans, n, nrhs, factors, pivots, x) == 0
    expect_solution(lapack, applied(trans, a), x, b)


def getri(lapack, n, condition=None):
    a = lapack.matrix(n, n, condition)
    inverse, pivots, _ = factored(lapack.own(), a)
    assert lapack("getri", n, inverse, pivots, *lapack.work(40 * n)) == 0
    lapack.expect_small(wide(inverse) @ wide(a) - np.eye(n), n, a, inverse)


def definite(lapack, n, uplo, condition=30):
    root = wide(lapack.matrix(n, n, condition))
    a = (root @ adjoint(root)).astype(lapack.dtype)
    a = (a + a.conj().T) / 2
    stored = lapack.padded(a, triangle(uplo, n))
    if lapack.is_complex:
        stored.imag[np.diag_indices(n)] = np.nan
    return a, stored


def lower_factor(stored, uplo):
    inside = triangle(uplo, len(stored))
    assert np.isnan(stored[~inside]).all(), "the other triangle was written"
    values = np.where(inside, wide(stored), 0)
    return values if uplo == "L" else adjoint(values)


def potrf(lapack, n, uplo, condition=30):
    a, stored = definite(lapack, n, uplo, condition)
    assert lapack("potrf", uplo, n, stored) == 0
    factor = lower_factor(stored, uplo)
    lapack.expect_small(factor @ adjoint(factor) - a, n, a)


def posv(lapack, n, nrhs, uplo):
    (a, stored), b = definite(lapack, n, uplo), lapack.matrix(n, nrhs)
    x, y = lapack.padded(b), lapack.padded(b)
    assert lapack("posv", uplo, n, nrhs, stored, x) == 0
    expect_solution(lapack, a, x, b)
    assert lapack.own()("potrs", uplo, n, nrhs, stored, y) == 0
    expect_solution(lapack, a, y, b)


def indefinite_posv(lapack, n, uplo, col, value):
    (a, stored), b = definite(lapack, n, uplo), lapack.matrix(n, 2)
    stored[col, col] = value
    x = lapack.padded(b)
    assert lapack("posv", uplo, n, 2, stored, x) == col + 1
    assert (x == b).all()
    assert not stored[col, col].real > 0
    if col > 0:
        factor = lower_factor(stored, uplo)[: col + 1, :col]
        lapack.expect_small(factor @ adjoint(factor[:col]) - a[: col + 1, :col], n, a)


def potrs(lapack, n, nrhs, uplo):
    (a, stored), b = definite(lapack, n, uplo), lapack.matrix(n, nrhs)
    x = lapack.padded(b)
    assert lapack.own()("potrf", uplo, n, stored) == lapack("potrs", uplo, n, nrhs, stored, x) == 0
    expect_solution(lapack, a, x, b)


def potri(lapack, n, uplo):
    a, stored = definite(lapack, n, uplo)
    assert lapack.own()("potrf", uplo, n, stored) == lapack("potri", uplo, n, stored) == 0
    half = lower_factor(stored, uplo)
    inverse = half + adjoint(np.tril(half, -1))
    lapack.expect_small(a @ inverse - np.eye(n), n, a, inverse)


def triangular(lapack, n, uplo, diag):
    inside = triangle(uplo, n, diag == "N")
    stored = lapack.padded(lapack.matrix(n, n) / n**0.5 + 2 * np.eye(n), inside)
    return stored, lambda values: np.where(inside, wide(values), np.eye(n) * (diag == "U"))


def trtri(lapack, n, uplo, diag):
    stored, meaning = triangular(lapack, n, uplo, diag)
    a = meaning(stored)
    assert lapack("trtri", uplo, diag, n, stored) == 0
    assert np.isnan(stored[~triangle(uplo, n, diag == "N")]).all()
    lapack.expect_small(a @ meaning(stored) - np.eye(n), n, a, meaning(stored))


def trtrs(lapack, n, nrhs, uplo, trans, diag):
    (stored, meaning), b = triangular(lapack, n, uplo, diag), lapack.matrix(n, nrhs)
    x = lapack.padded(b)
    assert lapack("trtrs", uplo, trans, diag, n, nrhs, stored, x) == 0
    expect_solution(lapack, applied(trans, meaning(stored)), x, b)


def reflected(lapack, a):
    factors, tau = lapack.padded(a), np.full(min(a.shape), np.nan, lapack.dtype)
    assert lapack("geqrf", *a.shape, factors, tau, *lapack.work(64 * a.shape[1] + 1)) == 0
    return factors, tau


def q_of(lapack, factors, tau, cols):
    q = lapack.padded(np.full((len(factors), cols), np.nan))
    q[:, : len(tau)] = np.where(np.tri(len(q), len(tau), -1), factors[:, : len(tau)], np.nan)
    assert lapack("orgqr", len(q), cols, len(tau), q, tau, *lapack.work(64 * cols)) == 0
    return wide(q)


def geqrf(lapack, m, n, condition=None, scale=1, same_columns=False):
    a = lapack.matrix(m, n, condition)
    a[:] = scale * (a[:, :1] if same_columns else a)
    factors, tau = reflected(lapack, a)
    q = q_of(lapack.own(), factors, tau, len(tau))
    lapack.expect_small((q @ np.triu(wide(factors)[: len(tau)]) - a) / scale, m, wide(a) / scale)
    lapack.expect_small(adjoint(q) @ q - np.eye(len(tau)), m)


def geqrf_at_the_ends_of_the_range(lapack, m, n):
    """The columns are nearly parallel, so their products do not cancel. Powers of two scale the result exactly."""
    limits, a = np.finfo(lapack.dtype), lapack.padded(1 + lapack.matrix(m, n) / 10)
    factors, tau = reflected(lapack, a)
    large, small = 2.0 ** np.floor(np.log2(float(limits.max) / 8 / m**0.5)), 4 * float(limits.tiny)
    for scales in ([large], [small], [large, small], [small, large]):
        scales = np.resize(scales, n)
        scaled, scaled_tau = reflected(lapack, lapack.padded(wide(a) * scales))
        lapack.expect_small(np.triu(wide(scaled)[:n]) / scales - np.triu(factors[:n]), m, a)
        lapack.expect_small((scaled_tau - tau)[None], m)


def tall(lapack, m):
    """One column is larger than the ring that it crosses the link in."""
    getrf(lapack, m, 3)
    geqrf(lapack, m, 3)
    orgqr(lapack, m, 3, 2)


def semidefinite_matrices_are_flagged(lapack):
    """Rounding decides here too, and goes either way in any library. A fused product would flag a fifth fewer."""
    ours = theirs = 0
    for _ in range(400):
        n = lapack.random.integers(2, 7)
        factor = lapack.random.integers(-5, 6, (n, n))
        factor[:, -1] = factor[:, 0]
        ours += lapack("potrf", "L", n, lapack.padded(factor.T @ factor)) > 0
        theirs += lapack.own()("potrf", "L", n, lapack.padded(factor.T @ factor)) > 0
    assert ours > max(0.93 * theirs, 200), (ours, theirs)


def singular_matrices_are_flagged(lapack):
    """Whether the last pivot is exactly zero is up to rounding, so this counts, beside the program's LAPACK."""
    for n in (2, 300):
        a = np.eye(n)
        a[:2, :2] = [[3, 3], [1, 1]]
        assert factored(lapack, a)[2] == 2
    ours = theirs = 0
    for _ in range(400):
        n = lapack.random.integers(2, 9)
        a = lapack.random.integers(-9, 10, (n, n)).astype(float)
        first, second = lapack.random.choice(n, 2, replace=False)
        a[:, first] = a[:, second]
        ours += factored(lapack, a)[2] > 0
        theirs += factored(lapack.own(), a)[2] > 0
    assert ours >= max(theirs, 201), (ours, theirs)  # Debian's LAPACK for Arm flags only a fifth.


def orgqr(lapack, m, n, k):
    factors, tau = reflected(lapack.own(), lapack.matrix(m, k))
    lapack.expect_small(q_of(lapack, factors, tau, n) - q_of(lapack.own(), factors, tau, n), m)


def ormqr(lapack, m, n, k, side, is_adjoint):
    size, trans = m if side == "L" else n, lapack.adjoint if is_adjoint else "N"
    factors, tau = reflected(lapack.own(), lapack.matrix(size, k))
    factors[~np.tri(size, k, -1, dtype=bool)] = np.nan
    c = lapack.matrix(m, n)
    results = [lapack.padded(c), lapack.padded(c)]
    for library, result in zip((lapack, lapack.own()), results, strict=True):
        assert library("ormqr", side, trans, m, n, k, factors, tau, result, *lapack.work(64 * max(m, n) + 4160)) == 0
    lapack.expect_small(results[0] - results[1], size, c)


def lu_is_the_same_at_any_scale(lapack):
    """At the largest, the reciprocal of a pivot would be subnormal."""
    a = (lapack.matrix(20, 20) + 12 * np.eye(20)[::-1]).astype(lapack.dtype)
    factors, pivots, _ = factored(lapack, a)
    limits = np.finfo(lapack.dtype)
    for scale in 2.0 ** (limits.minexp + 60), 2.0 ** (limits.maxexp - 5):
        scaled, same_pivots, info = factored(lapack, a * scale)
        assert (info, *same_pivots) == (0, *pivots)
        assert (np.tril(scaled, -1) == np.tril(factors, -1)).all()
        assert (np.triu(scaled) == np.triu(factors) * scale).all()


# Part way through, their panels become short enough to be held in another way.
TALL = [(2100, 90), (4130, 90)]


def lu(lapack):
    for shape in [(1, 1), (2, 1), (1, 5), (17, 17), (129, 129), (700, 257), (130, 601), *TALL, (9000, 70)]:
        getrf(lapack, *shape)
    getrf(lapack, 300, 300, 0.1 / lapack.epsilon)
    gesv(lapack, 641, 1)
    gesv(lapack, 200, 4200, 0.1 / lapack.epsilon)
    for zero_col in (0, 64, 250):
        singular_gesv(lapack, 300, zero_col)
    for trans in "NTC":
        getrs(lapack, 385, 1, trans)
        getrs(lapack, 257, 140, trans)
    singular_matrices_are_flagged(lapack)
    lu_is_the_same_at_any_scale(lapack)
    getri(lapack, 1)
    getri(lapack, 321, 0.1 / lapack.epsilon)

    a = lapack.matrix(300, 300)
    a[[7, 200], [100, 3]] = np.nan, np.inf
    factors, pivots, _ = factored(lapack, a)
    assert np.isnan(factors).any()
    assert (pivots > np.arange(300)).all()
    assert pivots.max() <= 300
    assert (factored(lapack, np.ones((300, 300)))[1] == np.arange(1, 301)).all(), "of equals, the first is the pivot"


def cholesky(lapack):
    semidefinite_matrices_are_flagged(lapack)
    for uplo in "LU":
        for n in (1, 33, 700):
            potrf(lapack, n, uplo)
        potrf(lapack, 200, uplo, 0.05 / lapack.epsilon**0.5)
        posv(lapack, 257, 1, uplo)
        potrs(lapack, 300, 150, uplo)
        potri(lapack, 290, uplo)
        for col, value in [(0, 0), (31, -1), (400, 0), (299, np.nan), (519, -1)]:
            indefinite_posv(lapack, 520, uplo, col, value)


def triangles(lapack):
    for uplo in "LU":
        for diag in "NU":
            trtri(lapack, 2, uplo, diag)
            trtri(lapack, 300, uplo, diag)
            for trans in "NTC":
                trtrs(lapack, 260, 3, uplo, trans, diag)


def qr(lapack):
    for shape in [(1, 1), (5, 1), (1, 5), (65, 65), (620, 577), (130, 401), *TALL, (9000, 40)]:
        geqrf(lapack, *shape)
    limits = np.finfo(lapack.dtype)
    geqrf(lapack, 300, 200, 1 / lapack.epsilon)
    geqrf(lapack, 300, 100, same_columns=True)
    geqrf(lapack, 300, 100, scale=float(limits.max * limits.eps) / 4)
    geqrf(lapack, 300, 100, scale=float(limits.tiny / limits.eps) * 4)
    for shape in [(150, 8), (3000, 20), (10000, 70), (1000000, 4)]:
        geqrf_at_the_ends_of_the_range(lapack, *shape)
    for shape in [(1, 1, 1), (40, 30, 0), (300, 300, 77), (600, 560, 550)]:
        orgqr(lapack, *shape)
    for is_adjoint in (False, True):
        ormqr(lapack, 560, 45, 530, "L", is_adjoint)
        ormqr(lapack, 45, 560, 530, "R", is_adjoint)
        ormqr(lapack, 200, 1, 100, "L", is_adjoint)


def large(lapack):
    """Past the widths at which the algorithms work in turns."""
    trtri(lapack, 2100, "U", "N")
    ormqr(lapack, 40, 4200, 33, "L", True)
