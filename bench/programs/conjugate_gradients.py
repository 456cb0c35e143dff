"""Conjugate gradients on the covariance of a Brownian motion."""

import sys
import time

import numpy as np

n, iterations = map(int, sys.argv[1:])
times = np.arange(1.0, n + 1)
a = np.minimum.outer(times, times)
b = np.sqrt(times)
x, residual, direction = np.zeros(n), b.copy(), b.copy()
start = time.perf_counter()
for _ in range(iterations):
    image = a @ direction
    old = residual @ residual
    step = old / (direction @ image)
    x += step * direction
    residual -= step * image
    direction = residual + (residual @ residual) / old * direction
print("iterations", time.perf_counter() - start)
# The energy that the method improves. Short of convergence, rounding alone moves x @ b ten times as much.
print(2 * x @ b - x @ (a @ x))
