"""Calling LAPACK through the preload, and past it, on arrays with NaN wherever nothing may be read or written.

TESTED_LAPACK names the program's own library. It is loaded before NumPy's, so that offblas finds it first.
"""

import ctypes
import os

OWN = ctypes.CDLL(os.environ["TESTED_LAPACK"])
OURS = ctypes.CDLL(os.environ["BUILD_DIRECTORY"] + "/lib/liboffblas.so")

import numpy as np  # noqa: E402

INTEGER = np.int64 if "lapack64" in os.environ["TESTED_LAPACK"] else np.int32
TYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
THRESHOLD = 30  # Of LAPACK's own testers.


class Lapack:
    def __init__(self, precision, library=OURS):
        self.precision, self.library = precision, library
        self.dtype = TYPES[precision]
        self.is_complex = precision in "cz"
        self.adjoint = "C" if self.is_complex else "T"
        self.epsilon = np.finfo(self.dtype).eps
        self.random = np.random.default_rng(0)

    def own(self):
        return Lapack(self.precision, OWN)

    def __call__(self, name, *arguments):
        """A matrix stands for its pointer and leading dimension. Returns info."""
        name = name.replace("or", "un") if self.is_complex else name
        passed = []
        for argument in (*arguments, np.full(1, 99, INTEGER)):
            if isinstance(argument, str):
                passed.append(np.array(argument, "S"))
            else:
                passed.append(argument if isinstance(argument, np.ndarray) else np.array(argument, INTEGER))
                if passed[-1].ndim == 2:
                    passed.append(np.array(argument.base.shape[0], INTEGER))
        lengths = [ctypes.c_size_t(1)] * 4
        getattr(self.library, f"{self.precision}{name}_")(*(ctypes.c_void_p(x.ctypes.data) for x in passed), *lengths)
        for matrix in (each for each in passed if each.ndim == 2):
            assert np.isnan(matrix.base[len(matrix) :]).all(), f"{name} wrote past a column"
        return int(passed[-1][0])

    def work(self, size):
        return np.empty(size, self.dtype), size

    def matrix(self, rows, cols, condition=None):
        values = self.random.standard_normal((rows, cols)) + 1j * self.random.standard_normal((rows, cols))
        values = values if self.is_complex else values.real
        if condition:
            left, singular, right = np.linalg.svd(values, full_matrices=False)
            values = left * np.geomspace(1, 1 / condition, len(singular)) @ right
        return self.padded(values)

    def padded(self, values, stored=True):
        storage = np.full((len(values) + 3, values.shape[1]), np.nan, self.dtype, order="F")
        storage[:-3] = np.where(stored, values, np.nan)
        return storage[:-3]

    def expect_small(self, residual, size, *factors):
        """LAPACK's ratio: the residual's 1-norm over the size, epsilon, and the factors' 1-norms."""
        ratio = norm(residual) / size / self.epsilon
        for factor in factors:
            ratio /= norm(factor)
        assert ratio < THRESHOLD, ratio


def wide(values):
    return np.asarray(values, np.result_type(values, np.float64))


def norm(values):
    return np.abs(wide(values)).sum(axis=0).max()


def adjoint(values):
    return wide(values).conj().T


def applied(trans, values):
    return {"N": wide(values), "T": wide(values).T, "C": adjoint(values)}[trans]


def triangle(uplo, n, diagonal=True):
    lower = np.tri(n, k=0 if diagonal else -1, dtype=bool)
    return lower if uplo == "L" else lower.T
