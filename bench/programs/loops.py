"""loops.py NAME SECONDS: a program that bench/everyday.py does not have, round after round for so long.

Prints the seconds of a round, with all starting and learning counted in, and a number that stands for the answer.
"""

import importlib
import itertools
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy import linalg

Round = Callable[[], float]


def of(module: str) -> Any:
    return importlib.import_module(module)


def matrix(*shape: int, dtype: str = "d") -> Any:
    real, imaginary = np.random.default_rng(sum(shape)).random((2, *shape)) - 0.5
    return (real + 1j * imaginary if dtype.isupper() else real).astype(dtype)


def definite(*shape: int, dtype: str = "d") -> Any:
    """Also for a stack, whose last size is the order."""
    a = matrix(*shape, shape[-1], dtype=dtype)
    return a + a.conj().swapaxes(-1, -2) + shape[-1] * np.eye(shape[-1])


def size_of(result: Any) -> float:
    first = result[0] if isinstance(result, tuple) else result
    return float(abs(np.asarray(first)[::31]).mean())


def loop(call: Callable[..., Any], *cases: tuple[Any, ...], steps: int = 8, threads: int = 1) -> Round:
    """Goes through the cases. Each step has operands of its own, so none can stay on the device."""

    def step(number: int) -> float:
        return size_of(call(*(each * (1 + number / steps) for each in cases[number % len(cases)])))

    each_of: Callable[..., Iterable[float]] = ThreadPoolExecutor(threads).map if threads > 1 else map
    return lambda: sum(each_of(step, range(steps)))


def products(*shapes: tuple[int, int, int], dtype: str = "d", **options: int) -> Round:
    return loop(np.matmul, *((matrix(m, k, dtype=dtype), matrix(k, n, dtype=dtype)) for m, n, k in shapes), **options)


def singular_values(a: Any) -> Any:
    return linalg.svd(a)[1]


def kalman_step(p: Any, f: Any, h: Any) -> Any:
    """It goes to and fro between NumPy's BLAS and SciPy's."""
    p = f @ p @ f.T
    factor = of("scipy.linalg").cho_factor(h @ p @ h.T + np.eye(len(h)))
    return p - p @ h.T @ of("scipy.linalg").cho_solve(factor, h @ p)


def self_consistent_step(h: Any) -> Any:
    """One call that gains, and several that do not."""
    values, vectors = linalg.eigh(h)
    return values + sum(abs(vectors[:, at : at + 60].T @ h).sum() for at in range(0, 360, 60)) / h.size


def power_iteration(n: int) -> Round:
    a = abs(matrix(n, n))

    def iterate() -> float:
        x = np.ones(n)
        for _ in range(40):
            x = a @ x / n
        return float(x.max() / x.min())

    return iterate


def fit(model: Any, attribute: str, *data: Any) -> Round:
    return lambda: size_of(getattr(model.fit(*data), attribute))


def regression() -> Round:
    models, x = of("statsmodels.api"), matrix(6000, 250)
    y = np.random.default_rng(1).poisson(np.exp(x[:, :9].sum(axis=1)))
    return lambda: size_of(models.GLM(y, x, family=models.families.Poisson()).fit(maxiter=3).params)


def quadratic_program(n: int) -> Round:
    terms = [of("cvxopt").matrix(each) for each in (definite(n), matrix(n), matrix(2 * n, n), np.ones(2 * n))]
    return lambda: size_of(of("cvxopt.solvers").qp(*terms, options={"show_progress": False})["x"])


def quantum_states(n: int) -> Round:
    h = of("qutip").Qobj(definite(n, dtype="D") / n)
    return lambda: size_of(h.eigenenergies()) + size_of((-1j * h).expm().full())


def nearest_neighbours() -> Round:
    index, queries = of("faiss").IndexFlatL2(512), matrix(2000, 512, dtype="f")
    index.add(matrix(20000, 512, dtype="f"))
    return lambda: size_of(index.search(queries, 5))


PROGRAMS: dict[str, Callable[[], Round]] = {
    "products_200": lambda: products((200, 200, 200)),
    "products_600": lambda: products((600, 600, 600)),
    "products_complex_500": lambda: products((500, 500, 500), dtype="D"),
    "products_single_1500": lambda: products((1500, 1500, 1500), dtype="f"),
    "products_changing": lambda: products(*itertools.product((200, 550, 1400), repeat=3), steps=27),  # type: ignore[arg-type]
    "solve_300": lambda: loop(linalg.solve, (matrix(300, 300), matrix(300))),
    "solve_1200": lambda: loop(linalg.solve, (matrix(1200, 1200), matrix(1200)), steps=4),
    "inv_complex_600": lambda: loop(linalg.inv, (matrix(600, 600, dtype="D"),), steps=4),
    "cholesky_2000": lambda: loop(linalg.cholesky, (definite(2000),), steps=2),
    "qr_600": lambda: loop(lambda a: linalg.qr(a)[1], (matrix(600, 600),), steps=4),
    "lstsq_400": lambda: loop(partial(linalg.lstsq, rcond=None), (matrix(4000, 400), matrix(4000)), steps=2),
    "eigh_500": lambda: loop(linalg.eigh, (definite(500),), steps=4),
    "eigh_changing": lambda: loop(linalg.eigh, *((definite(n),) for n in (200, 900, 280, 600, 420)), steps=5),
    "svd_complex_400": lambda: loop(singular_values, (matrix(400, 400, dtype="D"),), steps=2),
    "eig_400": lambda: loop(lambda a: np.sort(abs(linalg.eig(a)[0])), (matrix(400, 400),), steps=1),
    "kalman_800": lambda: loop(kalman_step, (definite(800), matrix(800, 800), matrix(400, 800)), steps=1),
    "self_consistent_500": lambda: loop(self_consistent_step, (definite(500),), steps=3),
    "power_iteration_5000": lambda: power_iteration(5000),
    "stack_products_512": lambda: loop(np.matmul, (matrix(24, 512, 512), matrix(24, 512, 512)), steps=1),
    "stack_solve_128": lambda: loop(linalg.solve, (matrix(60, 128, 128), matrix(60, 128, 1)), steps=1),
    "stack_eigh_complex_96": lambda: loop(linalg.eigh, (definite(20, 96, dtype="D"),), steps=1),
    "threads_products_800": lambda: products((800, 800, 800), steps=32, threads=8),
    "threads_eigh_300": lambda: loop(linalg.eigh, (definite(300),), steps=8, threads=4),
    "sklearn_nmf": lambda: fit(
        of("sklearn.decomposition").NMF(64, solver="mu", init="random", max_iter=15, random_state=0),
        "components_",
        abs(matrix(4000, 2000)),
    ),
    "sklearn_mixture": lambda: fit(
        of("sklearn.mixture").GaussianMixture(2, init_params="random", max_iter=1, random_state=0),
        "means_",
        matrix(4000, 300),
    ),
    "sklearn_kernel_ridge": lambda: fit(
        of("sklearn.kernel_ridge").KernelRidge(), "dual_coef_", matrix(2000, 600), matrix(2000)
    ),
    "statsmodels_glm": regression,
    "cvxopt_qp": lambda: quadratic_program(600),
    "qutip_states": lambda: quantum_states(500),
    "faiss_search": nearest_neighbours,
}


def repeat(one_round: Round, seconds: float) -> tuple[float, float]:
    """The seconds of a round, and the last answer."""
    warnings.simplefilter("ignore")  # Of fits that are cut short.
    start = time.perf_counter()
    for rounds in itertools.count(1):
        answer = one_round()
        if (taken := time.perf_counter() - start) >= seconds:
            return taken / rounds, answer
    raise AssertionError


if __name__ == "__main__":
    print(*repeat(PROGRAMS[sys.argv[1]](), float(sys.argv[2])))
