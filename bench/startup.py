"""What the preload adds to a process that makes no BLAS call: startup.py liboffblas.so."""

import os
import statistics
import sys
import time


def seconds(environment: dict[str, str]) -> float:
    start = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/true", ["true"], environment), 0)
    return time.perf_counter() - start


if __name__ == "__main__":
    turns = [(seconds({}), seconds({"LD_PRELOAD": os.path.abspath(sys.argv[1])})) for _ in range(500)]
    alone, preloaded = (statistics.median(times) * 1e3 for times in zip(*turns, strict=True))
    print(f"/bin/true: {alone:.3f} ms alone, {preloaded:.3f} ms preloaded")
