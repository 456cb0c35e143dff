"""soak.py SECONDS LARGEST_SIZE PRECISIONS: mixed, checked calls from eight threads.

Prints a line of JSON after each of five rounds, with what the process holds once the threads have ended.
"""

import ctypes
import itertools
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lapack import residuals
from lapack.library import Lapack, np, wide
from stress.layer import control, fail

ROUNDS = 5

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


def checks_of(precisions, precision, m, n, k):
    lapack = precisions[precision]
    return [
        (gemm, lapack, m, n, k),
        (gemv, precisions["d"], n),
        (residuals.gesv, lapack, m // 2 + 1, k // 8 + 1),
        (residuals.trtrs, lapack, m // 2 + 1, n, "L", "C", "N"),
        (residuals.ormqr, lapack, m // 4 + 9, n, 9, "L", True),
        (residuals.geqrf, lapack, m, n // 8 + 1),
    ]


def load_programs():
    """Each takes megabytes for good, and one for a rare shape would otherwise look like a leak in a late round."""
    precisions = {p: Lapack(p) for p in sys.argv[3]}
    for choice in itertools.product(precisions, *3 * [(1, 200)]):
        for check, *arguments in checks_of(precisions, *choice):
            if check is not gemv:  # Cache hits are for the rounds to show.
                check(*arguments)


def work(seed):
    random, precisions, calls = np.random.default_rng(seed), {p: Lapack(p) for p in sys.argv[3]}, 0
    while time.monotonic() < end:
        precision, sizes = random.choice(list(precisions)), map(int, random.integers(1, largest, 3))
        check, *arguments = checks_of(precisions, precision, *sizes)[random.integers(6)]
        check(*arguments)
        calls += 1
    return calls


class HeapUse(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("between", ctypes.c_size_t * 2),
        ("in_arenas", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def count_descriptors():
    """The cache opens a file of /proc for a moment, once a second."""
    counts = []
    for _ in range(3):
        counts.append(len(os.listdir("/proc/self/fd")))
        time.sleep(0.1)
    return min(counts)


def holdings():
    """What malloc keeps of the checks' own arrays is given back first: that is hundreds of MiB."""
    libc = ctypes.CDLL(None)
    libc.malloc_trim(0)
    libc.mallinfo2.restype = HeapUse
    heap = libc.mallinfo2()
    return {
        "resident_bytes": int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE"),
        "heap_bytes": heap.mapped + heap.in_arenas,
        "mappings": len(Path("/proc/self/maps").read_text().splitlines()),
        "programs": control.calls,
        "descriptors": count_descriptors(),
        **{name: getattr(control, name) for name in ("buffer_bytes", "buffers", "events")},
    }


def mean_buffer_bytes():
    """Until the round's end. What the pool and the cache hold at one moment depends on the last few calls' sizes."""
    samples = []
    while time.monotonic() < end:
        samples.append(control.buffer_bytes)
        time.sleep(0.05)
    return sum(samples) // len(samples)


fail("clBuildProgram", 0, 0, 0)  # Counts them, and fails none.
load_programs()
for turn in range(ROUNDS):
    end = time.monotonic() + seconds / ROUNDS
    with ThreadPoolExecutor(8) as pool:
        checks = pool.map(work, range(8 * turn, 8 * turn + 8))
        in_use = mean_buffer_bytes()
    print(json.dumps({"checks": sum(checks), "mean_buffer_bytes": in_use, **holdings()}), flush=True)
