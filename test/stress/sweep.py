"""sweep.py CASE FAULT STRIDE: fails the Nth call of a checked routine for N = 1, 1 + STRIDE and so on to the last.

Prints how many failures it made, and after how many of them the device had committed something.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from lapack import residuals
from lapack.library import Lapack, np, wide
from stress.layer import FOR_EVER, INVALID_QUEUE, OUT_OF_MEMORY, control, fail


def blas(lapack, name, arguments, expected):
    """Every routine here accumulates or works in place, so a part that is done twice shows."""
    a, b, c = (lapack.matrix(*shape) for shape in [(260, 260), (260, 600), (260, 600)])
    a[:] = np.tril(a) / 99 + np.tril(a, -1).T / 99 + np.eye(260)
    right = expected(*map(wide, (a, b, c)))
    lapack(name, *arguments(a, b, c, np.full(1, 0.5)))
    assert np.allclose(c, right, rtol=1e-11, atol=1e-11)


def axpy(lapack):
    x, y = lapack.random.random((2, 150000))
    right = x + y
    lapack("axpy", len(x), np.ones(1), x, 1, y, 1)
    assert (y == right).all()


def resident_gemv(lapack):
    a, x, y = lapack.matrix(400, 400), np.ones(400), np.zeros(400)
    for turn in range(4):
        a[7, 7] += turn == 3
        right = y + wide(a).sum(axis=1)
        lapack("gemv", "N", 400, 400, x[:1], a, x, 1, x[:1], y, 1)
        assert np.allclose(y, right)


CASES = {
    "gemm": (
        blas,
        "gemm",
        lambda a, b, c, s: ("N", "N", 260, 600, 260, s, a, b, s, c),
        lambda a, b, c: (a @ b + c) / 2,
    ),
    "symm": (blas, "symm", lambda a, b, c, s: ("L", "L", 260, 600, s, a, b, s, c), lambda a, b, c: (a @ b + c) / 2),
    "trmm": (blas, "trmm", lambda a, b, c, s: (*"LLNN", 260, 600, s, a, c), lambda a, b, c: np.tril(a) @ c / 2),
    "trsm": (
        blas,
        "trsm",
        lambda a, b, c, s: (*"LLNN", 260, 600, s, a, c),
        lambda a, b, c: np.linalg.solve(np.tril(a), c) / 2,
    ),
    "axpy": (axpy,),
    "gemv": (resident_gemv,),
    "gesv": (residuals.gesv, 160, 250),
    "wide_getrf": (residuals.getrf, 100, 500),
    "singular_gesv": (residuals.singular_gesv, 200, 150),
    "getrs": (residuals.getrs, 100, 500, "T"),
    "getri": (residuals.getri, 220),
    "posv": (residuals.posv, 290, 130, "U"),
    "indefinite_posv": (residuals.indefinite_posv, 300, "L", 280, -1),
    "potri": (residuals.potri, 220, "U"),
    "trtri": (residuals.trtri, 220, "U", "U"),
    "geqrf": (residuals.geqrf, 500, 100),
    "wide_geqrf": (residuals.geqrf, 60, 800),
    "orgqr": (residuals.orgqr, 400, 150, 70),
    "ormqr": (residuals.ormqr, 400, 150, 70, "R", True),
}

# The functions, how many calls in a row fail, and with what.
FAULTS = {
    "lost_device": ("cl", FOR_EVER, INVALID_QUEUE),
    "one_error": ("cl", 1, INVALID_QUEUE),
    "lost_in_download": ("download", FOR_EVER, INVALID_QUEUE),
    "one_kernel": ("running a kernel", 1, INVALID_QUEUE),
    "one_kernel_on_nvidia": ("running a kernel", 1, INVALID_QUEUE),
    "memory_runs_short": ("cl", 1, OUT_OF_MEMORY),
    "memory_stays_out": ("clEnqueue", FOR_EVER, OUT_OF_MEMORY),
    "host_memory": ("malloc", FOR_EVER, 1),
}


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
    control.function = None
    assert control.events == 0
    if error == INVALID_QUEUE and count == FOR_EVER and control.calls >= at:
        assert control.buffers == 0
    sys.exit(0 if control.calls >= at else 77)


case, fault, stride = sys.argv[1:]
failures = device_calls = 0
for at in range(1, FOR_EVER, int(stride)):
    directory = tempfile.mkdtemp()
    if (pid := os.fork()) == 0:
        child(case, fault, at, directory)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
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
print(failures, device_calls)
