"""large_calls.py SCALE NAME...: prints the seconds of each LAPACK or BLAS call, after a smaller one of its kind."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack


def dgelsd(a: Any, b: Any) -> Any:
    work, more, _ = lapack.dgelsd_lwork(*a.shape, 1)
    return lapack.dgelsd(a, b, int(work), more, overwrite_a=True)


CALLS: dict[str, tuple[int, int, Callable[[Any, Any], Any]]] = {
    "dgesv": (24_000, 24_000, lambda a, b: lapack.dgesv(a, b, overwrite_a=True)),
    "dposv": (24_000, 24_000, lambda a, b: lapack.dposv(a, b, overwrite_a=True)),
    "dgeqrf": (24_000, 24_000, lambda a, _: lapack.dgeqrf(a, 64 * len(a), overwrite_a=True)),
    "dgelsd": (1_000_000, 1000, dgelsd),
    "dgemm": (16_384, 16_384, lambda a, _: blas.dgemm(1, a, a)),
}

for name in sys.argv[2:]:
    rows, cols, call = CALLS[name]
    for scale in (float(sys.argv[1]) / 8, float(sys.argv[1])):
        a = np.random.default_rng(0).random((round(cols * scale), round(rows * scale))).T
        a[np.diag_indices(a.shape[1])] += len(a) if name == "dposv" else 0
        start = time.perf_counter()
        call(a, np.ones(len(a)))
        seconds = time.perf_counter() - start
    print(f"{name}: {seconds}", flush=True)
