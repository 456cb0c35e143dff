"""general_calls.py CALL ORDER [cupy]: prints the seconds of one call from host arrays, the first or else the second."""

import importlib
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg

name, n = sys.argv[1], int(sys.argv[2])
a, b = np.random.default_rng(0).random((2, n, n)) - 0.5
if name.startswith("z"):
    a = a + 1j * b


def eig(routine: str) -> Any:
    if sys.argv[3:] != ["cupy"]:
        return getattr(np.linalg, routine)(a)
    cupy: Any = importlib.import_module("cupy")
    results = getattr(cupy.linalg, routine)(cupy.asarray(a))
    return [each.get() for each in (results if routine == "eig" else [results])]


REPEATED: dict[str, Callable[[], Any]] = {
    kind + routine: partial(eig, routine) for kind in "dz" for routine in ("eig", "eigvals")
}
FIRST: dict[str, Callable[[], Any]] = {
    "eig": lambda: np.linalg.eig(a),
    "schur": lambda: scipy.linalg.schur(a),
    "sqrtm": lambda: scipy.linalg.sqrtm(a + np.sqrt(n) * np.eye(n)),
    "lyapunov": lambda: scipy.linalg.solve_continuous_lyapunov(a - np.sqrt(n) * np.eye(n), b + b.T),
    "pivoted_qr": lambda: scipy.linalg.qr(a, pivoting=True),
    "pencil": lambda: scipy.linalg.eig(a, b),
    "riccati": lambda: scipy.linalg.solve_continuous_are(a, b[:, : n // 4], np.eye(n), np.eye(n // 4)),
}

if name in REPEATED:
    REPEATED[name]()
start = time.perf_counter()
(REPEATED | FIRST)[name]()
print(f"{name}: {time.perf_counter() - start}")
