"""Seeded checks of gels, geqrt and the Hessenberg form."""

from lapack.library import adjoint, applied, np, wide


def gels(lapack, m, n, nrhs, trans="N"):
    a = lapack.matrix(m, n, 10)
    system, b = applied(trans, a), lapack.matrix(max(m, n), nrhs)
    (rows, cols), results = system.shape, []
    b[rows:] = np.nan
    for library in (lapack, lapack.own()):
        factors, x = lapack.padded(a), lapack.padded(b)
        assert library("gels", trans, m, n, nrhs, factors, x, *lapack.work(min(m, n) + max(min(m, n), nrhs))) == 0
        results.append((factors, x))
    for ours, theirs in zip(*results, strict=True):
        lapack.expect_small(wide(ours) - theirs, max(m, n), theirs)
    solution = np.linalg.lstsq(system, wide(b[:rows]), rcond=None)[0]
    lapack.expect_small(results[0][1][:cols] - solution, max(m, n), solution)


def geqrt(lapack, m, n, width):
    a, k = lapack.matrix(m, n), min(m, n)
    factors, t = lapack.padded(a), lapack.padded(np.full((width, k), 7))
    assert lapack("geqrt", m, n, width, factors, t, lapack.work(width * n)[0]) == 0
    v, q = np.tril(wide(factors)[:, :k], -1) + np.eye(m, k), np.eye(m)
    for first in range(0, k, width):
        some, block = v[:, first : first + width], t[:, first : first + width]
        assert (block[np.tri(*block.shape, k=-1, dtype=bool)] == 7).all()
        q = q - q @ some @ np.triu(block[: block.shape[1]]) @ adjoint(some)
    lapack.expect_small(q @ np.triu(wide(factors)) - a, m, a)
    lapack.expect_small(adjoint(q) @ q - np.eye(m), m)


def gehrd(lapack, n, first=1, last=None, scale=1, with_orghr=True):
    last = last or n
    a = lapack.matrix(n, n)
    a *= scale
    a[:, : first - 1], a[last:] = np.triu(a)[:, : first - 1], np.triu(a)[last:]
    factors, tau = lapack.padded(a), np.full(n - 1, np.nan, lapack.dtype)
    assert lapack("gehrd", n, first, last, factors, tau, *lapack.work(n)) == 0
    assert not tau[: first - 1].any()
    assert not tau[last - 1 :].any()
    for library in [lapack.own(), lapack] if with_orghr else [lapack.own()]:
        q = lapack.padded(factors)
        assert library("orghr", n, first, last, q, tau, *lapack.work(n)) == 0
        lapack.expect_small(wide(q) @ np.triu(wide(factors), -1) @ adjoint(q) - a, n, a)
        lapack.expect_small(adjoint(q) @ wide(q) - np.eye(n), n)


def reflectors(lapack):
    for trans in ("N", lapack.adjoint):
        for shape in [(1, 1, 1), (40, 40, 2), (290, 130, 1), (90, 201, 35)]:
            gels(lapack, *shape, trans)
    for shape in [(1, 1, 1), (300, 131, 36), (50, 120, 50), (70, 70, 1)]:
        geqrt(lapack, *shape)
    limits = np.finfo(lapack.dtype)
    for shape in [(2,), (3,), (203,), (150, 9, 120), (40, 39, 40)]:
        gehrd(lapack, *shape)
    for scale in (float(limits.max * limits.eps), float(limits.tiny / limits.eps)):
        gehrd(lapack, 50, scale=scale)


def singular_and_special(lapack):
    a, b = lapack.matrix(60, 30), lapack.matrix(60, 2)
    a[:, 11] = 0
    assert lapack("gels", "N", 60, 30, 2, a, b, *lapack.work(60)) == 12
    a = lapack.matrix(30, 30)
    a[20, 3] = np.nan
    assert lapack("gehrd", 30, 1, 30, a, np.zeros(29, lapack.dtype), *lapack.work(30)) == 0
    assert np.isnan(a[29, 29])
