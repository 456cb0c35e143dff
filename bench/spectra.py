"""Times the eigenvalue, singular value and least-squares drivers from host arrays, with vectors.

With `lapack` it calls LAPACK: run it once plain and once under `offblas run`. With `cusolver` it has CuPy do the same,
transfers included, and takes the better of gesvd and JAX's gesvdp.
"""

import argparse
import ctypes
import importlib
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from cases import THIS_PROCESS, call_fortran, print_times
from numpy.typing import NDArray
from scipy import linalg

Matrix = NDArray[Any]
Solver = Callable[[Matrix, Matrix], tuple[Matrix, ...]]
IN_PLACE = {"overwrite_a": True, "check_finite": False}
CASES = "dsyevd:4096,dsyevd:8192,dgesdd:4096,dgesdd:8192,dgesdd:65536x1024,zheevd:4096"


def dgesdd(a: Matrix, _: Matrix) -> tuple[Matrix, ...]:
    """Into fresh arrays, as the peers' results go. SciPy's wrapper first fills them with zeros, on one core."""
    k = min(a.shape)
    u, values, vt = np.empty((len(a), k), order="F"), np.empty(k), np.empty((k, a.shape[1]), order="F")
    work, iwork = np.empty(4 * k * k + 256 * max(a.shape)), np.empty(8 * k, np.int32)
    m, n = a.shape
    call_fortran(THIS_PROCESS, "dgesdd", b"S", m, n, a, m, values, u, m, vt, k, work, len(work), iwork, 0)
    return u, values, vt


LAPACK: dict[str, list[Solver]] = {
    "dsyevd": [lambda a, _: linalg.eigh(a, driver="evd", **IN_PLACE)],
    "zheevd": [lambda a, _: linalg.eigh(a, driver="evd", **IN_PLACE)],
    "dsygvd": [lambda a, b: linalg.eigh(a, b, driver="gvd", overwrite_b=True, **IN_PLACE)],
    "dgesdd": [dgesdd],
    "dgelsd": [lambda a, b: linalg.lstsq(a, b, **IN_PLACE)[:1]],
}


def by_cupy(name: str, a: Matrix, _: Matrix, **options: bool) -> tuple[Matrix, ...]:
    cupy = importlib.import_module("cupy")
    return tuple(part.get() for part in getattr(cupy.linalg, name)(cupy.asarray(a), **options))


def by_polar_decomposition(a: Matrix, _: Matrix) -> tuple[Matrix, ...]:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    algorithm = jax.lax.linalg.SvdAlgorithm.POLAR
    return tuple(map(np.asarray, jax.lax.linalg.svd(jax.numpy.asarray(a), full_matrices=False, algorithm=algorithm)))


CUSOLVER: dict[str, list[Solver]] = {
    "dsyevd": [partial(by_cupy, "eigh")],
    "zheevd": [partial(by_cupy, "eigh")],
    "dgesdd": [partial(by_cupy, "svd", full_matrices=False), by_polar_decomposition],
}


def operands(routine: str, rows: int, cols: int) -> tuple[Matrix, Matrix]:
    random = np.random.default_rng(0)
    a: Matrix = random.uniform(-1, 1, (cols, rows)).T
    if routine == "zheevd":
        a = a + 1j * a[::-1]
    if routine in ("dgesdd", "dgelsd"):
        return a, a.sum(axis=1)
    a += a.conj().T.copy("F")
    return a, a[::-1, ::-1] / (4 * rows) + np.eye(rows) if routine == "dsygvd" else np.empty(0)


def error_of(routine: str, a: Matrix, b: Matrix, result: tuple[Matrix, ...]) -> float:
    if routine == "dgelsd":
        return float(abs(result[0] - 1).max())
    if routine == "dgesdd":
        u, values, vt = result
        return float(abs(a @ vt.sum(axis=0) - u @ values).max() / values[0])
    values, vectors = result
    right = vectors @ values
    return float(abs(a @ vectors.sum(axis=1) - (b @ right if b.size else right)).max() / abs(values).max())


def seconds_of(solver: Solver, routine: str, a: Matrix, b: Matrix, budget: float) -> float:
    """The median, without the first call."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 200 and sum(times[1:]) < budget):
        copies = a.copy("F"), b.copy("F")
        start = time.perf_counter()
        result = solver(*copies)
        times.append(time.perf_counter() - start)
    if not (error := error_of(routine, a, b, result)) < 1e-11:
        raise SystemExit(f"{routine} is wrong by {error}")
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=["lapack", "cusolver"])
    parser.add_argument("--cases", default=CASES, help="such as dsyevd:512,dgesdd:4096x256")
    parser.add_argument("--seconds", type=float, default=1, help="for each case")
    options = parser.parse_args()
    ctypes.CDLL("liblapack.so.3", ctypes.RTLD_GLOBAL)

    def best(routine: str, rows: int, cols: int) -> float | None:
        if not (solvers := (LAPACK if options.way == "lapack" else CUSOLVER).get(routine)):
            return None
        a, b = operands(routine, rows, cols)
        return min(seconds_of(solver, routine, a, b, options.seconds) for solver in solvers)

    print_times(options.cases, best)


if __name__ == "__main__":
    main()
