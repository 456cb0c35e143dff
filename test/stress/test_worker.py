"""The worker process: whatever becomes of it the program goes on, and it never outlives the program."""

import json
import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path
from uuid import UUID

import pytest
from stress.processes import wait_for_end
from stress.test_device_faults import SETTINGS, script
from support import BUILD, OFFBLAS, ON_DEVICE, ON_DEVICE_FLAGS, PRELUDE, environment, offblas_run, python, run

# The holder of the second lock on a worker's file is that worker.
WORKERS = """
import fcntl, os, struct
def worker_at(file):
    try:
        if "offblas-worker" not in os.readlink(f"/proc/self/fd/{file}"): return 0
        lock = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack("hhlli", fcntl.F_WRLCK, 0, 1, 1, 0))
        return struct.unpack("hhlli", lock)[-1]
    except OSError:  # The library closes a dead worker's file on a thread of its own.
        return 0
def workers(): return [process for process in map(worker_at, map(int, os.listdir("/proc/self/fd"))) if process]
"""
SCALE = "def scale(): x = np.ones(99); lapack('scal', 99, x[:1] * 3, x, 1); assert (x == 3).all()\n"
ONLY_POCL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}  # For tests that give it a part to play.
RUNS = int(os.environ.get("RUNS", "2"))


@pytest.mark.parametrize("case", ["gemm", "trsm", "gesv", "gemv"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV, signal.SIGSTOP], ids=lambda number: number.name)
def test_a_signal_at_any_moment_leaves_the_result_right(case, number):
    code = """
import contextlib, random, threading, time
from stress.cases import CASES
from stress.processes import is_running, wait_for_end
check, *arguments = CASES["{case}"]
check(lapack, *arguments)
start = time.monotonic()
check(lapack, *arguments)
(first,) = workers()
def strike():
    while is_running(first):  # LLVM's handler takes the first SIGSEGV, and counts on the fault to come again.
        with contextlib.suppress(ProcessLookupError): os.kill(first, {number}), time.sleep(0.002)
threading.Timer(random.Random({seed}).random() * (time.monotonic() - start), strike).start()
while workers() in ([first], []): check(lapack, *arguments)
check(lapack, *arguments)
wait_for_end(first)
"""
    for seed in range(RUNS):
        outcome = script(WORKERS + code.format(case=case, seed=seed, number=int(number)), timeout=120)
        (line,) = outcome.stderr.splitlines()
        assert "the CPU takes over: its worker process" in line
        assert outcome.calls("d" + case)[0] >= 3 >= outcome.calls("d" + case)[1]


def test_the_program_maps_no_driver():
    code = """
multiply()
maps = open("/proc/self/maps").read().lower()
print([word for word in ("opencl", "pocl", "llvm", "clang", "nvidia", "libcuda") if word in maps])
"""
    outcome = python(code, **ON_DEVICE)
    assert (outcome.calls("dgemm"), outcome.stdout) == ((1, 0), "[]\n")


def test_the_worker_has_nothing_of_the_programs_and_sleeps_when_idle():
    code = """
import signal, time
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
os.set_inheritable(os.open("/etc/passwd", os.O_RDONLY), True)
multiply()
(worker,) = workers()
own = lambda name: open(f"/proc/{worker}/{name}").read()
assert not any("passwd" in os.path.realpath(f"/proc/{worker}/fd/{n}") for n in os.listdir(f"/proc/{worker}/fd"))
assert "liboffblas" not in own("maps") and os.getsid(worker) == worker
assert not int(own("status").split("SigIgn:")[1].split()[0], 16) >> signal.SIGUSR1 - 1 & 1
# A driver may have a thread of its own that ticks.
ran = lambda task: int(own(f"task/{task}/schedstat").split()[0])
state = lambda: (own("status").split("voluntary")[1:], sum(map(ran, os.listdir(f"/proc/{worker}/task"))))
def sleeps_for_a_while():
    switches, nanoseconds = state()
    time.sleep(0.5)
    return state()[0] == switches and state()[1] - nanoseconds < 1e6
while not sleeps_for_a_while(): pass
"""
    assert python(WORKERS + code, timeout=120, **ON_DEVICE).calls("dgemm") == (1, 0)


@pytest.mark.parametrize("ending", ["sys.exit()", "os.kill(os.getpid(), 9)", "os.execlp('sleep', 'sleep', '5')"])
@pytest.mark.parametrize("work", ["multiply()", "pass"], ids=["taken", "spare"])
def test_no_worker_outlives_its_program(ending, work):
    """A child that the program has forked lives on, with the descriptors."""
    code = f"{work}\nprint(*workers(), flush=True)\nif os.fork() == 0: sys.stdin.read(), os._exit(0)\n{ending}"
    command = [OFFBLAS, "run", *ON_DEVICE_FLAGS, "--", sys.executable, "-c", PRELUDE + WORKERS + code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        worker = int(program.stdout.readline())
        if work == "pass":  # A spare waits for whatever the program becomes.
            program.kill()
        wait_for_end(worker, 2)
        program.kill()


def test_the_spare_serves_the_first_process_that_has_work_and_no_other():
    code = """
(spare,) = workers()
multiply(8)
if os.fork() == 0:
    multiply()
    assert workers() == [spare]
    os._exit(0)
assert os.wait()[1] == 0
multiply()
assert len(set(workers()) - {spare}) == 1
"""
    outcome = offblas_run(sys.executable, "-c", PRELUDE + WORKERS + code)
    assert (outcome.calls("dgemm"), outcome.stderr) == ((2, 1), "")


def test_a_program_that_wants_another_device_leaves_the_spare_alone():
    code = PRELUDE + WORKERS + "multiply(); assert len(workers()) == 2"
    assert offblas_run("env", "OFFBLAS_DEVICE=cpu", sys.executable, "-c", code).calls("dgemm") == (1, 0)


RINGS = """
import time
file = os.dup(int(os.environ["OFFBLAS_SPARE"].split()[0]))
def await_rings(are_there):
    limit = time.monotonic() + 60
    while (os.fstat(file).st_blocks > 2048) != are_there:
        assert time.monotonic() < limit, os.fstat(file)
        time.sleep(0.0002)
    print("done", flush=True)
"""


def test_a_spare_that_ends_untaken_leaves_no_rings_in_the_file_that_programs_inherit():
    """The program ends while the spare is still filling them."""
    code = f"import os{RINGS}await_rings(True)\nif os.fork() == 0: await_rings(False)\nos._exit(0)"
    command = [OFFBLAS, "run", *ON_DEVICE_FLAGS, "--", sys.executable, "-S", "-c", code]
    for _ in range(10 * RUNS):
        assert subprocess.check_output(command, text=True) == "done\n" * 2


def test_nor_does_one_that_was_taken_and_has_died():
    code = "multiply(); await_rings(True); os.kill(workers()[0], 9); multiply(); await_rings(False)"
    assert offblas_run(sys.executable, "-c", PRELUDE + WORKERS + RINGS + code).stdout == "done\n" * 2


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_nor_does_one_whose_program_has_ended(ending):
    code = f"if os.fork() == 0: multiply(), {ending}\nos.wait(), await_rings(False)"
    outcome = offblas_run(sys.executable, "-c", PRELUDE + RINGS + code)
    assert (outcome.calls("dgemm"), outcome.stdout) == ((1, 0), "done\n")


def test_a_program_that_closes_the_file_keeps_the_rings_that_it_may_be_reading():
    code = """
from stress.processes import wait_for_end
multiply()
worker = workers()[0]
os.close(os.dup(file))  # Closing any descriptor of a file drops the locks on it.
wait_for_end(worker, 5), await_rings(True)
"""
    assert offblas_run(sys.executable, "-c", PRELUDE + WORKERS + RINGS + code).stdout == "done\n"


def test_there_is_no_spare_in_cpu_mode():
    run(OFFBLAS, "run", "--mode", "cpu", "--", sys.executable, "-c", PRELUDE + WORKERS + "assert not workers()")


@pytest.mark.parametrize(
    ("command", "product"),
    [
        (
            [sys.executable, "-i", "-q"],
            "import numpy; a = numpy.ones((300, 300)); print('got', int((a @ a.copy())[0, 0]))",
        ),
        (
            ["R", "--interactive", "--quiet", "--no-save"],
            "a <- matrix(1, 300, 300); cat('got', (a %*% (a + 0))[1], '\\n')",
        ),
    ],
    ids=["python", "R"],
)
def test_ctrl_c_at_a_prompt_leaves_the_device_usable(command, product, tmp_path):
    ours, theirs = os.openpty()
    shown = bytearray()

    def shows(pattern):
        """Gives up once the program has been silent for a while."""
        while not re.search(pattern, shown, re.DOTALL):
            if not select.select([ours], [], [], 2)[0]:
                return False
            shown.extend(os.read(ours, 4096))
        shown.clear()
        return True

    launcher = [
        "setsid",
        "--ctty",
        "--wait",
        OFFBLAS,
        "run",
        *ON_DEVICE_FLAGS,
        "--report-file",
        tmp_path / "r.json",
        "--",
    ]
    with subprocess.Popen(
        [*launcher, *command], stdin=theirs, stdout=theirs, stderr=theirs, env=environment(TERM="dumb")
    ):
        os.close(theirs)  # So that reading fails if the program has ended.
        for _ in range(2):
            os.write(ours, product.encode() + b"\n")
            while not shows(rb"got 300.*> $"):
                pass
            os.write(ours, b"\x03")
            while not shows(rb"\n.*> $"):  # One that comes just before it waits for a key does not wake it.
                os.write(ours, b"\x03")
        os.write(ours, b"quit()\n")
    counts = json.loads((tmp_path / "r.json").read_text())["routines"]["dgemm"]
    assert (counts["device_calls"], counts["cpu_calls"]) == (2, 0)


def test_sigterm_ends_a_program_whose_only_thread_waits_for_the_device():
    code = """
scale(), fail("clEnqueueNDRangeKernel", 1, FOR_EVER, 0)
if os.fork() == 0:
    while control.calls == 0: pass
    os.kill(os.getppid(), 15), os._exit(0)
scale()
"""
    script(SCALE + code, status=-signal.SIGTERM, timeout=100)


def test_a_refused_kernel_leaves_the_worker_to_the_others_until_a_command_fails():
    """A device that is lost during a build looks like a compiler that refuses."""
    code = """
from stress.processes import wait_for_end
scale()
fail("cl", 1, FOR_EVER, INVALID_QUEUE), potrf(lapack, 9, "L")
fail("-", 0, 0, 0), scale()
fail("cl", 1, FOR_EVER, INVALID_QUEUE), scale()
wait_for_end(control.worker)
assert control.workers == 1
fail("-", 0, 0, 0), potrf(lapack, 9, "L")
"""
    outcome = script(SCALE + code)
    assert (outcome.calls("dscal"), outcome.calls("dpotrf")) == ((2, 1), (1, 1))
    assert len(outcome.stderr.splitlines()) == 1
    assert "clCreateProgramWithSource" in outcome.stderr


def test_a_kernel_that_kills_the_compiler_is_remembered_and_the_rest_still_run(tmp_path):
    code = """
control.source = b"axpy_in_order"
fail("clCreateProgramWithSource", 1, FOR_EVER, 11)
for _ in range(4): scale()
x = np.ones(99)
lapack("asum", 99, x, 1)
print(control.workers)
"""
    first, second = (script(SCALE + code, XDG_CACHE_HOME=tmp_path) for _ in range(2))
    assert (first.stdout, second.stdout) == ("3\n", "1\n")
    for outcome in (first, second):
        assert (outcome.reasons("dscal"), outcome.calls("dasum")) == ({"device_failed": 4}, (1, 0))
        assert len(outcome.stderr.splitlines()) == 1
    Path(second.stderr.split("to try again, delete ")[1].strip()).unlink()
    assert script(SCALE + "scale()", XDG_CACHE_HOME=tmp_path).calls("dscal") == (1, 0)


@pytest.mark.parametrize(
    ("limit", "settings"),
    [("import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (99, 99))", {}), ("", {"TMPDIR": "/proc"})],
    ids=["tight_limit", "full_disk"],
)
def test_a_compiler_that_dies_for_want_of_something_bans_no_kernel(limit, settings, tmp_path):
    code = f"{limit}\nfail('clCreateProgramWithSource', 1, FOR_EVER, 11)\nscale(), scale()"
    assert script(SCALE + code, XDG_CACHE_HOME=tmp_path, **settings).reasons("dscal") == {"device_failed": 2}
    assert script(SCALE + "scale()", XDG_CACHE_HOME=tmp_path).calls("dscal") == (1, 0)


@pytest.mark.parametrize("error", [-6, int(signal.SIGSEGV)], ids=["error", "crash"])
def test_the_next_device_is_tried_if_one_cannot_start(error):
    settings = {"POCL_DEVICES": "pthread pthread", **ONLY_POCL}
    outcome = script(SCALE + f"fail('clCreateContext', 1, 1, {error}); scale()", **settings)
    assert (outcome.calls("dscal"), outcome.report["device_index"], outcome.stderr) == ((1, 0), 1, "")


def test_a_death_in_a_command_is_not_blamed_on_the_kernel_that_is_asked_for_next(tmp_path):
    """The upload kills the worker, and the program has asked for its kernel before it notices."""
    code = "for _ in range(3): fail('clEnqueueWrite', 1, 1, 9), scale()\nfail('-', 0, 0, 0), scale()"
    assert script(SCALE + code, XDG_CACHE_HOME=tmp_path).calls("dscal") == (1, 3)
    assert not list((tmp_path / "offblas").glob("*.crashes"))


def test_a_device_below_opencl_1_2_is_passed_over():
    assert script(SCALE + "control.version = b'OpenCL 1.1 Mesa'; scale()").reasons("dscal") == {"no_device": 1}


def test_where_no_process_can_be_started_calls_stay_on_the_cpu(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    (tmp_path / "lib/offblas/offblas-worker").chmod(0o644)
    outcome = run(tmp_path / "bin/offblas", "run", *ON_DEVICE_FLAGS, "--", sys.executable, "-c", PRELUDE + "multiply()")
    assert (outcome.reasons("dgemm"), outcome.stderr) == ({"no_worker": 1}, "")


def library(directory, name, source):
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", directory / name, stdin=source)
    return directory / name


def test_nvidias_library_is_found_though_no_file_registers_it(tmp_path):
    """PoCL stands in for it. This loader's second variable names the directory that it searches."""
    pocl = Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip()
    source = f"""
#include <dlfcn.h>
void* clGetExtensionFunctionAddress(const char* name) {{
  return ((void* (*)(const char*))dlsym(dlopen("{pocl}", RTLD_NOW), "clGetExtensionFunctionAddress"))(name);
}}"""
    settings = {**ON_DEVICE, "OPENCL_VENDOR_PATH": tmp_path, "LD_LIBRARY_PATH": tmp_path}
    library(tmp_path, "libnvidia-opencl.so.1", "")  # It hides any that the machine has.
    assert python("multiply()", **settings).reasons("dgemm") == {"no_device": 1}
    library(tmp_path, "libnvidia-opencl.so.1", source)
    assert python("multiply()", **settings).calls("dgemm") == (1, 0)


def test_a_gpu_in_exclusive_mode_is_left_to_the_programs_own_runtime(tmp_path):
    source = """
int nvmlInitWithFlags(unsigned flags) { return 0; }
int nvmlDeviceGetHandleByUUID(const char* uuid, void** handle) { return __builtin_strncmp(uuid, "GPU-61626364-", 13); }
int nvmlDeviceGetComputeMode(void* handle, int* mode) { return *mode = 3, 0; }"""
    library(tmp_path, "libnvidia-ml.so.1", source)
    runtime = library(tmp_path, "libcudart.so.13", "")
    code = SCALE + "control.poses_as_nvidia, control.uuid = 1, b'abcd'\n"
    assert script(code + "scale()", LD_LIBRARY_PATH=tmp_path, **ONLY_POCL).calls("dscal") == (1, 0)
    outcome = script(code + f"ctypes.CDLL('{runtime}'); scale()", LD_LIBRARY_PATH=tmp_path, **ONLY_POCL)
    assert outcome.reasons("dscal") == {"no_worker": 1}


@pytest.mark.parametrize(("cards", "shares"), [("ab", 1), ("aa", 2)], ids=["a_card_each", "one_card"])
def test_ranks_that_each_see_one_device_share_by_its_identity(cards, shares, tmp_path):
    """Each of eight ranks would get an eighth if the devices that it sees were all that it went by."""

    def rank(number):
        code = f"""
from lapack.library import *; from stress.layer import *; import time
lapack = Lapack("d")
{SCALE}
control.uuid = b"{os.getpid()}{cards[number]}"
scale(), print(flush=True), input(), time.sleep(0.2), scale(), scale(), print(flush=True), input()
"""
        place = {"OMPI_COMM_WORLD_LOCAL_RANK": number, "OMPI_COMM_WORLD_LOCAL_SIZE": 8}
        variables = environment(
            **SETTINGS, **ONLY_POCL, **place, POCL_MEMORY_LIMIT=1, OFFBLAS_REPORT=tmp_path / "%r.json"
        )
        return subprocess.Popen(
            [sys.executable, "-c", code], env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    with rank(0) as first, rank(1) as second:
        for _ in range(2):
            first.stdout.readline(), second.stdout.readline()
            first.stdin.write(b"\n"), second.stdin.write(b"\n")
    for card in set(cards):
        uuid = f"{os.getpid()}{card}".encode().ljust(16, b"\0")
        Path(f"/dev/shm/offblas-{os.geteuid()}-{UUID(bytes=uuid)}").unlink()
    caps = [json.loads((tmp_path / f"{number}.json").read_text())["memory_cap_bytes"] for number in range(2)]
    assert caps == [(1 << 29) // shares] * 2
