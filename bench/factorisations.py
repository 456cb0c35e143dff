"""Times dgetrf, dgesv, dpotrf and dgeqrf from host arrays, in one LAPACK library or through PyTorch's cuSOLVER."""

import argparse
import ctypes
import importlib
import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from cases import call_fortran
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

Matrix = NDArray[np.float64]


@dataclass
class Arrays:
    a: Matrix
    b: Matrix
    pivots: NDArray[np.int32]
    tau: Matrix


def by_library(library: ctypes.CDLL, routine: str, arrays: Arrays) -> None:
    n = len(arrays.a)
    work = np.empty(256 * n)
    arguments: dict[str, list[NDArray[np.generic] | bytes | int]] = {
        "dgetrf": [n, n, arrays.a, n, arrays.pivots],
        "dgesv": [n, 1, arrays.a, n, arrays.pivots, arrays.b, n],
        "dpotrf": [b"L", n, arrays.a, n],
        "dgeqrf": [n, n, arrays.a, n, arrays.tau, work, 256 * n],
    }
    call_fortran(library, routine, *arguments[routine], 0)


def by_scipy(routine: str, arrays: Arrays) -> None:
    """Its OpenBLAS is a recent one. Its dgesv can take many times as long as the two steps that stand for it here."""
    if routine == "dpotrf":
        lapack.dpotrf(arrays.a, lower=1, clean=0, overwrite_a=1)
    elif routine == "dgeqrf":
        arrays.tau[:] = lapack.dgeqrf(arrays.a, 256 * len(arrays.a), overwrite_a=1)[1]
    else:
        pivots = lapack.dgetrf(arrays.a, overwrite_a=1)[1]
        arrays.pivots[:] = pivots + 1
        if routine == "dgesv":
            lapack.dgetrs(arrays.a, pivots, arrays.b, overwrite_b=1)


def by_cusolver(routine: str, arrays: Arrays) -> None:
    """Results go back into the arrays that they came from, which spares the peer any page faults."""
    torch = importlib.import_module("torch")
    torch.backends.cuda.preferred_linalg_library("cusolver")
    a, b, pivots, tau = map(torch.from_numpy, (arrays.a, arrays.b, arrays.pivots, arrays.tau))
    if routine == "dpotrf":
        results = [(a, torch.linalg.cholesky(a.cuda()))]
    elif routine == "dgeqrf":
        results = list(zip((a, tau), torch.geqrf(a.cuda()), strict=True))
    else:
        factors = torch.linalg.lu_factor(a.cuda())
        results = list(zip((a, pivots), factors, strict=True))
        if routine == "dgesv":
            results.append((b, torch.linalg.lu_solve(*factors, b.cuda()[:, None])[:, 0]))
    for host, device in results:
        host.copy_(device)


def error_of(routine: str, a: Matrix, b: Matrix, result: Arrays) -> float:
    if routine == "dgeqrf":
        return abs(float(np.linalg.norm(blas.dtrmv(result.a, b)) / np.linalg.norm(a @ b)) - 1)
    if routine == "dpotrf":
        x = lapack.dpotrs(result.a, b, lower=1)[0]
        return float(np.linalg.norm(blas.dsymv(1, a, x, lower=1) - b) / np.linalg.norm(b))
    x = result.b if routine == "dgesv" else lapack.dgetrs(result.a, result.pivots - 1, b)[0]
    return float(np.linalg.norm(a @ x - b) / np.linalg.norm(x)) / len(a)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="a library's path, scipy or cusolver")
    parser.add_argument("--size", type=int, default=8192)
    parser.add_argument("--routines", default="dgetrf,dgesv,dpotrf,dgeqrf")
    parser.add_argument("--seconds", type=float, default=1, help="for each routine; a longer first run is the only one")
    options = parser.parse_args()
    n = options.size
    peers: dict[str, Callable[[str, Arrays], None]] = {"cusolver": by_cusolver, "scipy": by_scipy}
    run = peers.get(options.library) or partial(by_library, ctypes.CDLL(options.library))
    random = np.random.default_rng(0)
    b = random.random(n)
    a = random.uniform(-1, 1, (n, n)).T
    arrays = Arrays(np.empty_like(a), b.copy(), np.empty(n, np.int32), np.empty(n))
    medians = {}
    for routine in options.routines.split(","):
        a[np.diag_indices(n)] = n if routine == "dpotrf" else b
        few = min(n, 1100)
        run(routine, Arrays(a[:few, :few].copy("F"), b[:few].copy(), arrays.pivots[:few], arrays.tau[:few]))
        times: list[float] = []
        while len(times) < 7 and sum(times) < options.seconds:
            arrays.a[:], arrays.b[:] = a, b
            start = time.perf_counter()
            run(routine, arrays)
            times.append(time.perf_counter() - start)
        if not (error := error_of(routine, a, b, arrays)) < 1e-12:
            raise SystemExit(f"{routine} is wrong by {error}")
        medians[routine] = round(statistics.median(times), 5)
    print(json.dumps(medians))


if __name__ == "__main__":
    main()
