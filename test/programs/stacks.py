"""Calls of NumPy's loops and checks of their results, which make no call of a loop themselves."""

import numpy as np
from numpy.linalg import _umath_linalg as gufuncs

random = np.random.default_rng(0)


def matrices(count, rows, cols, dtype):
    """With a count of None, a single matrix."""
    shape = (rows, cols) if count is None else (count, rows, cols)
    imaginary = 1j * random.standard_normal(shape) if np.dtype(dtype).kind == "c" else 0
    return (random.standard_normal(shape) + imaginary).astype(dtype)


def wide(a):
    return a.astype("D" if a.dtype.kind == "c" else "d")


def times(a, b):
    return np.einsum("...ik,...kj->...ij", wide(a), wide(b))


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def largest(a):
    return abs(a).max(axis=(-1, -2), keepdims=True)


def close(result, wanted, like, scale):
    """Member by member, within LAPACK's usual bound for a matrix like that."""
    bound = 10 * max(like.shape[-2:]) * np.finfo(like.dtype).eps
    assert (abs(result - wanted) <= bound * scale).all(), (abs(result - wanted) / (bound * scale)).max()


def has_orthonormal_columns(q):
    close(times(adjoint(q), q), np.eye(q.shape[-1]), q, 1)


def in_own_type(name, *operands):
    """numpy.linalg would compute in double precision."""
    function = getattr(gufuncs, name)
    types = next(each for each in function.types if each[0] == operands[0].dtype.char)
    with np.errstate(all="raise", under="ignore"):
        return function(*operands, signature=types)


def matmul(a, b):
    product = a @ b
    assert (abs(product - times(a, b)) <= (a.shape[-1] + 2) * np.finfo(a.dtype).eps * times(abs(a), abs(b))).all()
    return product


def solve(a, b):
    x = in_own_type("solve", a, b)
    close(times(a, x), b, a, largest(a) * largest(x))
    if b.shape[-1] == 1:
        assert (in_own_type("solve1", a, b[..., 0]) == x[..., 0]).all()


def inv(a):
    x = in_own_type("inv", a)
    close(times(a, x), np.eye(a.shape[-1]), a, largest(a) * largest(x))


def det(count, n, dtype, arrange=lambda a: a):
    """Of well-conditioned triangles, multiplied together and with their rows shuffled."""
    lower, upper = (np.eye(n) + np.tril(matrices(count, n, n, dtype), k) / (4 * n) for k in (-1, 0))
    upper = upper.swapaxes(-1, -2) * random.choice([-1, 1], n)
    order = random.permutation(n)
    inversions = sum((order[:i] > order[i]).sum() for i in range(n))
    a = arrange(times(lower, upper)[..., order, :].astype(dtype))
    wanted = ((-1) ** inversions * np.diagonal(upper, axis1=-2, axis2=-1).prod(-1))[..., None, None]
    sign, logarithm = in_own_type("slogdet", a)
    for found in (in_own_type("det", a), sign * np.exp(logarithm)):
        close(np.asarray(found)[..., None, None], wanted, a, abs(wanted))
    assert a.dtype.kind == "c" or (abs(sign) == 1).all()


def definite(count, n, dtype):
    a = matrices(count, n, n, dtype)
    return (times(a, adjoint(a)) + np.eye(n)).astype(dtype)


def with_junk(a, keeps_lower):
    """What is not to be read."""
    rows, cols = np.indices(a.shape[-2:])
    junk = np.where(rows < cols if keeps_lower else rows > cols, np.nan, a)
    return (junk + 7j * np.eye(len(rows)) if a.dtype.kind == "c" else junk).astype(a.dtype)


def cholesky(a, arrange=lambda a: a):
    factor = in_own_type("cholesky_lo", arrange(with_junk(a, True)))
    assert not np.triu(factor, 1).any()
    close(times(factor, adjoint(factor)), a, a, largest(a))
    if hasattr(gufuncs, "cholesky_up"):
        factor = in_own_type("cholesky_up", arrange(with_junk(a, False)))
        assert not np.tril(factor, -1).any()
        close(times(adjoint(factor), factor), a, a, largest(a))


def qr(a):
    for mode in ("reduced", "complete"):
        q, r = np.linalg.qr(a, mode)
        has_orthonormal_columns(q.astype(a.dtype))
        close(times(q, r), a, a, largest(a))


def eigh(a, arrange=lambda a: a):
    for triangle in ("lo", "up"):
        given = arrange(with_junk(a, triangle == "lo"))
        values, vectors = in_own_type(f"eigh_{triangle}", given)
        assert (np.diff(values) >= 0).all()
        has_orthonormal_columns(vectors)
        size = largest(values[..., None])
        close(times(a, vectors), vectors * wide(values)[..., None, :], a, size)
        close(in_own_type(f"eigvalsh_{triangle}", given)[..., None], values[..., None], a, size)


def svd(a):
    name = "svd" if hasattr(gufuncs, "svd") else "svd_m" if a.shape[-2] < a.shape[-1] else "svd_n"
    for form in ("_s", "_f"):
        u, values, vh = in_own_type(name + form, a)
        k = values.shape[-1]
        assert (np.diff(values) <= 0).all()
        assert not np.signbit(values).any()
        has_orthonormal_columns(u), has_orthonormal_columns(adjoint(vh))
        close(times(u[..., :k] * wide(values)[..., None, :], vh[..., :k, :]), a, a, values[..., :1, None])
    close(in_own_type(name, a)[..., None], values[..., None], a, values[..., :1, None])


def lstsq(a, b):
    x, residuals, rank, values = np.linalg.lstsq(a, b, rcond=None)
    rest = b - times(a, x)
    close(times(adjoint(a), rest), 0, a, values[0] * (values[0] * abs(x).max() + abs(b).max()))
    assert rank == min(a.shape)
    assert residuals.size == (b.shape[1] if a.shape[0] > a.shape[1] else 0)
    assert residuals.size == 0 or np.allclose(residuals, (abs(rest) ** 2).sum(0), rtol=1e-4)


def everything(count, n, other, dtype, arrange=lambda a: a):
    """`arrange` gives the same matrices in another layout."""

    def fresh(rows, cols):
        return arrange(matrices(count, rows, cols, dtype))

    matmul(fresh(n, other), fresh(other, n + 1))
    solve(fresh(n, n), fresh(n, other)), solve(fresh(n, n), fresh(n, 1)), inv(fresh(n, n))
    det(count, n, dtype, arrange)
    cholesky(definite(count, n, dtype), arrange)
    square = matrices(count, n, n, dtype)
    eigh(square + adjoint(square), arrange)
    for shape in {(n, n), (n, other), (other, n)}:
        qr(fresh(*shape)), svd(fresh(*shape))


def spread_out(a, steps):
    """The same values, with those steps along its last dimensions."""
    steps = steps[-a.ndim :]
    room = np.full([abs(step) * size + 1 for step, size in zip(steps, a.shape, strict=True)], np.nan, a.dtype)
    view = room[tuple(slice(None, None, step) for step in steps)][tuple(map(slice, a.shape))]
    view[...] = a
    return view


LAYOUTS = {
    "transposed": lambda a: a.swapaxes(-1, -2).copy().swapaxes(-1, -2),
    "members_innermost": np.asfortranarray,
    "padded": lambda a: spread_out(a, (2, 1, 1)),
    "reversed": lambda a: spread_out(a, (-1, -1, -1)),
    "mixed_steps": lambda a: spread_out(a, (-2, 3, -2)),
}
