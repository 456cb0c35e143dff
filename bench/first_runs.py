"""first_runs.py PREFIX DTYPE [PAUSE]: bench/programs/six_calls.py from empty caches, run after run, beside a plain run.

The second run comes PAUSE seconds after the first, which is a minute unless it is given.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = Path(__file__).parent / "programs/six_calls.py"


def timed(title: str, command: list[str], cache: str) -> None:
    start = time.perf_counter()
    caches = {"XDG_CACHE_HOME": cache, "CUDA_CACHE_PATH": cache + "/driver"}
    output = subprocess.check_output(command, env=os.environ | caches, text=True)
    print(f"{title:14} {time.perf_counter() - start:6.2f} s: {output.strip()}", flush=True)


def main(prefix: str, dtype: str, pause: str = "60") -> None:
    offblas, script = f"{prefix}/bin/offblas", [sys.executable, str(PROGRAM), dtype]
    with tempfile.TemporaryDirectory() as cache:
        timed("plain", script, cache)
        for number in range(1, 6):
            timed(f"run {number}", [offblas, "run", "--", *script], cache)
            time.sleep(float(pause) if number == 1 else 0.3)
    with tempfile.TemporaryDirectory() as cache:
        timed("prepare", [offblas, "prepare", "--precision", {"d": "d", "D": "z"}[dtype]], cache)
        timed("run 1 after it", [offblas, "run", "--", *script], cache)


if __name__ == "__main__":
    main(*sys.argv[1:])
