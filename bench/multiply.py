"""An ordinary NumPy program: multiply.py SIZE RESULT.npy prints the best of five times for a product."""

import sys
import time

import numpy as np


def main(size: int, result: str) -> None:
    a, b = np.random.default_rng(0).standard_normal((2, size, size))
    times = []
    for _ in range(5):
        a += 1 / size
        start = time.perf_counter()
        c = a @ b
        times.append(time.perf_counter() - start)
    np.save(result, c)
    print(min(times))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
