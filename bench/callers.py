"""callers.py THREADS SIZE: the rate at which threads that multiply changing matrices move data, under offblas."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

threads, n = map(int, sys.argv[1:])
CALLS = 100


def multiply(arrays: list[NDArray[np.float64]]) -> None:
    a, b, c = arrays
    for call in range(CALLS):
        a[::8] = b[::8] = call
        np.matmul(a, b, out=c)
        if c[0, 0] != a[0] @ b[:, 0]:
            raise SystemExit("a product is wrong")


operands = [[np.ones((n, n)) for _ in range(3)] for _ in range(threads)]
with ThreadPoolExecutor(threads) as pool:
    for _ in range(4):
        start = time.perf_counter()
        list(pool.map(multiply, operands))
        print(f"{threads * CALLS * 3 * n * n * 8 / (time.perf_counter() - start) / 1e9:.1f} GB/s", flush=True)
