"""Draws the README's plot from the JSON of everyday.py and loops.py: plot_programs.py RESULTS_DIRECTORY PICTURE."""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib import pyplot

OURS, PEER = "#0b6e99", "#76b900"


def draw(axes: Any, title: str, series: list[tuple[str, str, dict[str, float]]]) -> None:
    """Each series has a label, a colour and gains by name. The first has every name, and gives the order."""
    names = sorted(series[0][2], key=lambda name: -series[0][2][name])
    width = 0.8 / len(series)
    for place, (label, colour, gains) in enumerate(series):
        middles = [names.index(name) + width * (place + 0.5) - 0.4 for name in gains]
        bars = axes.bar(middles, [gain - 1 for gain in gains.values()], width, 1, color=colour, label=label)
        axes.bar_label(bars, [f"{gain:.{int(gain < 9.95)}f}" for gain in gains.values()], fontsize=8)
    axes.axhline(1, color="black", linewidth=0.6)
    axes.set(
        title=title, yscale="log", ylabel="times faster than the CPU", ylim=(0.5, 50), xlim=(-0.7, len(names) - 0.3)
    )
    axes.set_yticks([0.5, 1, 2, 5, 10, 20, 50], ["0.5", "1", "2", "5", "10", "20", "50"])
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", fontsize=9)
    axes.legend(frameon=False, ncols=2)


def main(results: Path, picture: Path) -> None:
    calls = json.loads((results / "everyday.json").read_text())["calls"]
    loops = json.loads((results / "loops.json").read_text())["programs"]

    def gains(way: str, which: str) -> dict[str, float]:
        return {name: ways["plain"]["first"] / ways[way][which] for name, ways in calls.items() if way in ways}

    figure, (above, below) = pyplot.subplots(2, figsize=(12, 8), layout="constrained")
    ours, peer = gains("run", "first"), gains("cupy", "repeated")
    draw(above, "Everyday calls", [("offblas, first call", OURS, ours), ("ported to CuPy, second call", PEER, peer)])
    ours = {name: ways["plain"] / ways["run"] for name, ways in loops.items()}
    draw(below, "Loops and packages", [("offblas, with its start", OURS, ours)])
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
