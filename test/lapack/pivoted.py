"""Seeded checks of the factorisations that reveal a rank. Pivots and ranks must be the library's own."""

from lapack.library import INTEGER, adjoint, np, triangle, wide
from lapack.schur import real_work


def revealing_matrix(lapack, m, n, kind):
    a, rank = np.array(lapack.matrix(m, n)), min(m, n) // 3
    return {
        "random": lambda: a,
        "graded": lambda: a * np.geomspace(1, float(lapack.epsilon) ** 2, n)[lapack.random.permutation(n)],
        "decaying": lambda: lapack.matrix(m, n, 0.001 / lapack.epsilon),  # Its norms go stale again and again.
        "deficient": lambda: a[:, :rank] @ lapack.matrix(rank, n),
        "ties": lambda: np.eye(m, n)[:, lapack.random.permutation(n)] * lapack.random.integers(0, 3, n),
    }[kind]()


def geqp3(lapack, m, n, kind="random"):
    a, k, orders = lapack.padded(revealing_matrix(lapack, m, n, kind)), min(m, n), []
    for library in (lapack.own(), lapack):
        factors, order, tau = lapack.padded(a), np.zeros(n, INTEGER), np.full(k, np.nan, lapack.dtype)
        assert library("geqp3", m, n, factors, order, tau, *lapack.work(3 * n + 1), *real_work(lapack, n)) == 0
        orders.append(order - 1)
    q, r = lapack.padded(factors[:, :k]), np.triu(wide(factors)[:k])
    assert lapack.own()("orgqr", m, k, k, q, tau, *lapack.work(k)) == 0
    assert sorted(orders[1]) == list(range(n))
    sizes = np.maximum(np.linalg.norm(wide(a), axis=0)[orders[1]], np.finfo(lapack.dtype).tiny)
    lapack.expect_small((wide(q) @ r - a[:, orders[1]]) / sizes, m)
    lapack.expect_small(adjoint(q) @ wide(q) - np.eye(k), m)
    rests = np.sqrt(np.cumsum(abs(r[::-1]) ** 2, axis=0)[::-1])
    assert (np.triu(rests) <= abs(np.diag(r))[:, None] * (1 + 10 * lapack.epsilon**0.5)).all()
    if lapack.precision in "dz" or kind == "ties":  # In single precision, near ties are common.
        beyond_rounding = k // 3 if kind in ("deficient", "decaying") else k
        assert (orders[0] == orders[1])[:beyond_rounding].all()


def gelsy(lapack, m, n, nrhs, kind="random"):
    a, b, k = revealing_matrix(lapack, m, n, kind), lapack.matrix(max(m, n), nrhs), min(m, n)
    b[m:] = np.nan
    cutoff, results = np.full(1, 1000 * lapack.epsilon, np.finfo(lapack.dtype).dtype), []
    for library in (lapack, lapack.own()):
        factors, x, order, rank = lapack.padded(a), lapack.padded(b), np.zeros(n, INTEGER), np.zeros(1, INTEGER)
        work = *lapack.work(k + 3 * n + nrhs + 1), *real_work(lapack, n)
        assert library("gelsy", m, n, nrhs, factors, x, order, cutoff, rank, *work) == 0
        assert rank == (k // 3 if kind == "deficient" else k)
        sizes = np.linalg.svd(np.triu(wide(factors[: rank[0], : rank[0]])), compute_uv=False)
        results.append((x[:n], sizes[:, None]))
    for ours, theirs in zip(*results, strict=True):
        lapack.expect_small(wide(ours) - theirs, max(m, n) * sizes[0] / sizes[-1], theirs)


def pstrf(lapack, n, uplo="L", kind="random", tolerance=-1):
    root = wide(revealing_matrix(lapack, 2 * n if kind == "random" else n, n, kind))
    a, stored, results = adjoint(root) @ root, triangle(uplo, n), []
    a = lapack.padded((a + adjoint(a)) / 2)
    least = np.full(1, tolerance, np.finfo(lapack.dtype).dtype)
    for library in (lapack.own(), lapack):
        factor, order, rank = lapack.padded(a, stored), np.zeros(n, INTEGER), np.zeros(1, INTEGER)
        info = library("pstrf", uplo, n, factor, order, rank, least, np.empty(2 * n))
        assert info == (rank < n)
        results.append((rank[0], order - 1))
    assert np.isnan(factor[~stored]).all()
    lower = np.tril(wide(factor) if uplo == "L" else adjoint(factor))
    assert not lower[:, rank[0] :].any()
    rest = lower @ adjoint(lower) - a[np.ix_(order - 1, order - 1)]
    lapack.expect_small(rest[:, : rank[0]], n, a)
    assert (-np.diag(rest).real <= max(tolerance, 0) + 30 * n * lapack.epsilon * abs(a).max()).all()
    assert results[0][0] == results[1][0]
    assert (results[0][1] == results[1][1]).all() or (lapack.precision in "sc" and kind != "ties")


def pivoted(lapack):
    for shape in [(1, 1), (1, 9), (9, 1), (300, 131), (70, 203), (100, 100)]:
        geqp3(lapack, *shape), gelsy(lapack, *shape, 2)
    for kind in ("graded", "decaying", "deficient", "ties"):
        geqp3(lapack, 140, 110, kind)
    gelsy(lapack, 200, 130, 1, "deficient"), gelsy(lapack, 120, 170, 40, "deficient")
    for uplo in "LU":
        pstrf(lapack, 1, uplo), pstrf(lapack, 150, uplo), pstrf(lapack, 100, uplo, "ties")
        pstrf(lapack, 210, uplo, "deficient", 0.5), pstrf(lapack, 90, uplo, tolerance=1e9)


def singular_and_special(lapack):
    a, order, tau = lapack.matrix(30, 30), np.zeros(30, INTEGER), np.zeros(30)
    order[7] = 1  # A fixed column goes to the library uncounted.
    assert lapack("geqp3", 30, 30, lapack.padded(a), order, tau, *lapack.work(91)) == 0
    assert order[0] == 8
    a[3, 3] = np.nan
    assert lapack("geqp3", 30, 30, a, 0 * order, tau, *lapack.work(91)) == 0
    assert np.isnan(a[29, 29])
    rank = np.full(1, 99, INTEGER)
    assert lapack("pstrf", "L", 30, lapack.padded(-np.eye(30)), order, rank, -np.ones(1), np.empty(60)) == 1
    assert rank == 0
