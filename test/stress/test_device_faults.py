"""Whichever call to the device fails, the result is right, nothing leaks, and stderr gets one line.

FAULT_STRIDE is 1 to fail every call in turn. The default run fails a few of each routine's.
FAULT_JOBS says how many processes share each sweep.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUILD, REFERENCE, SOURCE, run

SETTINGS = {
    "LD_PRELOAD": BUILD / "test/stress/libfailing_malloc.so",
    "OFFBLAS_MODE": "device",
    "XDG_CONFIG_HOME": SOURCE / "test/configs/small_chunks",
    "TESTED_LAPACK": REFERENCE.parents[1] / "lapack/liblapack.so.3",
    "OPENBLAS_NUM_THREADS": 1,
}
BLAS = ["gemm", "symm", "trmm", "trsm", "axpy"]
LAPACK = [
    "gesv",
    "wide_getrf",
    "singular_gesv",
    "getrs",
    "getri",
    "posv",
    "indefinite_posv",
    "potri",
    "trtri",
    "geqrf",
    "wide_geqrf",
    "orgqr",
    "ormqr",
]
WHOLE = ["syevd", "sygvd", "gesdd", "gelss", "sysv", "gecon", "gels", "gehrd", "gees", "geqp3"]
WHOLE += ["geev", "trsyl", "gelsy", "pstrf"] if "FAULT_STRIDE" in os.environ else []

# Accumulating, resident, in place, and the factorisations, each with the default run's stride.
OF_EACH_KIND = {"gemm": 53, "gemv": 53, "trsm": 71, "gesv": 73, "posv": 199, "geqrf": 199}
OF_EACH_KIND |= {"small_syevr": 149, "small_gelsd": 211}
LARGE = dict.fromkeys(["gesv", "singular_gesv", "getri", "posv", "indefinite_posv", "potri"], 2003)
LARGE |= dict.fromkeys(["geqrf", "orgqr", "gelsd", "gesdd"], 5003)


def sweep(case, fault, stride, **settings):
    stride = os.environ.get("FAULT_STRIDE", stride)
    command = sys.executable, SOURCE / "test/stress/sweep.py", case, fault, stride
    timeout = None if "FAULT_STRIDE" in os.environ else 3000  # A whole sweep may take hours, under CTest's limit.
    jobs = int(os.environ.get("FAULT_JOBS", "1"))

    def share(job):
        return map(int, run(*command, job, jobs, timeout=timeout, **SETTINGS, **settings).stdout.split())

    with ThreadPoolExecutor(jobs) as pool:
        return tuple(map(sum, zip(*pool.map(share, range(jobs)), strict=True)))


def script(code, **settings):
    prelude = "from lapack.library import *; from lapack.residuals import *; from stress.layer import *\n"
    return run(sys.executable, "-c", prelude + "lapack = Lapack('d')\n" + code, **{**SETTINGS, **settings})


@pytest.mark.parametrize("case", BLAS + LAPACK)
def test_the_cpu_finishes_from_what_was_committed(case):
    # Timing decides how often a task's status comes down, so any stride could miss its few later downloads.
    failures, part_way = sweep(case, "lost_in_download", 1 if case in LAPACK else 4)
    assert failures > part_way > 0


def test_the_cpu_finishes_an_emulated_product_too():
    failures, part_way = sweep("gemm", "lost_in_download", 4, OFFBLAS_FP64="emulated")
    assert failures > part_way > 0


@pytest.mark.parametrize("case", WHOLE)
def test_a_result_that_comes_whole_leaves_the_cpu_its_inputs_whichever_download_fails(case):
    failures, part_way = sweep(case, "lost_in_download", 1)
    assert failures > part_way == 0


@pytest.mark.parametrize(
    "fault", ["lost_device", "one_error", "memory_runs_short", "memory_stays_out", "killed", "host_memory"]
)
@pytest.mark.parametrize(("case", "stride"), OF_EACH_KIND.items())
def test_any_call_may_fail(case, stride, fault):
    stride *= 3 if fault == "host_memory" and case in ("gemm", "gemv") else 1
    assert sweep(case, fault, stride)[0] > 0


@pytest.mark.parametrize("fault", ["lost_device", "memory_runs_short"])
@pytest.mark.parametrize(("case", "stride"), LARGE.items())
def test_any_call_may_fail_for_a_matrix_that_is_larger_than_the_device(case, stride, fault):
    failures, part_way = sweep(f"large_{case}", fault, stride, OFFBLAS_MEMORY="512K")
    assert failures > 0
    assert fault != "lost_device" or (part_way == 0) == (case in ("gelsd", "gesdd"))


@pytest.mark.parametrize(("case", "stride"), OF_EACH_KIND.items())
def test_a_kernel_may_fail_while_the_commands_after_it_succeed(case, stride):
    """On a driver that allows it, which NVIDIA's does not."""
    failures, _ = sweep(case, "one_kernel", stride // 3, OFFBLAS_DEVICE="cpu")
    assert failures > 0


@pytest.mark.parametrize("fault", ["one_error", "memory_runs_short", "killed"])
def test_a_failure_may_meet_the_calls_of_several_threads(fault):
    failures, _ = sweep("threads", fault, 97)
    assert failures > 0


def test_one_calls_uploads_go_on_beside_anothers_kernels():
    """The kernels are slow. Both calls are then on the device before the first has ended."""
    code = """
import threading, time
from stress.cases import CASES
check, *arguments = CASES["gemm"]
check(lapack, *arguments)
alone, control.launch_microseconds = control.buffer_bytes, 2000
threads = [threading.Thread(target=check, args=(Lapack("d"), *arguments)) for _ in range(3)]
for thread in threads: thread.start()
for thread in threads: thread.join()
assert control.buffer_bytes > alone + 260 * 600 * 8
"""
    assert script(code, OFFBLAS_CACHE="off").calls("dgemm") == (4, 0)


def test_nothing_is_staged_in_a_ring_that_the_driver_is_still_pinning():
    """The second run has nothing to vet or measure, so its call is the first thing that the worker hears of."""
    code = """
import threading
control.overwrites_rings = 1
fail("clEnqueueMapBuffer", 1, FOR_EVER, 0)
def let_it_go_on():
    while control.calls == 0: threading.Event().wait(0.01)
    threading.Event().wait(0.3)
    control.last = 0
threading.Thread(target=let_it_go_on).start()
x = np.ones(99); lapack("scal", 99, x[:1] * 3, x, 1); assert (x == 3).all()
"""
    for _ in range(2):
        outcome = script(code)
        assert (outcome.calls("dscal"), outcome.stderr) == ((1, 0), "")


def test_on_nvidias_driver_the_marker_after_a_tile_shows_that_a_kernel_failed():
    failures, _ = sweep("gemm", "one_kernel_on_nvidia", 1)
    assert failures > 0


@pytest.mark.parametrize("case", ["gemm", "trsm"])
def test_a_call_that_streams_through_may_fail_in_any_block(case):
    failures, part_way = sweep(case, "lost_device", 97, OFFBLAS_MEMORY="2M")
    assert failures > part_way > 0


def test_cases_as_small_as_the_sweeps_go_through_the_staging_threads():
    code = """
from staging import sleeps
geqrf(lapack, 500, 100)
before = sleeps()
geqrf(lapack, 500, 100)
assert sleeps() > before
"""
    assert script(code).calls("dgeqrf") == (2, 0)


def test_out_of_memory_evicts_and_then_takes_smaller_tiles():
    code = """
a, b, c, one = lapack.matrix(500, 500), lapack.matrix(500, 500), lapack.matrix(500, 500), np.ones(1)
def multiply():
    right = a @ b + c
    lapack("gemm", "N", "N", 500, 500, 500, one, a, b, one, c)
    assert np.allclose(c, right)
multiply(), multiply()
fail("clEnqueueWrite", 1, 3, OUT_OF_MEMORY)
multiply()
"""
    outcome = script(code)
    assert outcome.calls("dgemm") == (3, 0)
    assert outcome.report["cache"]["resident_bytes"] == 0
    assert outcome.report["bytes_to_device"] > 3 * 3 * 500 * 500 * 8
    assert "smaller tiles" in outcome.stderr
    assert len(outcome.stderr.splitlines()) == 1


def test_a_new_worker_is_tried_a_few_times():
    code = """
fail("NDRangeKernel", 1, FOR_EVER, OUT_OF_MEMORY), getrf(lapack, 9, 9)
fail("-", 0, 0, 0), getrf(lapack, 9, 9)
fail("clEnqueueWrite", 1, FOR_EVER, INVALID_QUEUE)
for _ in range(6): getrf(lapack, 9, 9)
fail("-", 0, 0, 0), getrf(lapack, 9, 9)
assert control.workers == 5
"""
    outcome = script(code)
    assert (outcome.calls("dgetrf"), outcome.reasons("dgetrf")) == ((1, 8), {"device_failed": 8})
    assert len(outcome.stderr.splitlines()) == 1


@pytest.mark.parametrize(("routine", "size"), [("getrf", "300, 300"), ("geqrf", "900, 800"), ("geqrf", "600, 1200")])
def test_a_stalled_panel_is_tried_again_on_the_device(routine, size):
    """The later reports of QR come after columns have been committed."""
    code = f"""
for at in (1, 2, 3):
    fail("a panel", at, at, -1)
    {routine}(lapack, {size})
    print(control.calls > at)
assert control.workers == 1
"""
    outcome = script(code)
    assert (outcome.calls("d" + routine), outcome.stderr) == ((3, 0), "")
    assert outcome.stdout.split()[: 2 if routine == "geqrf" else 1] in (["True"], ["True", "True"])


def test_a_small_call_does_not_wait_for_a_large_one():
    code = """
import threading, time
getrf(lapack, 100, 100)
fail("clEnqueueNDRangeKernel", 1, FOR_EVER, 0)
large = threading.Thread(target=getrf, args=(Lapack("d"), 100, 100))
large.start()
while control.calls == 0: time.sleep(0.001)
getrf(lapack, 9, 9), potrf(lapack, 9, "L")
assert large.is_alive()
control.last = 0
"""
    assert script(code, OFFBLAS_MIN_FLOPS=1e4).calls("dgetrf") == (2, 1)
