"""estimates.py OFFBLAS: the saving that the report estimates with the GPU hidden, beside what the GPU then saves.

Both are shares of the hidden run, from process start. Each figure is the median of its turns.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time

from everyday import PROGRAM


def once(offblas: str, call: str, **variables: str) -> tuple[float, str]:
    command = [offblas, "run", "--report", "--", sys.executable, str(PROGRAM), call, "1", "0"]
    start = time.perf_counter()
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stderr


def turn(offblas: str, call: str) -> tuple[float, float, float]:
    hidden, report = once(offblas, call, CUDA_VISIBLE_DEVICES="")
    estimate = re.search(r"or (\d+)% of the run", report)
    return hidden, float(estimate[1]) if estimate else 0, 100 * (1 - once(offblas, call)[0] / hidden)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("offblas")
    parser.add_argument("--calls", default="a @ b,solve,eigh,svd,PCA")
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    for call in options.calls.split(","):
        medians = map(statistics.median, zip(*(turn(options.offblas, call) for _ in range(options.turns)), strict=True))
        figures = dict(zip(("seconds", "estimated", "saved"), (round(each, 1) for each in medians), strict=True))
        print(json.dumps({"call": call, **figures}), flush=True)


if __name__ == "__main__":
    main()
