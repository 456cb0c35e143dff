"""Times the programs of bench/programs/loops.py, each in a fresh process: plain, with no settings, and on the device.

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
from pathlib import Path

from everyday import launchers
from programs import loops


def compare(name: str, ways: dict[str, list[str]], options: argparse.Namespace) -> dict[str, float]:
    turns: dict[str, list[float]] = {way: [] for way in ways}
    answers = []
    for _ in range(options.turns):
        for way, times in turns.items():
            command = [*ways[way], sys.executable, loops.__file__, name, str(options.seconds)]
            seconds, answer = map(float, subprocess.check_output(command).split())
            times.append(seconds)
            answers.append(answer)
    if not all(math.isclose(answer, answers[0], rel_tol=1e-4) for answer in answers):
        raise SystemExit(f"{name}: the answers differ: {answers}")
    return {way: statistics.median(times) for way, times in turns.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="a build or an installation")
    parser.add_argument("--only", default="", help="a pattern for the programs' names")
    parser.add_argument("--seconds", type=float, default=3, help="of each run")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--json", type=Path, default=os.devnull, help="write the medians to this file")
    options = parser.parse_args()
    ways = {way: launchers(options.prefix, min_flops="1e6")[way] for way in ("plain", "run", "device")}
    print(f"{'ms a round':24}", *(f"{title:>9}" for title in (*ways, "gain", "/ better")))
    results = {}
    for name in filter(re.compile(options.only).search, loops.PROGRAMS):
        results[name] = times = compare(name, ways, options)
        ratios = times["plain"] / times["run"], times["run"] / min(times["plain"], times["device"])
        print(
            f"{name:24}", *(f"{cell:9.2f}" for cell in (*(1e3 * each for each in times.values()), *ratios)), flush=True
        )
        options.json.write_text(json.dumps({"version": 1, "programs": results}) + "\n")


if __name__ == "__main__":
    main()
