"""matrix_vector.py N CALLS REWRITE_EVERY PAGES: repeats a @ x, on `huge` pages as NumPy has them or `small` as R."""

import mmap
import statistics
import sys
import time

import numpy as np

n, calls, rewrite_every = map(int, sys.argv[1:4])
memory = mmap.mmap(-1, 8 * n * n, mmap.MAP_PRIVATE)
memory.madvise(mmap.MADV_NOHUGEPAGE)
a = np.ndarray((n, n), buffer=memory) if sys.argv[4] == "small" else np.empty((n, n))
x = np.random.default_rng(0).random(n)
a[:] = x
total, seconds = 0.0, []
began = time.perf_counter()
for call in range(1, calls + 1):
    start = time.perf_counter()
    total += (a @ x)[call]
    seconds.append(time.perf_counter() - start)
    if rewrite_every and call % rewrite_every == 0:
        a += 1
print(*(("loop", time.perf_counter() - began) if rewrite_every else ("warm call", statistics.median(seconds[-20:]))))
print(total)
