"""scikit-learn's estimators on random data: learning.py ESTIMATOR ROWS FEATURES."""

import sys
import time
import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

warnings.simplefilter("ignore")  # The iterations are counted out, converged or not.
name, rows, features = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
random = np.random.default_rng(0)
data = random.random((rows, features), dtype=np.float32 if name == "mlp" else np.float64)
signal = data[:, :4].sum(axis=1) + random.random(rows)
labels = signal > 2.5

start = time.perf_counter()
if name == "logistic":
    answer = LogisticRegression(max_iter=200, tol=0).fit(data, labels).score(data[:9999], labels[:9999])
elif name == "pca":
    answer = PCA(50, svd_solver="randomized", copy=False, random_state=0).fit(data).singular_values_[0]
elif name == "mlp":
    answer = MLPClassifier((512, 512), max_iter=3, random_state=0).fit(data, labels).loss_
elif name == "kmeans":
    answer = KMeans(64, init="random", n_init=1, max_iter=60, tol=0, random_state=0).fit(data).inertia_
else:
    answer = GaussianProcessRegressor(alpha=0.1, optimizer=None).fit(data, signal).predict(data, True)[1].mean()
print("fit", time.perf_counter() - start)
print(answer)
