"""soak.py SECONDS LARGEST_SIZE PRECISIONS: mixed, checked calls from eight threads."""

import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from lapack import residuals
from lapack.library import Lapack, np, wide

seconds, largest = float(sys.argv[1]), int(sys.argv[2])
shared = Lapack("d").matrix(1500, 1500)
shared_sums = shared.sum(axis=1)


def gemm(lapack, m, n, k):
    a, b, c = lapack.matrix(m, k), lapack.matrix(k, n), lapack.matrix(m, n)
    x, one = lapack.random.random(n), np.ones(1, lapack.dtype)
    right = wide(a) @ (wide(b) @ x) + wide(c) @ x
    lapack("gemm", "N", "N", m, n, k, one, a, b, one, c)
    assert abs(wide(c) @ x - right).max() < 30 * lapack.epsilon * (k + 1) * n**0.5


def gemv(lapack, n):
    """Of a matrix that the thread changes now and then, and of one that all threads share."""
    a, ones, y = lapack.matrix(n, n), np.ones(max(n, 1500)), np.empty(max(n, 1500))
    for turn in range(8):
        a[turn % n, -1] += turn % 3
        for matrix, sums in ((a, a.sum(axis=1)), (shared, shared_sums)):
            lapack("gemv", "N", *matrix.shape, ones[:1], matrix, ones, 1, 0 * ones[:1], y, 1)
            assert np.allclose(y[: len(sums)], sums, rtol=0, atol=1e-9)


def work(seed):
    random, precisions, calls = np.random.default_rng(seed), {p: Lapack(p) for p in sys.argv[3]}, 0
    while time.monotonic() < end:
        lapack = precisions[random.choice(list(precisions))]
        m, n, k = map(int, random.integers(1, largest, 3))
        check, *arguments = [
            (gemm, lapack, m, n, k),
            (gemv, precisions["d"], n),
            (residuals.gesv, lapack, m // 2 + 1, k // 8 + 1),
            (residuals.trtrs, lapack, m // 2 + 1, n, "L", "C", "N"),
            (residuals.ormqr, lapack, m // 4 + 9, n, 9, "L", True),
            (residuals.geqrf, lapack, m, n // 8 + 1),
        ][random.integers(6)]
        check(*arguments)
        calls += 1
    return calls


def peak_mebibytes_after(wait):
    time.sleep(wait)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


end = time.monotonic() + seconds
with ThreadPoolExecutor(8) as pool:
    counts = pool.map(work, range(8))
    peaks = [peak_mebibytes_after(seconds / 4) for _ in range(4)]
    print(sum(counts), "checks; peak host memory by quarters, MiB:", *peaks)
