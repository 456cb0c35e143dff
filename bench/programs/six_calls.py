"""six_calls.py DTYPE: a newcomer's script, in d or D. It prints the seconds of each call."""

import sys
import time
from typing import Any

import numpy as np
from numpy import linalg

random = np.random.default_rng(0)
a = random.random((5000, 5000))
if sys.argv[1] == "D":
    a = a + 1j * a[::-1]
definite = a.copy()
np.fill_diagonal(definite, 2 * len(a))
calls: list[tuple[Any, ...]] = [
    (np.matmul, a, definite),
    (linalg.solve, a, a[0]),
    (linalg.cholesky, definite),
    (linalg.eigh, a[:3500, :3500]),
    (linalg.svd, a[:2500, :2500]),
    (linalg.qr, a[:, :2500]),
]
for call, *arguments in calls:
    start = time.perf_counter()
    call(*arguments)
    print(f"{time.perf_counter() - start:.2f}", end=" ")
