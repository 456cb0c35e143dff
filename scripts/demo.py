"""Runs bench/multiply.py with and without the preload, and compares the two runs."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

PROGRAM = Path(__file__).resolve().parents[1] / "bench/multiply.py"


def seconds_for(size: int, result: Path, settings: dict[str, str]) -> float:
    command = [sys.executable, str(PROGRAM), str(size), str(result)]
    return float(subprocess.check_output(command, env={**os.environ, **settings}))


def main(build: Path) -> None:
    has_device = "Chosen: none" not in subprocess.check_output([build / "bin/offblas", "info"], text=True)
    size = 8192 if has_device else 1024
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        settings = {"LD_PRELOAD": str(build / "lib/liboffblas.so"), "OFFBLAS_REPORT": str(work / "report.json")}
        if not has_device:
            print("\nNo GPU was found, so this uses PoCL, which runs OpenCL on the CPU. Expect no gain.")
            settings["OFFBLAS_MODE"] = "device"
        print(f"\na @ b in NumPy, {size} x {size} doubles, best of five")
        print(f"  without offblas     {seconds_for(size, work / 'plain.npy', {}) * 1e3:.1f} ms", flush=True)
        print(f"  with offblas        {seconds_for(size, work / 'ours.npy', settings) * 1e3:.1f} ms")
        plain, ours = np.load(work / "plain.npy"), np.load(work / "ours.npy")
        print(f"  largest difference  {abs(ours - plain).max():.1e}, in elements up to {abs(plain).max():.0f}")
        report = json.loads((work / "report.json").read_text())
        calls = report["routines"]["dgemm"]
        print(f"  device              {report['device']}, for {calls['device_calls']} of the five products")
        if calls["cpu_reasons"]:
            print(f"  on the CPU          {calls['cpu_reasons']}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
