"""The transition matrix of a Markov chain over a long time, by SciPy's matrix exponential."""

import sys

import numpy as np
from scipy.linalg import expm

n = int(sys.argv[1])
rates = np.random.default_rng(0).random((n, n))
rates[np.diag_indices(n)] -= rates.sum(axis=1)
rates *= 1000
print(expm(rates)[0, 0] * n)
