"""Draws the plot in docs/benchmarks.md from the JSON of bench/run: plot.py RESULTS_DIRECTORY PICTURE."""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib import pyplot

COLOURS = {"offblas": "#0b6e99", "NVBLAS": "#76b900", "cuBLAS": "#76b900", "OpenBLAS": "#8a8a8a"}


def best_rates(directory: Path, *names: str) -> dict[tuple[str, str, int], float]:
    """TFLOP/s of untransposed square products by library, routine and size, at each library's best setting."""
    rates: dict[tuple[str, str, int], float] = {}
    for name in names:
        for result in json.loads((directory / f"{name}.json").read_text())["results"]:
            if result.get("options") == "NN" and result["m"] == result["n"] == result["k"]:
                key = (result["library"].split("-")[0], result["routine"], result["n"])
                rates[key] = max(rates.get(key, 0), result["flops"] / result["seconds"] / 1e12)
    return rates


def draw_from_host(axes: Any, rates: dict[tuple[str, str, int], float], routine: str) -> None:
    sizes = sorted({n for _, each, n in rates if each == routine})
    for library in ["offblas", "NVBLAS", "OpenBLAS"]:
        axes.plot(
            [str(n) for n in sizes],
            [rates[library, routine, n] for n in sizes],
            "o-",
            color=COLOURS[library],
            label=library,
        )
    axes.set(title=f"{routine} from host arrays", xlabel="n", ylabel="TFLOP/s", ylim=(0, None))
    axes.legend(frameon=False)


def draw_resident(axes: Any, rates: dict[tuple[str, str, int], float]) -> None:
    routines = ["hgemm", "sgemm", "dgemm", "cgemm", "zgemm"]
    shares = [100 * rates["offblas", routine, 8192] / rates["cuBLAS", routine, 8192] for routine in routines]
    axes.bar_label(axes.bar(routines, shares, color=COLOURS["offblas"]), fmt="%.0f%%")
    axes.axhline(100, color=COLOURS["cuBLAS"], linewidth=0.6, zorder=0)
    axes.set(title="Resident data, n = 8192", ylabel="% of cuBLAS", ylim=(0, 115))


def main(directory: Path, picture: Path) -> None:
    figure, (first, second, third) = pyplot.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
    from_host = best_rates(directory, "gemm")
    draw_from_host(first, from_host, "dgemm")
    draw_from_host(second, from_host, "sgemm")
    draw_resident(third, best_rates(directory, "kernels", "cublas"))
    figure.suptitle(json.loads((directory / "gemm.json").read_text())["device"])
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
