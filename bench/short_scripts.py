"""short_scripts.py PREFIX TURNS CASE...: scripts of one short call, from process start, with and without offblas.

A case is a call of NumPy's and its size, such as matmul:2000. With "cold" among them, every run has empty caches.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from everyday import launchers

SCRIPT = """
import sys, time, numpy as np
name, n = sys.argv[1].split(":")
a = np.random.default_rng(0).random((int(n), int(n)))
start = time.perf_counter()
getattr(np.linalg, name)(*{"matmul": (a, a), "solve": (a, a[0])}.get(name, (a,)))
print(time.perf_counter() - start)
"""


def once(prefix: list[str], case: str, is_cold: bool) -> tuple[float, float]:
    """The seconds of the whole script, and of its call."""
    with tempfile.TemporaryDirectory() as empty:
        caches = {"XDG_CACHE_HOME": empty, "CUDA_CACHE_PATH": empty} if is_cold else {}
        start = time.perf_counter()
        call = subprocess.check_output([*prefix, sys.executable, "-c", SCRIPT, case], env=os.environ | caches)
        whole = time.perf_counter() - start
        if prefix:  # A worker that is still ending, or its compilers, would disturb the next run.
            time.sleep(5 if is_cold else 0.3)
    return whole, float(call)


def main(build: Path, turns: int, cases: list[str]) -> None:
    ways = {way: launchers(build)[way] for way in ("plain", "run", "preload")}
    print(f"{'seconds':14}", *(f"{way + ': whole, noise, call':>28}" for way in ways))
    for case in (case for case in cases if case != "cold"):
        runs = [[once(prefix, case, "cold" in cases) for prefix in ways.values()] for _ in range(turns)]
        cells = []
        for of_a_way in zip(*runs, strict=True):
            low, whole, high = statistics.quantiles((whole for whole, _ in of_a_way), method="inclusive")
            cells.append(f"{whole:.3f} {high - low:.3f} {statistics.median(call for _, call in of_a_way):.3f}")
        print(f"{case:14}", *(f"{cell:>28}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
