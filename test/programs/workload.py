"""An ordinary program for the library that its argument names. It checks itself by einsum, which uses no BLAS."""

import sys

import numpy as np

N = 200
random = np.random.default_rng(0)
a, b = random.standard_normal((2, N, N))
positive = np.einsum("ki,kj", a, a) + N * np.eye(N)


def by_sums(x, y):
    return np.einsum("ik,k...->i...", x, y)


def agree(x, y):
    assert abs(x - y).max() < 1e-10, abs(x - y).max()


def use_numpy():
    agree(a @ b, by_sums(a, b))
    agree(a.T @ a, by_sums(a.T, a))
    agree(a @ b[0], by_sums(a, b[0]))
    agree(by_sums(positive, np.linalg.solve(positive, b)), b)
    lower = np.linalg.cholesky(positive)
    agree(by_sums(lower, lower.T), positive)
    values, vectors = np.linalg.eigh(positive)
    agree(by_sums(positive, vectors), vectors * values)
    u, singular, vt = np.linalg.svd(a)
    agree(by_sums(u * singular, vt), a)
    agree(by_sums(positive, np.linalg.lstsq(positive, b, rcond=None)[0]), b)
    assert np.vdot([1 + 2j, 3], [4, 5j]) == 4 + 7j


def use_scipy():
    from scipy import linalg

    agree(linalg.blas.dgemm(2, a, b, trans_a=True), 2 * by_sums(a.T, b))
    agree(by_sums(np.triu(positive), linalg.blas.dtrsm(1, positive, b)), b)
    agree(by_sums(positive, linalg.lu_solve(linalg.lu_factor(positive), b)), b)
    agree(by_sums(positive, linalg.cho_solve(linalg.cho_factor(positive), b)), b)
    values, vectors = linalg.eigh(a + a.T, positive)
    agree(by_sums(a + a.T, vectors), by_sums(positive, vectors) * values)
    assert linalg.blas.zdotc([1 + 2j, 3], [4, 5j]) == 4 + 7j


def use_sklearn():
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA, KernelPCA
    from sklearn.linear_model import LinearRegression, Ridge

    weights = Ridge(alpha=N, fit_intercept=False, solver="cholesky").fit(a, b[0]).coef_
    agree(by_sums(positive, weights), by_sums(a.T, b[0]))
    tall, centred = a[:, :50], a[:, :50] - a[:, :50].mean(axis=0)
    agree(LinearRegression().fit(tall, by_sums(tall, b[0, :50]) + 3).coef_, b[0, :50])
    pca = PCA(svd_solver="full").fit(tall)
    agree(by_sums(pca.components_.T * pca.singular_values_**2, pca.components_), by_sums(centred.T, centred))
    agree(KernelPCA(5, eigen_solver="dense").fit(tall).eigenvalues_, pca.singular_values_[:5] ** 2)
    # KMeans multiplies from OpenMP threads, by way of SciPy's pointers to the BLAS.
    labels = np.arange(600) % 4
    points = 10 * a[labels] + random.standard_normal((600, N))
    clusters = KMeans(4, init=points[:4], n_init=1).fit(points)
    assert (clusters.labels_ == labels).all()
    agree(clusters.cluster_centers_, points.reshape(-1, 4, N).mean(axis=0))


if __name__ == "__main__":
    {"numpy": use_numpy, "scipy": use_scipy, "sklearn": use_sklearn}[sys.argv[1]]()
