"""packages.py NAME SIZE: one of the calls of docs/packages.md. Prints its seconds, and a number for its answer."""

import importlib
import logging
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

random = np.random.default_rng(0)
Call = Callable[[], Any]


def of(module: str) -> Any:
    return importlib.import_module(module)


def definite(n: int) -> Any:
    a = random.standard_normal((n, n))
    return (a + a.T) / np.sqrt(8 * n) + 1.5 * np.eye(n)


def cvxopt(n: int) -> Call:
    """A quadratic programme in n variables, with twice as many dense constraints."""
    data = definite(n), random.standard_normal(n), random.standard_normal((2 * n, n)), np.ones(2 * n)
    problem = [of("cvxopt").matrix(part) for part in data]
    return lambda: of("cvxopt.solvers").qp(*problem, options={"show_progress": False})["primal objective"]


def scs(n: int) -> Call:
    """The least eigenvalue of a matrix of order n, as a semidefinite programme."""
    weights = np.where(np.eye(n, dtype=bool), 1, np.sqrt(2))
    packed_identity, packed = (part[np.triu_indices(n)] for part in (np.eye(n), definite(n) * weights))
    data = {"A": of("scipy.sparse").csc_matrix(packed_identity[:, None]), "b": packed, "c": np.array([-1.0])}
    solver = of("scs").SCS(data, {"s": [n]}, linear_solver="qdldl", max_iters=25, verbose=False)
    return lambda: solver.solve()["x"][0]


def faiss(n: int) -> Call:
    """Reducing 20 n vectors of n dimensions to half as many."""
    vectors = random.random((20 * n, n), "f")

    def reduce() -> Any:
        transform = of("faiss").PCAMatrix(n, n // 2)
        transform.train(vectors)
        return transform.apply(vectors).var()

    return reduce


def dask(n: int) -> Call:
    """A product in chunks of order n."""
    a = of("dask.array").from_array(random.random((2 * n, 2 * n)), chunks=n, name=False)
    return lambda: (a @ (a + 1)).sum().compute()


def qutip(n: int) -> Call:
    """The spectrum and the propagator of a Hamiltonian with n states."""
    lowering = of("qutip").destroy(n)
    hamiltonian = (lowering.dag() * lowering / n + lowering + lowering.dag()).to("dense")
    return lambda: hamiltonian.eigenstates()[0][0] + abs((-1j * hamiltonian).expm().tr())


def statsmodels(n: int) -> Call:
    """A logistic model with n predictors and 20 n observations."""
    api = of("statsmodels.api")
    x = random.standard_normal((20 * n, n))
    y = (x[:, 0] + 2 * random.standard_normal(len(x)) > 0).astype(float)
    return lambda: api.GLM(y, x, family=api.families.Binomial()).fit().llf


def numba(n: int) -> Call:
    """Products and solves of order n in a compiled loop."""

    def iterate(a: Any) -> Any:
        x = a.copy()
        for _ in range(10):
            x = np.linalg.solve(a, a @ x).copy()
        return np.trace(x)

    compiled, a = of("numba").njit(iterate), definite(n)
    compiled(np.eye(2))
    return lambda: compiled(a)


def tenpy(n: int) -> Call:
    """Sweeps of DMRG on a spin chain with no conserved charge, at a bond dimension of n."""
    sites = 2 * n.bit_length()
    np.random.seed(0)
    model = of("tenpy").SpinChain({"L": sites, "conserve": None, "bc_MPS": "finite"})
    state = of("tenpy").MPS.from_desired_bond_dimension(model.lat.mps_sites(), n, unit_cell_width=sites)
    options = {"trunc_params": {"chi_max": n, "svd_min": None}, "max_sweeps": 1, "max_trunc_err": 1}
    return lambda: of("tenpy").TwoSiteDMRGEngine(state, model, options).run()[0]


def mne(n: int) -> Call:
    """Independent components of n channels."""
    module = of("mne")
    module.set_log_level("ERROR")
    signals = definite(n) @ random.laplace(size=(n, 100 * n))
    raw = module.io.RawArray(signals, module.create_info(n, 250, "eeg"))
    ica = module.preprocessing.ICA(n_components=n, max_iter=20, random_state=0)
    return lambda: ica.fit(raw).pca_explained_variance_[0]


PACKAGES = {call.__name__: call for call in (cvxopt, scs, faiss, dask, qutip, statsmodels, numba, tenpy, mne)}


def main(name: str, size: str) -> None:
    logging.disable()
    warnings.simplefilter("ignore")  # Iterations are cut short, so that each run does the same work.
    call = PACKAGES[name](int(size))
    start = time.perf_counter()
    answer = float(call())
    print(f"call {time.perf_counter() - start}\n{answer}")


if __name__ == "__main__":
    main(*sys.argv[1:])
