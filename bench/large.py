"""large.py PREFIX [SCALE [CAP]]: calls on the whole device, within a memory cap, and on two workers that share it.

All must give the same answer. The last columns are of the capped run: what the host held beyond the operands, and the
most that the device held.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

from stacks import cells

PROGRAM = Path(__file__).parent / "programs/large_calls.py"


def measure(prefix: str, flags: list[str], scale: str, name: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory, "report.json")
        launcher = [f"{prefix}/bin/offblas", "run", "--mode", "device", "--min-flops", "1e6", *flags]
        figures = cells([*launcher, "--report-file", str(report), "--"], PROGRAM, scale, name)
        return figures | {"device": json.loads(report.read_text())["peak_device_bytes"]}


def main(prefix: str, scale: str = "1", cap: str = "2G") -> None:
    ways = {"whole": [], "capped": ["--memory", cap], "two workers": ["--device", "gpu,gpu"]}
    print(f"{'seconds':8}", *(f"{title:>12}" for title in (*ways, "host", "device, GiB")))
    for name in ("dgesv", "dposv", "dgeqrf", "dgelsd", "dgemm"):
        whole, capped, _ = runs = [measure(prefix, flags, scale, name) for flags in ways.values()]
        if not all(math.isclose(run["answer"], whole["answer"], rel_tol=1e-7) for run in runs):
            raise SystemExit(f"{name}: the answers differ: {runs}")
        memory = f"{capped['growth']:+12.1%} {capped['device'] / 2**30:12.2f}"
        print(f"{name:8}", *(f"{run['seconds']:12.3f}" for run in runs), memory, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
