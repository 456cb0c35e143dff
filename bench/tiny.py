"""tiny.py PREFIX [TURNS]: what a bare preload and `offblas run` add to importing NumPy, and to its tiniest calls.

A figure is the lower quartile of its processes. A second series of plain ones shows the noise.
"""

import statistics
import sys
import time
from pathlib import Path

from everyday import launchers
from stacks import cells

PROGRAM = Path(__file__).parent / "programs/tiny_calls.py"


def main(prefix: str, count: str = "30") -> None:
    known = launchers(Path(prefix))
    ways = {"plain": [], "plain again": [], "preload": known["preload"], "run": known["run"]}
    turns = []
    for _ in range(int(count)):
        turns.append([cells(launcher, PROGRAM) for launcher in ways.values()])
        time.sleep(0.3)  # A spare that is still ending would disturb the next process.
    print(f"{'microseconds':14}", *(f"{way:>12}" for way in ways))
    for name in turns[0][0]:
        plain, *others = (1e6 * statistics.quantiles(each[name] for each in way)[0] for way in zip(*turns, strict=True))
        print(f"{name:14} {plain:12.3f}", *(f"{other - plain:+12.3f}" for other in others))


if __name__ == "__main__":
    main(*sys.argv[1:])
