"""Times dgecon, dsysv, dgehrd and R's dqrls from host arrays. Run it once plain and once under `offblas run`."""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable

import numpy as np
from cases import THIS_PROCESS, call_fortran, print_times
from numpy.typing import NDArray
from scipy.linalg import lapack

Matrix = NDArray[np.float64]
Work = Callable[[Matrix], float]  # Given a copy of the matrix. It returns a number that should be one.


def dgecon(a: Matrix) -> Work:
    """With the factors of a matrix that is nearly the identity."""
    a[:] = a * 1e-15 + np.eye(len(a))
    return lambda copy: float(lapack.dgecon(copy, 1)[0])


def dsysv(a: Matrix) -> Work:
    a += a.T.copy()
    b, work = a.sum(axis=1), int(lapack.dsysv_lwork(len(a))[0])
    return lambda copy: float(lapack.dsysv(copy, b, lwork=work, overwrite_a=True)[2].max())


def dgehrd(a: Matrix) -> Work:
    a += np.eye(len(a))
    trace, work = np.trace(a), int(lapack.dgehrd_lwork(len(a))[0])
    return lambda copy: float(np.trace(lapack.dgehrd(copy, lwork=work, overwrite_a=True)[0]) / trace)


def dqrls(a: Matrix) -> Work:
    y, pivots = a.sum(axis=1), np.arange(1, a.shape[1] + 1, dtype=np.int32)
    b, residuals, effects, leads, work = np.empty((5, 2 * max(a.shape)))

    def fit(copy: Matrix) -> float:
        results = b, residuals, effects, 0, pivots, leads, work
        call_fortran(THIS_PROCESS, "dqrls", copy, *a.shape, y, 1, 1e-7, *results)
        return float(b[: a.shape[1]].max())

    return fit


def seconds_of(work: Work, a: Matrix, budget: float) -> float:
    """The median, without the first call, unless that alone takes a hundred times the budget."""
    times: list[float] = []
    while not times or (times[0] < 100 * budget and len(times) < 200 and sum(times[1:]) < budget):
        copy = a.copy("F")
        start = time.perf_counter()
        result = work(copy)
        times.append(time.perf_counter() - start)
        if not abs(result - 1) < 1e-6:
            raise SystemExit(f"a result is {result}, and should be 1")
    return statistics.median(times[1:] or times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="dgecon:8192,dsysv:8192,dgehrd:4096,dqrls:100000x1000")
    parser.add_argument("--libr", default="/usr/lib/R/lib/libR.so", help="R's library, for dqrls")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each case")
    options = parser.parse_args()
    routines = {each.__name__: each for each in (dgecon, dsysv, dgehrd, dqrls)}

    def median(routine: str, rows: int, cols: int) -> float:
        if routine == "dqrls":
            ctypes.CDLL(options.libr, ctypes.RTLD_GLOBAL)
        a = np.random.default_rng(0).uniform(-1, 1, (rows, cols))
        return seconds_of(routines[routine](a), a, options.seconds)

    print_times(options.cases, median)


if __name__ == "__main__":
    main()
