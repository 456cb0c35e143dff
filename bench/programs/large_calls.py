"""large_calls.py SCALE NAME: makes one LAPACK or BLAS call three times, after a smaller one of its kind.

It prints the best seconds, a number that stands for the answer, and the growth of the process beyond the operands.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack


def dgelsd(a: Any, b: Any) -> Any:
    work, more, _ = lapack.dgelsd_lwork(*a.shape, 1)
    return lapack.dgelsd(a, b, int(work), more, overwrite_a=True)[0][: a.shape[1]]


# Rows, columns, and the call with a matrix and with a column or another matrix.
CALLS: dict[str, tuple[int, int, Callable[[Any, Any], Any]]] = {
    "dgesv": (24_000, 24_000, lambda a, b: lapack.dgesv(a, b, overwrite_a=True)[2]),
    "dposv": (24_000, 24_000, lambda a, b: lapack.dposv(a, b, overwrite_a=True)[1]),
    "dgeqrf": (24_000, 24_000, lambda a, _: lapack.dgeqrf(a, 64 * len(a), overwrite_a=True)[0][:, -1]),
    "dgelsd": (1_000_000, 1000, dgelsd),
    "dgemm": (16_384, 16_384, lambda a, c: blas.dgemm(1, a, a, c=c, overwrite_c=True)[::97, ::89]),
}


def fill(a: Any) -> None:
    def slab(number: int) -> None:
        np.random.default_rng([number, a.shape[1]]).random(out=a[:, number : number + 100])

    with ThreadPoolExecutor() as pool:
        list(pool.map(slab, range(0, a.shape[1], 100)))


def operands(name: str, scale: float) -> tuple[Any, Any]:
    shape = [round(size * scale) for size in CALLS[name][:2]]
    a, b = np.empty(shape, order="F"), np.empty(shape if name == "dgemm" else [shape[0], 1], order="F")
    fill(b)
    return a, b


def timed(name: str, a: Any, b: Any) -> tuple[float, float]:
    fill(a)
    a[np.diag_indices(a.shape[1])] += len(a) if name == "dposv" else 0
    start = time.perf_counter()
    result = CALLS[name][2](a, b)
    return time.perf_counter() - start, float(abs(result).sum())


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


def main(scale: str, name: str) -> None:
    before = peak_bytes()
    timed(name, *operands(name, float(scale) / 8))
    a, b = operands(name, float(scale))
    seconds, answer = min(timed(name, a, b) for _ in range(3))
    print(f"seconds: {seconds}\nanswer: {answer}\ngrowth: {(peak_bytes() - before) / (a.nbytes + b.nbytes) - 1}")


if __name__ == "__main__":
    main(*sys.argv[1:])
