"""linalg.py N FUNCTION...: the whole time of numpy.linalg's functions, each after a start on a quarter of the size."""

import sys
import time

import numpy as np

n = int(sys.argv[1])
a = np.random.default_rng(0).random((n, n))
a[np.diag_indices(n)] += n / 4 + n**0.5
total = 0.0
for name in sys.argv[2:]:
    for size in (n // 4, n):
        arguments = [a[:size, :size], *([np.ones(size)] if name == "solve" else [])]
        start = time.perf_counter()
        result = getattr(np.linalg, name)(*arguments)
        seconds = time.perf_counter() - start
    print(name, seconds)
    values = result[0 if name == "eigh" else 1] if isinstance(result, tuple) else result
    total += np.log(abs(values.flat[0]))
print(total)
