"""sweep.py CASE FAULT STRIDE JOB JOBS: fails the Nth call of a checked routine for N = 1, 1 + STRIDE and so on.

The values of N are dealt out in turn to JOBS processes, of which this is number JOB, counted from 0.
A GPU's larger kernels take fewer calls. If the stride has stepped over nearly all, a second sweep takes a shorter one.
Prints how many failures it made, and after how many of them the device had committed something.
"""

import json
import os
import re
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from lapack.library import Lapack
from stress.cases import CASES
from stress.layer import FOR_EVER, INVALID_QUEUE, OUT_OF_MEMORY, control, fail
from stress.processes import wait_for_end

# The functions, how many calls in a row fail, and with what.
FAULTS = {
    "lost_device": ("cl", FOR_EVER, INVALID_QUEUE),
    "one_error": ("cl", 1, INVALID_QUEUE),
    "lost_in_download": ("download", FOR_EVER, INVALID_QUEUE),
    "one_kernel": ("running a kernel", 1, INVALID_QUEUE),
    "one_kernel_on_nvidia": ("running a kernel", 1, INVALID_QUEUE),
    "memory_runs_short": ("cl", 1, OUT_OF_MEMORY),
    "memory_stays_out": ("clEnqueue", FOR_EVER, OUT_OF_MEMORY),
    "killed": ("clEnqueue", 1, signal.SIGKILL),
    "host_memory": ("malloc", FOR_EVER, 1),
}

# The line names a family of kernels. The worker then stays for the other routines, until a command fails.
REFUSED_KERNEL = re.compile(r"takes over: \w+: (clCreate(Program|Kernels)|a kernel did not build)")


def child(case, fault, at, directory):
    os.environ["OFFBLAS_REPORT"] = f"{directory}/report"
    os.dup2(os.open(f"{directory}/stderr", os.O_WRONLY | os.O_CREAT), 2)
    check, *arguments = CASES[case]
    function, count, error = FAULTS[fault]
    control.poses_as_nvidia = fault.endswith("nvidia")
    if function == "malloc":  # Starting up takes thousands of allocations, all in one try block.
        check(Lapack("d"), *arguments)
    fail(function, at, at + count - 1, error)
    check(Lapack("d"), *arguments)
    control.function = b""
    complaint = Path(directory, "stderr").read_text()
    if not complaint:
        assert control.events == 0
    elif fault == "lost_device" and not REFUSED_KERNEL.search(complaint):
        wait_for_end(control.worker)  # With all that it held.
    sys.exit(0 if control.calls >= at else 77)


def sweep(case, fault, stride, job, jobs):
    failures = device_calls = 0
    for at in range(1 + job * stride, FOR_EVER, jobs * stride):
        directory = tempfile.mkdtemp()
        if (pid := os.fork()) == 0:
            child(case, fault, at, directory)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        wait_for_end(control.worker)
        lines = Path(directory, "stderr").read_text().splitlines()
        assert status in (0, 77), (at, status, lines)
        routines = json.loads(Path(directory, "report").read_text())["routines"].values()
        shutil.rmtree(directory)
        if status == 77:
            assert not lines, (at, lines)
            assert not any(counts["cpu_calls"] for counts in routines), at
            break
        # Some failures are passed over in silence: a cached binary that does not load is compiled again, and a
        # call that the host has no memory to plan goes to the CPU.
        assert all("the device failed" in line for line in lines), (at, lines)
        assert len(lines) <= 1, (at, lines)
        assert lines or not any("device_failed" in counts["cpu_reasons"] for counts in routines), at
        failures += len(lines)
        device_calls += bool(lines) and any(counts["device_calls"] for counts in routines)
    return failures, device_calls


case, fault, stride, job, jobs = *sys.argv[1:3], *map(int, sys.argv[3:])
outcomes = [sweep(case, fault, stride, job, jobs)]
if control.calls < 2 * stride:  # The last run has counted them.
    outcomes.append(sweep(case, fault, max(control.calls // 5, 1), job, jobs))
print(*map(sum, zip(*outcomes, strict=True)))
