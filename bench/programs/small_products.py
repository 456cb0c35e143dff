"""A hundred thousand 8 x 8 products, over and over."""

import sys

import numpy as np

a, b, c = np.random.default_rng(0).random((3, 100_000, 8, 8))
for _ in range(int(sys.argv[1])):
    np.matmul(a, b, out=c)
print(c.sum())
