"""middle_calls.py LIBRARY: prints the median seconds of a call in a loop over matrices of middling size.

The routine `copies` is what NumPy's `qr` does outside its loops: it copies the matrix, and cuts R out of that.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

xp: Any = importlib.import_module(sys.argv[1])
ORDERS = {"real": (250, 500, 1000, 2000), "complex": (250, 500, 1000)}
SECONDS = 0.4
ROUTINES: dict[str, Callable[[Any], Any]] = {
    "solve": lambda a: [xp.linalg.solve(a, a[0])],
    "qr": xp.linalg.qr,
    "copies": lambda a: [xp.triu(a.copy())],
    "eigh": xp.linalg.eigh,
    "svd": xp.linalg.svd,
}


def once(routine: str, a: Any) -> float:
    a[0, 0] += 1  # So that it cannot stay on the device.
    start = time.perf_counter()
    given = xp.asarray(a)
    results = ROUTINES[routine](given)
    for result in results if xp is not np else []:
        result.get()
    return time.perf_counter() - start


for kind, orders in ORDERS.items():
    for routine in ROUTINES:
        for n in orders:
            real, imaginary = np.random.default_rng(n).random((2, n, n))
            a = real if kind == "real" else real + 1j * imaginary
            times = [once(routine, a)]
            while len(times) < 2 or sum(times[1:]) < SECONDS:
                times.append(once(routine, a))
            print(f"{kind} {routine} {n}: {statistics.median(times[1:])}", flush=True)
