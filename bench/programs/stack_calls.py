"""stack_calls.py LIBRARY SCALE REPEATS: prints the best seconds of each call on each stack, with its transfers."""

import importlib
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

library, scale, repeats = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
xp: Any = importlib.import_module(library)
STACKS = {8: 500_000, 32: 30_000, 128: 2000, 512: 125}


def from_host_arrays(call: Callable[..., Any], *operands: Any) -> list[Any]:
    results = call(*(xp.asarray(each, device="cuda") if library == "torch" else xp.asarray(each) for each in operands))
    listed = list(results) if isinstance(results, tuple) else [results]
    return listed if library == "numpy" else [each.cpu() if library == "torch" else each.get() for each in listed]


def report(name: str, call: Callable[..., Any], *operands: Any) -> None:
    """The peers take large SVDs one by one, for many seconds. So they get an eighth of those, scaled up."""
    parts = 8 if library != "numpy" and name in ("svd 128", "svd 512") else 1
    some = [each[: len(each) // parts] for each in operands]
    once = partial(timeit.timeit, partial(from_host_arrays, call, *some), number=1)
    try:
        times = [once()]
        times += [once() for _ in range(repeats - 1 if times[0] < 1 else min(1, repeats - 1))]
    except RuntimeError:
        if library == "numpy":
            raise
        times = [float("inf")]  # It refuses so many.
    print(f"{name}: {min(times) * len(operands[0]) / len(some[0])}", flush=True)


def stack(count: int, n: int) -> Any:
    return np.random.default_rng(n).standard_normal((max(2, int(count * scale)), n, n))


for n, count in STACKS.items():
    a = stack(count, n)
    definite = a + a.swapaxes(1, 2) + 3 * n * np.eye(n)
    report(f"matmul {n}", xp.matmul, a, definite)
    report(f"solve {n}", xp.linalg.solve, a, a[..., :1].copy())
    for routine in ("inv", "cholesky", "eigh", "svd"):
        report(f"{routine} {n}", getattr(xp.linalg, routine), a if routine in ("inv", "svd") else definite)
parts = stack(1500, 96)
report("complex eigh 96", xp.linalg.eigh, (1 + 1j) * parts + (1 - 1j) * parts.swapaxes(1, 2))
