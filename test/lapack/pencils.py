"""Seeded checks of A x = lambda B x, where neither matrix is symmetric."""

from lapack.library import INTEGER, adjoint, norm, np, wide
from lapack.schur import Spectrum, blank, callback, real_work


def regular(lapack, n):
    return lapack.matrix(n, n) + 2 * n**0.5 * np.eye(n, dtype=lapack.dtype)


def ggev(lapack, a, b):
    n = len(a)
    alpha, beta, left, right = Spectrum(lapack, n), np.zeros(n, lapack.dtype), blank(lapack, n), blank(lapack, n)
    outputs = *alpha.lists, beta, left, right
    work = *lapack.work(8 * n), *real_work(lapack, 4 * n)
    info = lapack("ggev", *"VV", n, lapack.padded(a), lapack.padded(b), *outputs, *work)
    return info, alpha, beta, left, right


def expect_pencil(lapack, b):
    n = len(b)
    a = lapack.matrix(n, n)
    info, alpha, beta, left, right = ggev(lapack, a, b)
    assert info == 0
    size = abs(beta) * norm(a) + abs(alpha.values()) * norm(b)
    x, y = alpha.unpacked(right), alpha.unpacked(left).conj()
    lapack.expect_small((wide(a) @ x * beta - wide(b) @ x * alpha.values()) / size, n, x)
    lapack.expect_small((wide(a).T @ y * beta - wide(b).T @ y * alpha.values()) / size, n, y)


def gges(lapack, n, select):
    a, b = lapack.matrix(n, n), regular(lapack, n)
    s, t, q, z, count = lapack.padded(a), lapack.padded(b), blank(lapack, n), blank(lapack, n), np.zeros(1, INTEGER)
    alpha, beta = Spectrum(lapack, n), np.zeros(n, lapack.dtype)
    work = *lapack.work(8 * n + 16), *real_work(lapack, 4 * n), np.zeros(n, INTEGER)
    info = lapack("gges", *"VVS", callback(lapack, select), n, s, t, count, *alpha.lists, beta, q, z, *work)
    for given, form in [(a, s), (b, t)]:
        lapack.expect_small(wide(q) @ form @ adjoint(z) - given, n, given)
    assert not np.tril(s, -2).any()
    assert not np.tril(t, -1).any()
    return info, count[0], alpha.values()


def pencils(lapack, n):
    singular = np.array(lapack.matrix(n, n))
    singular[3] = 0  # An eigenvalue is infinite.
    expect_pencil(lapack, regular(lapack, n)), expect_pencil(lapack, singular)
    info, count, alpha = gges(lapack, n, lambda value: value[0] < 0)
    assert (info, count) == (0, (alpha.real < 0).sum())
    assert (alpha.real[:count] < 0).all()


def failure_of_the_blocked_form(lapack, n=60):
    """A `select` that changes its mind fails the first attempt, after that has overwritten A and B."""
    answers = iter([False] * n + [False, False, True] * (n // 3))
    info, count, _ = gges(lapack, n, lambda _: next(answers, False))
    assert (info, count, next(answers, None)) == (0, 0, None)


def is_the_librarys(lapack, n, corner=1):
    a, b = lapack.matrix(n, n), regular(lapack, n)
    a[0, 0] = corner
    ours, theirs = (ggev(each, a, b) for each in (lapack, lapack.own()))
    return ours[0] == theirs[0] and np.array_equal(ours[-1], theirs[-1], equal_nan=True)


def infinite_eigenvalues_are_exact(lapack, n=150, constraints=30):
    """Each constraint of a saddle point problem makes two. The last B is singular with no zero in it."""
    a, mass = np.array(lapack.matrix(n, n)), np.array(regular(lapack, n))
    a[-constraints:, -constraints:] = mass[-constraints:] = mass[:, -constraints:] = 0
    for b in np.diag(mass.diagonal() != 0), mass, lapack.matrix(n, n - constraints) @ lapack.matrix(n - constraints, n):
        ours, theirs = (ggev(each, a, b)[2] for each in (lapack, lapack.own()))
        assert (ours == 0).sum() == (theirs == 0).sum() >= constraints / 2
