"""offblas takes no more of the host's or the device's memory than it is using, and gives that back."""

import subprocess
import sys

import pytest
from stress.test_device_faults import script
from support import OFFBLAS, ON_DEVICE, PRELOAD, PRELUDE, environment, python, run

MEMORY = """
import ctypes, resource, time
def pages(field): return int(open("/proc/self/statm").read().split()[field])
def resident_mib(): return pages(1) >> 8
def limit_address_space(spare): resource.setrlimit(resource.RLIMIT_AS, (pages(0) * resource.getpagesize() + spare,) * 2)
ours = ctypes.CDLL(None)
"""


@pytest.mark.parametrize("run_of_columns", [1, 4])
def test_copying_some_columns_leaves_the_others_untouched(run_of_columns):
    code = f"""
import mmap
n = 6000
a, b = np.ones((n, n)), np.frombuffer(mmap.mmap(-1, 8 * n * n, mmap.MAP_PRIVATE)).reshape(n, n)
before = resident_mib()
for j in range(n):
    if j // {run_of_columns} % 16 == 0:
        ours.cblas_dcopy(n, ctypes.c_void_p(a[:, j].ctypes.data), n, ctypes.c_void_p(b[j].ctypes.data), 1)
assert resident_mib() - before < 2 * b.nbytes // 16 >> 20
"""
    python(MEMORY + code, LD_PRELOAD=PRELOAD)


def test_a_program_that_fits_its_address_space_still_does():
    code = """
a = random.random((2048, 2048)); multiply()
limit_address_space(1050 << 20)
for _ in range(4): np.linalg.slogdet(a)
ours.offblas_enable.restype = ctypes.c_char_p
assert b"ulimit -v" in ours.offblas_enable()
np.empty(1000 << 20, np.uint8)
"""
    python(MEMORY + code, LD_PRELOAD=PRELOAD, OFFBLAS_DEVICE="0")


def test_an_idle_worker_gives_its_buffers_back():
    code = """
import time
from stress.cases import CASES
check, *arguments = CASES["gemm"]
for _ in range(2):
    check(lapack, *arguments)
    assert (held := control.buffer_bytes) > 0
    while control.buffer_bytes == held: time.sleep(0.05)
"""
    assert script(code, timeout=120).calls("dgemm") == (2, 0)


def test_the_heap_shrinks_after_device_calls():
    code = """
def work(count):
    arrays, x = [np.full((400, 400), float(i)) for i in range(count)], np.ones(400)
    for a in 2 * arrays: a @ x, a @ x
work(2), work(30)
before = resident_mib()
work(200)
assert resident_mib() - before < 50
"""
    assert python(MEMORY + code, **ON_DEVICE).calls("dgemv") == (928, 0)


def test_a_daemon_does_not_keep_its_dead_parents_rings():
    code = """
import time
multiply()
paths = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]
(file,) = [path for path in paths if os.path.exists(path) and "offblas-worker" in os.readlink(path)]
assert os.stat(file).st_blocks > 2048
if os.fork() == 0:
    while os.stat(file).st_blocks > 2048: time.sleep(0.01)
    print("freed")
"""
    command = [sys.executable, "-c", PRELUDE + code]
    assert subprocess.check_output(command, env=environment(**ON_DEVICE), timeout=120) == b"freed\n"


def test_enabling_again_takes_no_more_memory():
    code = """
class Usage(ctypes.Structure): _fields_ = [("counts", ctypes.c_size_t * 10)]
ours.mallinfo2.restype = Usage
def toggle(times):
    for turn in range(times):
        os.environ["OFFBLAS_MIN_FLOPS"] = str(turn % 2)
        ours.offblas_enable(), multiply(20), ours.offblas_disable()
    return ours.mallinfo2().counts[7]
before = toggle(10)
assert toggle(200) - before < 200 * 100
"""
    python(MEMORY + code, LD_PRELOAD=PRELOAD, OFFBLAS_MODE="cpu")


def test_the_ledger_does_not_grow_with_processes_that_have_ended():
    code = """
import time
ledger = os.environ["OFFBLAS_LEDGER"].split()[0]
multiply(8)
blocks = os.stat(ledger).st_blocks
for _ in range(100):
    if os.fork() == 0: multiply(8), os._exit(0)
    os.wait()
while os.stat(ledger).st_blocks > 4 * blocks: time.sleep(0.01)
"""
    outcome = run(OFFBLAS, "run", "--", sys.executable, "-c", PRELUDE + code, timeout=120)
    assert (outcome.calls("dgemm"), outcome.report["processes"]) == ((0, 101), 101)
