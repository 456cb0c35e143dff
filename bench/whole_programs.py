"""Times unmodified programs from process start, in turns with and without offblas.

A program prints lines of a label and seconds for the parts that it times itself, and last an answer, which must agree.
"""

import argparse
import json
import math
import operator
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Program:
    command: str
    turns: int = 1
    reports: bool = True  # Counting slows small calls down.
    baseline: str = ""  # The flags of `offblas run` to compare with, in place of running without it.


# For programs that gain nothing and may lose 5%, which is less than one turn's noise.
MANY = 8

PROGRAMS = {
    "expm": Program("expm.py 8192"),
    "gram": Program("gram.py 100000 4096 24"),
    "cg": Program("conjugate_gradients.py 16384 1000", 3),
    "logistic": Program("learning.py logistic 262144 1024"),
    "pca": Program("learning.py pca 32768 8192", 2),
    "mlp": Program("learning.py mlp 30000 512", MANY),
    "kmeans": Program("learning.py kmeans 200000 500", MANY),
    "small-products": Program("small_products.py 200", MANY, reports=False),
    "gemv": Program("matrix_vector.py 16384 200 0 huge"),
    "gemv-small-pages": Program("matrix_vector.py 16384 200 0 small"),
    "rewrite-1": Program("matrix_vector.py 8192 30 1 huge", MANY, baseline="--cache off"),
    "rewrite-2": Program("matrix_vector.py 8192 60 2 huge", MANY, baseline="--cache off"),
    "rewrite-5": Program("matrix_vector.py 8192 120 5 huge", MANY, baseline="--cache off"),
    "factorisations": Program("linalg.py 8192 qr solve inv cholesky"),
    "gaussian-process": Program("learning.py gaussian 8192 8"),
    "spectra": Program("linalg.py 2048 eigh svd", 2),
}
PACKAGES = {"cvxopt": 1500, "scs": 800, "faiss": 2000, "dask": 4000, "qutip": 1500, "statsmodels": 500, "numba": 2500}
PACKAGES |= {"tenpy": 256, "mne": 300}
PROGRAMS |= {f"package-{name}": Program(f"packages.py {name} {size}") for name, size in PACKAGES.items()}


def run(prefix: list[str], program: Program, seconds: dict[str, list[float]]) -> float:
    script, *arguments = program.command.split()
    command = [*prefix, sys.executable, str(Path(__file__).parent / "programs" / script), *arguments]
    start = time.perf_counter()
    *parts, answer = subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.splitlines()
    seconds["whole"].append(time.perf_counter() - start)
    for part in parts:
        label, value = part.rsplit(maxsplit=1)
        seconds[label].append(float(value))
    return float(answer)


def compare(offblas: str, name: str, program: Program, report: Path) -> dict[str, object]:
    theirs = [offblas, "run", *program.baseline.split(), "--"] if program.baseline else []
    ours = [offblas, "run", *(["--report-file", str(report)] if program.reports else []), "--"]
    without: dict[str, list[float]] = defaultdict(list)
    with_offblas: dict[str, list[float]] = defaultdict(list)
    answers = [(run(theirs, program, without), run(ours, program, with_offblas)) for _ in range(program.turns)]
    agree = all(math.isclose(*pair, rel_tol=1e-3) for pair in answers)
    if not agree:
        print(f"{name}: the answers differ: {answers}")
    use = json.loads(report.read_text() if report.exists() else '{"routines": {}, "cache": {"hits": 0}}')
    calls = sum(counts["device_calls"] for counts in use["routines"].values())
    for label in without:
        before, after = statistics.median(without[label]), statistics.median(with_offblas[label])
        # Turn by turn, since a shared host's speed can change by half between turns.
        gain = statistics.median(map(operator.truediv, without[label], with_offblas[label]))
        note = f"{calls} device calls, {use['cache']['hits']} hits" if label == "whole" else ""
        print(f"{name:19} {label:11} {before:9.4f} {after:9.4f} {gain:7.2f}x  {note}", flush=True)
    return {"command": program.command, "without": without, "with": with_offblas, "agree": agree, "report": use}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("offblas", help="bin/offblas")
    parser.add_argument("--only", default="", help="a pattern for the programs' names")
    parser.add_argument("--json", type=Path, default=os.devnull, help="write every time to this file")
    options = parser.parse_args()
    print(f"{'program':19} {'part':11} {'without':>9} {'with':>9}")
    results = {}
    with tempfile.TemporaryDirectory() as reports:
        for name, program in PROGRAMS.items():
            if re.search(options.only, name):
                results[name] = compare(options.offblas, name, program, Path(reports, name))
                options.json.write_text(json.dumps({"version": 1, "programs": results}) + "\n")
    sys.exit(0 if all(result["agree"] for result in results.values()) else 1)


if __name__ == "__main__":
    main()
