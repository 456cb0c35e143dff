"""Times everyday NumPy, SciPy and scikit-learn calls, each in a fresh process, with and without offblas.

The ways take turns, and each figure is the median of its turns. All must give the same answer.
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

PROGRAM = Path(__file__).parent / "programs/everyday_call.py"
WITH_CUPY = ["a @ b", "a @ b @ c", "corrcoef", "stack", "solve", "inv", "cholesky", "qr", "eigh", "svd", "lstsq"]
CALLS = [*WITH_CUPY, "eig", "scipy solve", "scipy eigh(a, b)", "PCA", "Ridge"]
Times = dict[str, float]


def launchers(prefix: Path, min_flops: str = "1e8") -> dict[str, list[str]]:
    """What comes before a command, for each way of running it."""
    run = [str(prefix / "bin/offblas"), "run"]
    return {
        "plain": [],
        "run": [*run, "--"],
        "device": [*run, "--mode", "device", "--min-flops", min_flops, "--"],
        "preload": ["env", f"LD_PRELOAD={prefix.resolve() / 'lib/liboffblas.so'}"],
        "cupy": [],
    }


def once(prefix: list[str], arguments: list[str]) -> tuple[Times, float]:
    start = time.perf_counter()
    lines = subprocess.check_output([*prefix, sys.executable, str(PROGRAM), *arguments], text=True).split()
    *calls, answer = map(float, lines)
    return {"first": calls[0], "repeated": calls[-1], "whole": time.perf_counter() - start}, answer


def compare(name: str, ways: dict[str, list[str]], options: argparse.Namespace) -> dict[str, Times]:
    turns: dict[str, list[Times]] = {way: [] for way in ways if way != "cupy" or name in WITH_CUPY}
    answers = []
    for turn in range(options.turns):
        for way, times in turns.items():
            if way == "cupy" and turn > 0:  # It is steady, and slow to start.
                continue
            repeats = options.repeats if way in ("run", "cupy") else 0
            seconds, answer = once(
                ways[way], [name, str(options.scale), str(repeats), *(["cupy"] if way == "cupy" else [])]
            )
            times.append(seconds)
            answers.append(answer)
    if not all(math.isclose(answer, answers[0], rel_tol=1e-6) for answer in answers):
        raise SystemExit(f"{name}: the answers differ: {answers}")
    return {
        way: {key: statistics.median(each[key] for each in times) for key in times[0]} for way, times in turns.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="a build or an installation")
    parser.add_argument("--only", default="", help="a pattern for the calls' names")
    parser.add_argument("--ways", default="plain,run,preload,cupy", help="also device, for `offblas run --mode device`")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument(
        "--repeats", type=int, default=1, help="of the call within a process, under `offblas run` and CuPy"
    )
    parser.add_argument("--scale", type=float, default=1, help="of every size")
    parser.add_argument("--json", type=Path, default=os.devnull, help="write the medians to this file")
    options = parser.parse_args()
    ways = {way: launchers(options.prefix)[way] for way in options.ways.split(",")}
    print(f"{'seconds':17}", *(f"{way + ': first, repeated, whole':>32}" for way in ways))
    results = {}
    for name in filter(re.compile(options.only).search, CALLS):
        results[name] = compare(name, ways, options)
        cells = (" ".join(f"{seconds:8.3f}" for seconds in times.values()) for times in results[name].values())
        print(f"{name:17}", *(f"{cell:>32}" for cell in cells), flush=True)
        options.json.write_text(json.dumps({"version": 1, "calls": results}) + "\n")


if __name__ == "__main__":
    main()
