"""stack_calls.py LIBRARY SCALE REPEATS: prints the best seconds of each call on each stack, with its transfers.

With `tiny` for the library, it times the import of NumPy and two calls on one 3 x 3 matrix.
"""

import importlib
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

library, scale, repeats = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
start = time.perf_counter()
np: Any = importlib.import_module("numpy")
import_seconds = time.perf_counter() - start
xp: Any = np if library == "tiny" else importlib.import_module(library)
STACKS = {8: 500_000, 32: 30_000, 128: 2000, 512: 125}


def from_host_arrays(call: Callable[..., Any], *operands: Any) -> list[Any]:
    results = call(*(xp.asarray(each, device="cuda") if library == "torch" else xp.asarray(each) for each in operands))
    listed = list(results) if isinstance(results, tuple) else [results]
    return listed if library == "numpy" else [each.cpu() if library == "torch" else each.get() for each in listed]


def report(name: str, call: Callable[..., Any], *operands: Any) -> None:
    once = timeit.timeit(partial(from_host_arrays, call, *operands), number=1)
    # A call of many seconds is mostly its own work, and GPU time is dear.
    more = timeit.repeat(partial(from_host_arrays, call, *operands), number=1, repeat=repeats - 1 if once < 3 else 0)
    print(f"{name}: {min([once, *more])}", flush=True)


def stack(count: int, n: int) -> Any:
    return np.random.default_rng(n).standard_normal((max(2, int(count * scale)), n, n))


if library == "tiny":
    tiny = np.eye(3) + 1
    print(f"import numpy: {import_seconds}")
    for name, function in ("3 x 3 solve", np.linalg.solve), ("3 x 3 matmul", np.matmul):
        print(f"{name}: {min(timeit.repeat(partial(function, tiny, tiny), number=500, repeat=100)) / 500}")
else:
    for n, count in STACKS.items():
        a = stack(count, n)
        definite = a + a.swapaxes(1, 2) + 3 * n * np.eye(n)
        report(f"matmul {n}", xp.matmul, a, definite)
        report(f"solve {n}", xp.linalg.solve, a, a[..., :1].copy())
        for routine in ("inv", "cholesky", "eigh", "svd"):
            report(f"{routine} {n}", getattr(xp.linalg, routine), a if routine in ("inv", "svd") else definite)
    parts = stack(1500, 96)
    report("complex eigh 96", xp.linalg.eigh, (1 + 1j) * parts + (1 - 1j) * parts.swapaxes(1, 2))
