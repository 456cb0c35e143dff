"""Problems with known answers, as people give them to SciPy, on which the CPU keeps the digits that they need."""

import numpy as np
from scipy import linalg


def expect(got, right, limit):
    error = abs(got / np.asarray(right) - 1).max()
    assert error <= limit, error


def switched_off(dtype, epsilon, n=200):
    """A stiffness matrix beside degrees of freedom with a huge diagonal."""
    huge = 1e12 if epsilon < 1e-10 else 1e6
    a = linalg.block_diag(2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1), huge * np.eye(100)).astype(dtype)
    right, limit = 4 * np.sin(np.arange(1, n + 1) * np.pi / (2 * n + 2)) ** 2, 4e4 * epsilon
    for lower in (True, False):
        for driver in ("ev", "evd", "evr", "evx"):
            expect(linalg.eigh(a, lower=lower, driver=driver)[0][:n], right, limit)
        for driver in ("gv", "gvd", "gvx"):
            expect(linalg.eigh(a, np.eye(len(a), dtype=dtype), lower=lower, driver=driver)[0][:n], right, limit)
    expect(linalg.svd(a, lapack_driver="gesvd")[1][::-1][:n], right, limit)


def graded(dtype, epsilon, random, n=120):
    """The values of D C D multiply to det(C) times that of D squared."""
    c = random.standard_normal((n, n)) / (4 * n**0.5)
    c, d = np.eye(n) + (c + c.T) / 2, np.geomspace(1, epsilon**0.6, n)
    a, log_determinant = (d[:, None] * c * d).astype(dtype), np.linalg.slogdet(c)[1] + 2 * np.log(d).sum()
    for matrix, lower in [(a, True), (a[::-1, ::-1], False)]:
        expect(np.log(linalg.eigh(matrix, lower=lower, driver="ev")[0]).sum(), log_determinant, 100 * epsilon)
    expect(linalg.svd((np.linalg.qr(c)[0] * d**3).astype(dtype), lapack_driver="gesvd")[1], d**3, 1e3 * epsilon)


def regressions(dtype, epsilon, random):
    degree = 8 if epsilon < 1e-10 else 3
    powers, right = np.vander(np.linspace(1, 30, 2000), degree + 1), 10.0 ** np.arange(-degree, 1)
    limit = 1e-9 if epsilon < 1e-10 else 1e-3
    expect(linalg.lstsq(powers.astype(dtype), (powers @ right).astype(dtype), cond=1e-30)[0], right, limit)

    a, right = random.standard_normal((400, 60)).astype(dtype), (1 + random.random((60, 2))) * [1e25, 1e-22]
    with np.errstate(over="ignore"):  # In SciPy's sum of the residuals' squares.
        expect(linalg.lstsq(a, (a @ right).astype(dtype))[0], right, 1e3 * epsilon)

    a, right = np.c_[np.ones(4_000_000), 100 + random.random((4_000_000, 3))].astype(dtype), np.arange(1.0, 5)
    expect(linalg.lstsq(a, np.einsum("ij,j", a, right).astype(dtype), cond=1e-12)[0], right, max(2e5 * epsilon, 1e-9))


def main(precision):
    dtype, random = np.dtype({"s": "f", "d": "d", "c": "F", "z": "D"}[precision]), np.random.default_rng(0)
    epsilon = float(np.finfo(dtype).eps)
    switched_off(dtype, epsilon)
    graded(dtype, epsilon, random)
    regressions(dtype, epsilon, random)
