"""Matrices that eigensolvers and singular value decompositions are known to get wrong."""

from lapack.library import adjoint, np, wide


def orthonormal(lapack, rows, cols):
    return np.linalg.qr(wide(lapack.matrix(rows, cols)))[0]


def with_values(lapack, values):
    q = orthonormal(lapack, len(values), len(values))
    return q * values @ adjoint(q)


def tridiagonal(diagonal, beside):
    return np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)


def glued_wilkinson(lapack, n):
    rows = np.arange(n)
    return tridiagonal(abs(rows % 21 - 10.0), np.where(rows[:-1] % 21 == 20, np.sqrt(lapack.epsilon), 1))


def graded(lapack, n, reverse=False):
    scales = np.geomspace(1, np.finfo(lapack.dtype).tiny ** 0.45, n)[:: -1 if reverse else 1]
    return scales[:, None] * random_hermitian(lapack, n) * scales


def random_hermitian(lapack, n):
    a = wide(lapack.matrix(n, n))
    return (a + adjoint(a)) / 2


HERMITIAN = {
    "random": random_hermitian,
    "glued_wilkinson": glued_wilkinson,
    "clusters": lambda lapack, n: with_values(lapack, np.arange(n) % 3 - 1 + np.arange(n) * lapack.epsilon / 2),
    "one_cluster": lambda lapack, n: with_values(lapack, 1 + np.arange(n) * 10.0 * lapack.epsilon),
    "geometric": lambda lapack, n: with_values(lapack, np.geomspace(1, float(lapack.epsilon) ** 2, n)),
    "graded": graded,
    "graded_upwards": lambda lapack, n: graded(lapack, n, True),
    "diagonal": lambda lapack, n: np.diag(lapack.random.integers(-9, 9, n) * 1.0),
    "tridiagonal": lambda lapack, n: tridiagonal(np.full(n, 2.0), np.full(n - 1, -1.0)),
    "hollow": lambda lapack, n: tridiagonal(np.zeros(n), np.sqrt(np.arange(1, n) * np.arange(n - 1, 0, -1))),
    "identity": lambda lapack, n: np.eye(n),
    "zero": lambda lapack, n: np.zeros((n, n)),
    "ones": lambda lapack, n: np.ones((n, n)),
    "deficient": lambda lapack, n: with_values(lapack, np.arange(n) // 2 * (np.arange(n) % 2)),
    "huge": lambda lapack, n: random_hermitian(lapack, n) * (float(np.finfo(lapack.dtype).max) / 4 / n),
    "tiny": lambda lapack, n: random_hermitian(lapack, n) * (float(np.finfo(lapack.dtype).tiny) * 4),
}


def general(lapack, kind, m, n):
    """A Hermitian one, with rows or columns added, or else one of the kinds that only these have."""
    k = min(m, n)
    if kind == "random":
        return wide(lapack.matrix(m, n))
    if kind == "equal_columns":
        return wide(lapack.matrix(m, n))[:, np.arange(n) // 3]
    a = np.zeros((m, n), complex if lapack.is_complex else float)
    if kind == "bidiagonal":
        a[:k, :k] = np.triu(glued_wilkinson(lapack, k))
    else:
        a[:k, :k] = HERMITIAN[kind](lapack, k)
    return a


GENERAL = [*HERMITIAN, "equal_columns", "bidiagonal"]
