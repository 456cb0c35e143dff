"""A spare worker compiles the likely kernels while the cores are idle. The simulator is a GPU."""

import json
import sys

from stress.test_worker import WORKERS
from support import OCLGRIND, OFFBLAS, REFERENCE, run

LIKELY = 19
PRELUDE = """
import glob, json, os, subprocess, sys, time
def compiled(path=os.environ["XDG_CACHE_HOME"] + "/offblas/measurements.json"):
    return len(json.load(open(path))["devices"][0]["compiled"]) if os.path.exists(path) else 0
def compiler_is_halted():
    (worker,) = workers()
    for _ in range(10):
        tasks = [open(task + "/stat").read().split() for task in glob.glob(f"/proc/{worker}/task/*")]
        if [fields[2] for fields in tasks if int(fields[40]) == os.SCHED_IDLE] != ["S"]: return False
        time.sleep(0.01)
    return True
"""


def beside_a_spare(code, cache, **variables):
    simulator = {"OCL_ICD_VENDORS": OCLGRIND.resolve(strict=True), "XDG_CACHE_HOME": cache}
    return run(
        OFFBLAS,
        "run",
        "--device",
        "gpu",
        "--",
        sys.executable,
        "-c",
        f"LIKELY = {LIKELY}\n" + WORKERS + PRELUDE + code,
        timeout=100,
        **simulator,
        **variables,
    )


def test_it_compiles_while_it_waits_and_later_loads_those_before_it_compiles_any_other(tmp_path):
    beside_a_spare("while compiled() < LIKELY: time.sleep(0.1)", tmp_path)
    assert len(list((tmp_path / "offblas").glob("*.bin"))) >= LIKELY

    # Each load now leaves a file, and only the most wanted kernel counts as not compiled.
    for binary in (tmp_path / "offblas").glob("*.bin"):
        binary.unlink()
    measurements = json.loads((path := tmp_path / "offblas/measurements.json").read_text())
    (device,) = measurements["devices"]
    device["compiled"] = [name for name in device["compiled"] if not name.startswith("gemm dd ")]
    assert len(device["compiled"]) == LIKELY - 1
    path.write_text(json.dumps(measurements))
    code = (
        "while compiled() < LIKELY: time.sleep(0.01)\nprint(len(glob.glob(os.environ['XDG_CACHE_HOME'] + '/*/*.bin')))"
    )
    assert int(beside_a_spare(code, tmp_path).stdout) >= LIKELY


def test_it_halts_while_the_cores_are_busy_and_then_goes_on(tmp_path):
    """The busy processes yield, as those of a CPU BLAS do, which would let a thread of any priority run."""
    code = """
while compiled() == 0: time.sleep(0.01)
spin = "import os\\nwhile True: sum(range(20000)), os.sched_yield()"
busy = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(2 * len(os.sched_getaffinity(0)))]
try:
    while not compiler_is_halted(): assert compiled() < LIKELY
finally:
    for process in busy: process.kill()
while compiled() < LIKELY: time.sleep(0.1)
"""
    beside_a_spare(code, tmp_path)


def test_it_halts_during_a_large_call_even_on_one_core(tmp_path):
    code = """
import numpy as np, threading
while compiled() == 0: time.sleep(0.01)
a = np.ones((1500, 1500))
call = threading.Thread(target=np.matmul, args=(a, a + 1))
call.start()
while not compiler_is_halted(): assert call.is_alive() and time.sleep(0.01) is None
assert call.is_alive()
while compiled() < LIKELY: time.sleep(0.1)
"""
    outcome = beside_a_spare(code, tmp_path, OFFBLAS_CPU_BLAS=REFERENCE, OPENBLAS_NUM_THREADS=1)
    assert outcome.reasons("dgemm") == {"too_little_work": 1}
