"""Compiling for a first run: in other processes, out of the program's way, after its end, or ahead of time."""

import os
import sys

import pytest
from stress.slow_blas import PRODUCT, make_the_cpu_seem_slower, measurements, settings_in
from stress.test_device_faults import SETTINGS, script
from stress.test_worker import RINGS, SCALE, WORKERS
from support import OCLGRIND, OFFBLAS, ON_DEVICE_FLAGS, kernels, run

# The inner program is a child, so that the layer's controls outlive it.
INNER = f"""
import contextlib, subprocess, sys
from stress.processes import *
def inner(code, *launcher):
    command = [*launcher, sys.executable, "-c", {PRODUCT + WORKERS!r} + code]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
def children(process): return open(f"/proc/{{process}}/task/{{process}}/children").read().split()
def status(process, field): return open(f"/proc/{{process}}/status").read().split(field + ":")[1].split()[0]
"""

# One call, which would have repaid starting, and does not repay compiling too.
WANTING = "product(1.25); print(*workers(), flush=True)"


@pytest.fixture
def settings(tmp_path):
    return settings_in(tmp_path)


def test_what_a_run_wanted_is_compiled_after_its_end_and_the_next_run_gains_at_once(settings, tmp_path):
    code = f"""
fail("clBuildProgram", 1, FOR_EVER, 0)
program = inner("{WANTING}")
foreman = int(program.communicate()[0])  # Which returns only once nobody has its output open.
until(lambda: control.calls > 0 and os.getpriority(os.PRIO_PROCESS, foreman) == 19)
def niceness(child):
    with contextlib.suppress(ProcessLookupError): return os.getpriority(os.PRIO_PROCESS, int(child))
until(lambda: set(map(niceness, children(foreman))) == {{19}})
control.last = 0
wait_for_end(foreman, 65)
"""
    script(PRODUCT + INNER + code, **settings)
    assert any(name.startswith("gemm dd ") for name in measurements(tmp_path)["compiled"])
    compiled = kernels(tmp_path)
    make_the_cpu_seem_slower(tmp_path)
    assert script(PRODUCT + "assert product()", **settings).calls("dgemm") == (1, 0)
    assert kernels(tmp_path) == compiled


def test_the_compilers_give_way_during_a_large_call_and_finish_after_it(settings, tmp_path):
    code = f"""
fail("clBuildProgram", 1, FOR_EVER, 0)
program = inner("{WANTING}; input(); product(beta=2, n=90)")
foreman = int(program.stdout.readline())
until(lambda: children(foreman))
program.stdin.write(b"\\n"), program.stdin.flush()
until(lambda: not children(foreman))
control.last = 0
program.communicate()
wait_for_end(foreman, 65)
"""
    script(PRODUCT + INNER + code, **settings)
    assert any(name.startswith("gemm dd ") for name in measurements(tmp_path)["compiled"])


def test_a_kernel_that_crashes_a_compiler_harms_no_call(settings):
    outcome = script(PRODUCT + "fail('clBuildProgram', 1, 1, 11); until(lambda: product(1))", **settings)
    assert (outcome.calls("dgemm")[0], outcome.stderr) == (1, "")


@pytest.fixture
def after_a_run(settings):
    script(SCALE + "scale()", **settings | {"OFFBLAS_MODE": "device"})
    return settings


def test_there_is_no_spare_while_the_cache_is_empty(settings):
    run(OFFBLAS, "run", "--", sys.executable, "-c", WORKERS + "assert not workers()", **settings)


def test_a_spare_halts_during_a_large_call(after_a_run):
    """It does so in the handler of a signal, which is blocked meanwhile."""
    code = f"""
import signal
fail("clCreateContext", 1, FOR_EVER, 0)
steps = "print(*workers(), flush=True); product(beta=2); print(flush=True); time.sleep(600)"
program = inner(steps, "{OFFBLAS}", "run", "--")
spare = int(program.stdout.readline())
is_halted = lambda: int(status(spare, "SigBlk"), 16) >> signal.SIGRTMIN - 1 & 1
until(lambda: int(status(spare, "Threads")) > 1), until(is_halted)
program.stdin.close(), program.stdout.readline()
until(lambda: not is_halted())
program.kill()
"""
    script(PRODUCT + INNER + code, **after_a_run)


def test_a_spare_whose_device_does_not_start_frees_the_rings_that_it_has_filled(after_a_run):
    steps = RINGS + "await_rings(True), await_rings(False)"
    code = f"""
fail("clCreateContext", 1, FOR_EVER, 0)
program = inner({steps!r}, "{OFFBLAS}", "run", "--")
assert program.stdout.readline() == b"done\\n"
control.error = OUT_OF_MEMORY
assert program.communicate()[0] == b"done\\n"
"""
    script(PRODUCT + INNER + code, timeout=120, **after_a_run)


def test_a_spare_changes_cores_when_the_program_has_waited_for_one_and_keeps_them_all(after_a_run):
    """It is confined to one here, so that having them all again shows the move."""
    code = f"""
fail("clCreateContext", 1, FOR_EVER, 0)
cores = os.sched_getaffinity(0)
steps = "print(*workers(), flush=True); input()\\nwhile True: pass"
program = inner(steps, "{OFFBLAS}", "run", "--")
spare = int(program.stdout.readline())
until(lambda: control.calls > 0)
for process in (0, spare, program.pid): os.sched_setaffinity(process, [min(cores)])
program.stdin.write(b"\\n"), program.stdin.flush()
while os.sched_getaffinity(spare) != cores: pass
program.kill()
"""
    script(PRODUCT + INNER + code, timeout=120, **after_a_run)


def test_a_spare_loads_what_has_been_compiled_and_compiles_nothing_else(tmp_path):
    """The simulator is a GPU. With the kernel's file gone, loading it leaves a new one."""
    simulator = {"OCL_ICD_VENDORS": OCLGRIND.resolve(strict=True), "XDG_CACHE_HOME": tmp_path}
    script(SCALE + "scale()", **simulator)
    (kernel,) = kernels(tmp_path)
    kernel.unlink()
    code = f"""
(spare,) = workers()
until(lambda: os.path.exists("{kernel}"))
def has_loaded():
    try: return os.SCHED_IDLE not in [os.sched_getscheduler(int(task)) for task in os.listdir(f"/proc/{{spare}}/task")]
    except ProcessLookupError: return False
until(has_loaded)
"""
    variables = simulator | {"XDG_CONFIG_HOME": SETTINGS["XDG_CONFIG_HOME"]}
    run(OFFBLAS, "run", "--device", "gpu", "--", sys.executable, "-c", PRODUCT + WORKERS + code, **variables)
    assert kernels(tmp_path) == [kernel]


def test_after_prepare_a_program_compiles_vets_and_measures_nothing(settings, tmp_path):
    outcome = run(OFFBLAS, "prepare", "--precision", "D", **settings)
    assert "programs are ready for" in outcome.stdout
    before = kernels(tmp_path), measurements(tmp_path) | {"start_seconds": 0}
    code = """
import numpy as np
a = np.random.default_rng(0).random((60, 60)) + 60 * np.eye(60)
a @ a, np.linalg.solve(a, a[0]), np.linalg.cholesky(a), np.linalg.eigh(a), np.linalg.svd(a), np.linalg.qr(a)
"""
    del settings["OFFBLAS_CPU_BLAS"]
    outcome = run(OFFBLAS, "run", *ON_DEVICE_FLAGS, "--", sys.executable, "-c", code, **settings)
    assert outcome.on_device() >= {"dgemm", *(f"numpy.{name}" for name in ("solve", "cholesky", "eigh", "svd", "qr"))}
    assert (kernels(tmp_path), measurements(tmp_path) | {"start_seconds": 0}) == before


def test_prepare_says_why_it_cannot(tmp_path):
    assert "there is no GPU" in run(OFFBLAS, "prepare", status=1, OCL_ICD_VENDORS=os.devnull).stderr
    (tmp_path / "offblas").mkdir()
    (tmp_path / "offblas").chmod(0o777)
    assert "Set XDG_CACHE_HOME" in run(OFFBLAS, "prepare", status=1, XDG_CACHE_HOME=tmp_path).stderr
