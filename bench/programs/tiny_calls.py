"""Prints the seconds that importing NumPy takes, and those of two calls on one 3 x 3 matrix.

A process's luck with its memory and its core changes all its times by more than offblas does. So each call alternates
with its twin on an empty stack, which reaches no loop, and only the difference counts.
"""

import importlib
import statistics
import time
import timeit
from functools import partial
from typing import Any

start = time.perf_counter()
np: Any = importlib.import_module("numpy")
print(f"import numpy: {time.perf_counter() - start}")

tiny, empty = np.eye(3)[None] + 1, np.empty((0, 3, 3))
for name, function in ("solve", np.linalg.solve), ("matmul", np.matmul):
    timers = [timeit.Timer(partial(function, a, a)) for a in (tiny, empty)]
    pairs = [[timer.timeit(50) / 50 for timer in timers] for _ in range(150)]
    print(f"{name}: {statistics.median(whole - outside for whole, outside in pairs)}")
