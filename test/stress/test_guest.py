"""Threads, fork and exit, and what the host keeps. RUNS says how often each end of a process is tried."""

import os
import sys
from itertools import product

import pytest
from stress.test_device_faults import script
from support import BUILD, LIBBLAS, PRELUDE, REFERENCE, offblas_run, run

GUEST = BUILD / "test/stress/guest"
# The reference has no threads of its own, whose troubles with fork and exit are not ours.
SETTINGS = {"TESTED_BLAS": LIBBLAS, "OFFBLAS_MODE": "device", "OFFBLAS_CPU_BLAS": REFERENCE}
RUNS = int(os.environ.get("RUNS", "3"))


@pytest.mark.parametrize(
    ("scenario", "calls"),
    [("sixteen_threads", 32), ("openmp", 32), ("small_stack", 1), ("neighbours", 20), ("surroundings", 3)],
)
def test_callers_get_right_results_and_keep_what_is_theirs(scenario, calls):
    outcome = run(GUEST, scenario, **SETTINGS)
    assert (outcome.calls("dgemm"), outcome.stdout, outcome.stderr) == ((calls, 0), "", "")


@pytest.mark.parametrize("seed", range(RUNS))
@pytest.mark.parametrize(
    "scenario",
    [
        "fork_before_and_after",
        "fork_during_start",
        "start_during_fork",
        "fork_during_call",
        "exit_under_a_call",
        "exit_from_a_thread_under_a_call",
        "atexit",
        "first_call_in_atexit",
        "dlclose",
    ],
)
def test_a_process_ends_cleanly(scenario, seed):
    outcome = run(GUEST, scenario, seed, timeout=120, **SETTINGS)
    assert any(counts["device_calls"] for counts in outcome.report["routines"].values())
    assert outcome.stderr == ""


@pytest.mark.parametrize("seed", range(1, RUNS + 1))
@pytest.mark.parametrize("scenario", ["exit_during_compile", "exit_from_a_thread_during_compile"])
def test_a_process_ends_cleanly_during_a_compile(scenario, seed, tmp_path):
    outcome = run(GUEST, scenario, seed, timeout=120, **SETTINGS, XDG_CACHE_HOME=tmp_path, CUDA_CACHE_DISABLE=1)
    assert outcome.report is not None
    assert outcome.stderr == ""


def test_exit_waits_for_no_compiler():
    code = """
import threading, time
x = np.ones(99)
fail("clBuildProgram", 1, FOR_EVER, 0)
threading.Thread(target=lapack, args=("scal", 99, 3 * x, x, 1)).start()
while control.calls == 0: time.sleep(0.001)
threading.Thread(target=ctypes.CDLL(None).exit, args=[0]).start()
time.sleep(999)
"""
    assert script(code, timeout=100).stderr == ""


@pytest.mark.parametrize("mode", ["auto", "device"])
@pytest.mark.parametrize(
    ("scenario", "seed"),
    [*product(["cancellation", "exit_from_a_handler", "longjmp"], range(RUNS)), ("last_thread_returns", 0)],
)
def test_a_thread_may_leave_at_any_moment(scenario, seed, mode):
    outcome = run(GUEST, scenario, seed, timeout=120, **SETTINGS | {"OFFBLAS_MODE": mode})
    assert outcome.stderr == ""
    if mode == "device" and scenario != "exit_from_a_handler":
        assert outcome.calls("dgemm")[0] > 0 == outcome.calls("dgemm")[1]


@pytest.mark.parametrize(
    "scenario", ["reaps_its_children", "ignores_its_children", "clears_its_environment", "closes_its_descriptors"]
)
def test_a_program_may_have_its_own_ways_while_a_kernel_compiles(scenario, tmp_path):
    outcome = run(GUEST, scenario, **SETTINGS, XDG_CACHE_HOME=tmp_path)
    assert outcome.calls("dscal")[0] > 0
    assert list((tmp_path / "offblas").glob("*.bin"))


@pytest.mark.parametrize("limit", ["-v 200000", "-v 500000", "-f 1"])
def test_a_limit_that_the_driver_cannot_keep_leaves_the_call_to_the_cpu(limit, tmp_path):
    outcome = run(
        "sh",
        "-c",
        f"ulimit {limit}; exec {GUEST} one_call",
        **SETTINGS,
        XDG_CACHE_HOME=tmp_path,
        OFFBLAS_REPORT="stderr",
    )
    assert "dscal" in outcome.stderr


def test_multiprocessing_before_and_after_the_device_starts():
    code = f"""
import multiprocessing
def in_a_pool():
    with multiprocessing.get_context("fork").Pool(2) as pool: assert len(pool.map(multiply, [60, 70])) == 2
in_a_pool()
for _ in range({RUNS}): multiply(), in_a_pool()
"""
    assert offblas_run(sys.executable, "-c", PRELUDE + code).calls("dgemm") == (2 + 3 * RUNS, 0)


def test_mclapply_before_and_after_the_device_starts():
    code = f"""
a <- matrix(1, 200, 200)
product <- function(i) sum(a %*% a) == 200^3
in_children <- function() stopifnot(unlist(parallel::mclapply(1:2, product, mc.cores = 2)))
in_children()
for (i in 1:{RUNS}) {{ stopifnot(product(i)); in_children() }}
"""
    assert offblas_run("Rscript", "-e", code).calls("dgemm") == (2 + 3 * RUNS, 0)
