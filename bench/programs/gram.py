"""The Gram matrix of the training rows, for each fold of a forward-chaining cross-validation."""

import sys

import numpy as np

rows, features, folds = map(int, sys.argv[1:])
data = np.random.default_rng(0).random((rows, features))
total = 0.0
for fold in range(folds):
    training = data[: rows // 2 + fold * rows // (2 * folds)]
    total += (training.T @ training)[1].mean()
print(total)
