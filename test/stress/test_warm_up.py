"""A spare worker compiles the likely kernels while the cores are idle. The simulator is a GPU."""

import sys

from stress.test_worker import WORKERS
from support import OFFBLAS, run

PRELUDE = """
import json, os, subprocess, sys, time
def compiled(path=os.environ["XDG_CACHE_HOME"] + "/offblas/measurements.json"):
    return len(json.load(open(path))["devices"][0]["compiled"]) if os.path.exists(path) else 0
"""


def beside_a_spare(code, cache):
    simulator = {"OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so", "XDG_CACHE_HOME": cache}
    return run(
        OFFBLAS,
        "run",
        "--device",
        "gpu",
        "--",
        sys.executable,
        "-c",
        WORKERS + PRELUDE + code,
        timeout=100,
        **simulator,
    )


def test_it_compiles_while_it_waits(tmp_path):
    beside_a_spare("while compiled() < 18: time.sleep(0.1)", tmp_path)
    assert len(list((tmp_path / "offblas").glob("*.bin"))) >= 18


def test_it_halts_while_the_cores_are_busy_and_then_goes_on(tmp_path):
    """The busy processes yield, as those of a CPU BLAS do, which would let a thread of any priority run."""
    code = """
import glob
while compiled() == 0: time.sleep(0.01)
(worker,) = [f"/proc/{process}" for process in workers()]
spin = "import os\\nwhile True: sum(range(20000)), os.sched_yield()"
busy = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(2 * len(os.sched_getaffinity(0)))]
def is_halted():
    tasks = [open(task + "/stat").read().split() for task in glob.glob(worker + "/task/*")]
    return [fields[2] for fields in tasks if int(fields[40]) == os.SCHED_IDLE] == ["S"]
try:
    while not all(is_halted() and time.sleep(0.01) is None for _ in range(10)): assert compiled() < 18
finally:
    for process in busy: process.kill()
while compiled() < 18: time.sleep(0.1)
"""
    beside_a_spare(code, tmp_path)
