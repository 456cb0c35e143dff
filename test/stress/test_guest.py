"""Threads, fork and exit, and what the host keeps. RUNS says how often each end of a process is tried."""

import os

import pytest
from stress.test_device_faults import script
from support import BUILD, LIBBLAS, ON_DEVICE, REFERENCE, python, run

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
def test_a_process_ends_cleanly(scenario):
    for seed in range(RUNS):
        outcome = run(GUEST, scenario, seed, timeout=120, **SETTINGS)
        assert any(counts["device_calls"] for counts in outcome.report["routines"].values())
        assert outcome.stderr == ""


@pytest.mark.parametrize(
    "scenario", ["exit_during_compile", "exit_during_compile_after_a_call", "exit_from_a_thread_during_compile"]
)
def test_a_process_ends_cleanly_during_a_compile(scenario, tmp_path):
    opened = 0
    for seed in range(1, RUNS + 1):
        cold = {"XDG_CACHE_HOME": tmp_path / str(seed), "CUDA_CACHE_DISABLE": 1}
        outcome = run(GUEST, scenario, seed, timeout=120, **SETTINGS, **cold)
        opened += bool(outcome.report and outcome.report["device"])
        assert outcome.stderr == ""
    assert opened > 0


@pytest.mark.parametrize(
    "ending",
    [
        "add_destructor(), libc.exit(1)",
        "add_destructor(), time.sleep(0.3), threading.Thread(target=libc.exit, args=[1]).start()",
    ],
    ids=["from_the_main_thread_at_once", "from_another_thread_soon_after"],
)
def test_exit_waits_for_a_compiler_before_it_destroys_what_that_has_made(ending):
    code = f"""
import threading, time
libc, x = ctypes.CDLL(None), np.ones(99)
add_destructor = lambda: libc.__cxa_atexit(libc._exit, None, None)
lapack("scal", 0, x, x, 1)
fail("clBuildProgram", 1, FOR_EVER, 0)
threading.Thread(target=lapack, args=("scal", 99, 3 * x, x, 1)).start()
while control.calls == 0: time.sleep(0.001)
threading.Timer(0.6, lambda: (print("compiled", flush=True), setattr(control, "last", 0))).start()
{ending}
time.sleep(99)
"""
    assert script(code).stdout == "compiled\n"


def test_a_fork_waits_for_a_device_that_starts_after_the_fork_began():
    code = """
import os, threading, time
libc, x = ctypes.CDLL(None), np.ones(99)
lapack("scal", 0, x, x, 1)
fail("clCreateContext", 1, FOR_EVER, 0)
caller = threading.Thread(target=lapack, args=("scal", 99, 3 * x, x, 1))
@ctypes.CFUNCTYPE(None)
def start_the_device():
    caller.start()
    while control.calls == 0: time.sleep(0.001)
    threading.Timer(0.6, setattr, [control, "last", 0]).start()
libc.__register_atfork(start_the_device, None, libc._exit, None)
child = libc.fork()
print("waited" if control.last == 0 else "went on")
os.waitpid(child, 0), caller.join()
"""
    outcome = script(code)
    assert (outcome.stdout, outcome.calls("dscal")) == ("waited\n", (1, 0))


def test_multiprocessing_before_and_after_the_device_starts():
    code = f"""
import multiprocessing
def in_a_pool():
    with multiprocessing.get_context("fork").Pool(2) as pool: assert len(pool.map(multiply, [60, 70])) == 2
in_a_pool()
for _ in range({RUNS}): multiply(), in_a_pool()
"""
    assert python(code, **ON_DEVICE).calls("dgemm") == (RUNS, 0)


def test_mclapply_before_and_after_the_device_starts():
    code = f"""
a <- matrix(1, 200, 200)
product <- function(i) sum(a %*% a) == 200^3
in_children <- function() stopifnot(unlist(parallel::mclapply(1:2, product, mc.cores = 2)))
in_children()
for (i in 1:{RUNS}) {{ stopifnot(product(i)); in_children() }}
"""
    assert run("Rscript", "-e", code, **ON_DEVICE).calls("dgemm") == (RUNS, 0)
