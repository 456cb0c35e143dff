"""What the Python tests share: where things are, and running a program with its report."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ["BUILD_DIRECTORY"])
REFERENCE = Path(os.environ["REFERENCE_BLAS"])
PRELOAD = BUILD / "lib/liboffblas.so"
LIBBLAS = BUILD / "lib/offblas/libblas.so.3"
OFFBLAS = BUILD / "bin/offblas"
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
# The threshold passes over the tiny dot product that NumPy makes as it is imported.
ON_DEVICE = {"LD_PRELOAD": PRELOAD, "OFFBLAS_MODE": "device", "OFFBLAS_MIN_FLOPS": 10}
ON_DEVICE_FLAGS = ["--mode", "device", "--min-flops", "1e4"]


@dataclass
class Outcome:
    stdout: str
    stderr: str
    report: dict | None

    def calls(self, routine):
        counts = self.report["routines"][routine]
        return counts["device_calls"], counts["cpu_calls"]

    def reasons(self, routine):
        return self.report["routines"][routine]["cpu_reasons"]

    def on_device(self):
        return {routine for routine in self.report["routines"] if self.calls(routine)[0] > 0}


def kernels(cache):
    return sorted(path for path in (cache / "offblas").iterdir() if path.suffix != ".json")


def environment(**variables):
    return {**os.environ, **{name: str(value) for name, value in variables.items()}}


def run(*command, cwd=None, status=0, stdin="", timeout=600, **variables):
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory, "report.json")
        done = subprocess.run(
            [str(word) for word in command],
            env=environment(**{"OFFBLAS_REPORT": report, **variables}),
            cwd=cwd,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
        return Outcome(done.stdout, done.stderr, json.loads(report.read_text()) if report.exists() else None)


def offblas_run(*command, **options):
    return run(OFFBLAS, "run", *ON_DEVICE_FLAGS, "--", *command, **options)


# einsum makes no BLAS call, so it can check one.
PRELUDE = """
import numpy as np, os, sys
random = np.random.default_rng(0)
def multiply(n=300, dtype="d"):
    a, b = random.standard_normal((2, n, n)).astype(dtype)
    c = a @ b
    error = abs(c[::7] - np.einsum("ik,kj", a[::7], b)).max()
    assert error <= 4 * (n + 2) * np.finfo(dtype).eps * 4, error
    return c
"""


def python(code, **options):
    return run(sys.executable, "-c", PRELUDE + code, **options)


def under_oclgrind(*command, **variables):
    """The simulator is the worker's only driver, and must have nothing to say."""
    with tempfile.NamedTemporaryFile("r") as log:
        checks = {"OCLGRIND_DATA_RACES": 1, "OCLGRIND_CHECK_API": 1, "OCLGRIND_LOG": log.name}
        outcome = run(*command, OCL_ICD_VENDORS=OCLGRIND, timeout=3000, **checks, **variables)
        assert (log.read(), outcome.stderr) == ("", "")
    assert "Oclgrind" in outcome.report["device"]
    assert all(counts["device_calls"] > 0 == counts["cpu_calls"] for counts in outcome.report["routines"].values())
    return outcome
