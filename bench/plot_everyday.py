"""Draws the README's plot from the JSON of everyday.py: plot_everyday.py RESULTS PICTURE."""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

BARS = [
    ("run", "first", "offblas, first call", "#0b6e99"),
    ("run", "repeated", "offblas, repeated", "#7fb8d4"),
    ("cupy", "repeated", "ported to CuPy, repeated", "#76b900"),
]


def main(results: Path, picture: Path) -> None:
    calls = json.loads(results.read_text())["calls"]
    figure, axes = pyplot.subplots(figsize=(12, 4.2), layout="constrained")
    for place, (way, which, label, colour) in enumerate(BARS):
        gains = {
            number + 0.28 * (place - 1): ways["plain"]["first"] / ways[way][which]
            for number, ways in enumerate(calls.values())
            if way in ways
        }
        bars = axes.bar(list(gains), [gain - 1 for gain in gains.values()], 0.28, 1, color=colour, label=label)
        axes.bar_label(bars, [f"{gain:.{int(gain < 10)}f}" for gain in gains.values()], fontsize=7)
    axes.axhline(1, color="black", linewidth=0.6)
    axes.set(yscale="log", ylabel="times faster than on the CPU", ylim=(0.7, 80))
    axes.set_yticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.set_xticks(range(len(calls)), list(calls), rotation=30, ha="right")
    axes.legend(frameon=False, ncols=3)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
