"""everyday_call.py NAME SCALE REPEATS [cupy]: one call that users make every day.

Prints the seconds of the first call and of each repeat, and last a number that stands for the answer.
"""

import importlib
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

name, scale, repeats = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
xp: Any = importlib.import_module("cupy") if sys.argv[4:] else np


def matrix(*shape: int) -> Any:
    return np.random.default_rng(sum(shape)).random([max(1, int(side * scale)) for side in shape])


def definite(n: int) -> Any:
    """Its triangles are equal, and its diagonal outweighs the rest."""
    side = np.linspace(0, 1, int(n * scale))
    a = abs(side - side[:, None])
    a[np.diag_indices(len(a))] = len(a) * (1 + side)
    return a


def of(module: str) -> Any:
    return importlib.import_module(module)


def fitted(model: Any, attribute: str, *data: Any) -> Any:
    return getattr(model.fit(*data), attribute)


# The call, and what makes its arguments. Only NumPy's have a CuPy form.
CALLS: dict[str, Callable[[], tuple[Any, ...]]] = {
    "a @ b": lambda: (xp.matmul, matrix(8000, 8000), matrix(8000, 8000)),
    "a @ b @ c": lambda: (lambda a, b, c: a @ b @ c, *(matrix(6000, 6000) for _ in range(3))),
    "corrcoef": lambda: (xp.corrcoef, matrix(8000, 16000)),
    "stack": lambda: (xp.matmul, matrix(1500, 512, 512), matrix(1500, 512, 512)),
    "solve": lambda: (xp.linalg.solve, matrix(8000, 8000), matrix(8000)),
    "inv": lambda: (xp.linalg.inv, matrix(6000, 6000)),
    "cholesky": lambda: (xp.linalg.cholesky, definite(8000)),
    "qr": lambda: (lambda a: xp.linalg.qr(a)[::-1], matrix(20000, 2000)),
    "eigh": lambda: (xp.linalg.eigh, definite(4000)),
    "svd": lambda: (lambda a: xp.linalg.svd(a)[1:], matrix(3000, 3000)),
    "lstsq": lambda: (lambda a, b: xp.linalg.lstsq(a, b, rcond=None)[:1], matrix(60000, 1000), matrix(60000)),
    "eig": lambda: (np.linalg.eig, matrix(1500, 1500)),
    "scipy solve": lambda: (of("scipy.linalg").solve, matrix(8000, 8000), matrix(8000)),
    "scipy eigh(a, b)": lambda: (of("scipy.linalg").eigh, definite(3000)[::-1, ::-1].copy(), definite(3000)),
    "PCA": lambda: (
        partial(fitted, of("sklearn.decomposition").PCA(svd_solver="full"), "singular_values_"),
        matrix(20000, 1500),
    ),
    "Ridge": lambda: (partial(fitted, of("sklearn.linear_model").Ridge(), "coef_"), matrix(40000, 4000), matrix(40000)),
}

call, *arguments = CALLS[name]()
for _ in range(1 + repeats):
    results: Any = None  # Frees the last ones, outside the timing.
    start = time.perf_counter()
    results = call(*map(xp.asarray, arguments))
    results = [each if xp is np else each.get() for each in (results if isinstance(results, tuple) else [results])]
    print(time.perf_counter() - start)
print(abs(results[0]).max() if name == "eig" else abs(results[0][::7]).mean())
