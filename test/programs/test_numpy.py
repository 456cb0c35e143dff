"""Unmodified NumPy, Debian's or pip's, under the preload."""

import pytest
from support import ON_DEVICE, PRELOAD, SOURCE, kernels, python

THREADED = SOURCE / "test/configs/small_chunks"

DIGEST = "import hashlib; print(hashlib.sha256(multiply(500).tobytes()).hexdigest())"


@pytest.mark.parametrize(("dtype", "routine"), [("f", "sgemm"), ("d", "dgemm"), ("F", "cgemm"), ("D", "zgemm")])
def test_a_product_runs_on_the_device(dtype, routine):
    outcome = python(f"multiply(dtype='{dtype}')", **ON_DEVICE)
    assert outcome.calls(routine) == (1, 0)
    assert outcome.report["device"]
    assert outcome.stderr == ""


def test_each_byte_crosses_the_link_once_and_c_only_comes_down():
    report = python("multiply(1024)", **ON_DEVICE).report
    assert (report["bytes_to_device"], report["bytes_from_device"]) == (2 * 8 << 20, 8 << 20)
    assert 0 < report["pinned_bytes"] < 256 << 20


def test_blocks_of_a_product_that_does_not_fit_pass_on_the_factor_that_they_share():
    """Each of the four takes half of A and half of B."""
    outcome = python("multiply(1024)", **ON_DEVICE, OFFBLAS_MEMORY="14M")
    assert outcome.calls("dgemm") == (1, 0)
    assert (outcome.report["bytes_to_device"], outcome.report["bytes_from_device"]) == (3 * 8 << 20, 8 << 20)


def test_a_gram_matrix_sends_its_factor_once_and_gets_back_a_triangle():
    code = "a = random.random((256, 2048)); assert np.allclose(np.dot(a.T, a)[5], np.einsum('k,kj', a[:, 5], a))"
    outcome = python(code, **ON_DEVICE)
    assert outcome.calls("dsyrk") == (1, 0)
    assert outcome.report["bytes_to_device"] == 256 * 2048 * 8
    assert outcome.report["bytes_from_device"] < 0.56 * 2048 * 2048 * 8


def test_operands_four_times_the_memory_cap_stream_through():
    cap = 3 * 701 * 701 * 8 // 4
    outcome = python("multiply(701)", **ON_DEVICE, OFFBLAS_MEMORY=cap)
    assert outcome.calls("dgemm") == (1, 0)
    assert 0 < outcome.report["peak_device_bytes"] <= cap


def test_device_mode_is_bitwise_repeatable():
    first, second = (python(DIGEST, **ON_DEVICE) for _ in range(2))
    assert first.stdout == second.stdout
    assert first.calls("dgemm") == (1, 0)


def test_a_forwarded_call_gives_exactly_what_the_programs_blas_gives():
    forwarded = python(DIGEST, LD_PRELOAD=PRELOAD, OFFBLAS_MODE="cpu")
    assert forwarded.stdout == python(DIGEST).stdout
    assert forwarded.reasons("dgemm") == {"cpu_mode": 1}


def test_small_calls_never_load_the_engine():
    code = "multiply(8); assert 'liboffblas_engine' not in open('/proc/self/maps').read()"
    assert python(code, LD_PRELOAD=PRELOAD).reasons("dgemm") == {"small": 1}


@pytest.mark.parametrize(
    "work",
    [
        "for _ in range(2000): np.ones((200, 200)) @ np.ones((200, 200))",
        "multiply(600)",
        "np.linalg.eigh(np.ones((300000, 2, 2)))",
    ],
    ids=["many", "large", "stack"],
)
def test_a_middling_call_does_not_either_unless_there_is_more_work(work):
    loaded = "print('liboffblas_engine' in open('/proc/self/maps').read())"
    outcome = python(f"multiply(200); {loaded}\n{work}\n{loaded}", LD_PRELOAD=PRELOAD, OFFBLAS_REPORT="")
    assert outcome.stdout.split() == ["False", "True"]


def test_with_no_device_the_program_runs_as_before(tmp_path):
    outcome = python(DIGEST, **ON_DEVICE, OCL_ICD_VENDORS=tmp_path, OCL_ICD_FILENAMES="")
    assert (outcome.stdout, outcome.stderr) == (python(DIGEST).stdout, "")
    assert outcome.reasons("dgemm") == {"no_device": 1}
    assert outcome.report["device"] is None


def test_with_no_opencl_library_the_program_runs_as_before(tmp_path):
    (tmp_path / "libOpenCL.so.1").write_text("not a library")
    outcome = python(DIGEST, **ON_DEVICE, LD_LIBRARY_PATH=tmp_path)
    assert (outcome.stdout, outcome.stderr) == (python(DIGEST).stdout, "")
    assert outcome.reasons("dgemm") == {"no_engine": 1}


def test_the_engine_is_found_after_a_change_of_directory():
    relative = {**ON_DEVICE, "LD_PRELOAD": "./" + PRELOAD.name}
    assert python("os.chdir('/'); multiply()", cwd=PRELOAD.parent, **relative).calls("dgemm") == (1, 0)


def test_a_forked_child_uses_the_device_and_reports_its_own_calls():
    code = """
multiply()
if os.fork() == 0:
    multiply()
    sys.exit()
assert os.wait()[1] == 0
multiply()
"""
    child, parent = python(code, **ON_DEVICE, OFFBLAS_REPORT="stderr").stderr.split("offblas: process")[1:]
    assert ["dgemm", "1", "0"] in [line.split()[:3] for line in child.splitlines()]
    assert ["dgemm", "2", "0"] in [line.split()[:3] for line in parent.splitlines()]


def test_auto_starts_the_device_behind_the_program_and_then_uses_it():
    """Half precision has only the plain loops on the CPU, which any device outruns."""
    code = f"""
import ctypes as c
library = c.CDLL("{PRELOAD}")
a, out = random.random((2, 256, 256)).astype("e")
one, n, pointer = np.ones(1, "e").view("u2").item(), 256, lambda x: c.c_void_p(x.ctypes.data)
for _ in range(int(os.environ["CALLS"])):
    library.cblas_hgemm(101, 111, 111, n, n, n, one, pointer(a), n, pointer(a), n, 0, pointer(out), n)
    assert np.allclose(out[5], np.einsum("k,kj", a[5].astype("f"), a.astype("f")), rtol=2e-3)
"""
    python(code, **ON_DEVICE, OFFBLAS_DEVICE="0", CALLS=1)  # Compiles, which could outlast the calls below.
    outcome = python(code, LD_PRELOAD=PRELOAD, OFFBLAS_DEVICE="0", CALLS=600, OPENBLAS_NUM_THREADS=1)
    assert outcome.calls("hgemm")[0] > 0
    assert outcome.reasons("hgemm").keys() >= {"too_little_work", "device_starting"}


def test_threads_share_the_device():
    code = """
from concurrent.futures import ThreadPoolExecutor
list(ThreadPoolExecutor(8).map(multiply, range(200, 360, 10)))
"""
    assert python(code, **ON_DEVICE).calls("dgemm") == (16, 0)


def test_the_program_keeps_its_signal_handlers():
    code = """
import ctypes
def handlers():
    actions = [(ctypes.c_void_p * 32)() for _ in range(31)]
    for number, action in enumerate(actions, 1):
        ctypes.CDLL(None).sigaction(number, None, action)
    return [action[0] for action in actions]
before = handlers()
multiply()
assert handlers() == before
"""
    assert python(code, **ON_DEVICE).calls("dgemm") == (1, 0)


def test_our_threads_sleep_when_idle():
    code = """
import time
multiply(1024)
time.sleep(0.3)
def switches():
    tasks = [f"/proc/self/task/{task}" for task in os.listdir("/proc/self/task")]
    ours = [task for task in tasks if open(task + "/comm").read() == "offblas-copy\\n"]
    return {task: [line for line in open(task + "/status") if "ctxt" in line or "State" in line] for task in ours}
before = switches()
time.sleep(0.3)
assert before and switches() == before and all("sleeping" in lines[0] for lines in before.values())
"""
    assert python(code, **ON_DEVICE, XDG_CONFIG_HOME=THREADED).calls("dgemm") == (1, 0)


def test_staging_respects_the_affinity_mask():
    code = """
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
multiply(1024)
names = [open(f"/proc/self/task/{task}/comm").read().strip() for task in os.listdir("/proc/self/task")]
assert "offblas" in names and "offblas-copy" not in names
"""
    assert python(code, **ON_DEVICE, XDG_CONFIG_HOME=THREADED).calls("dgemm") == (1, 0)


def test_a_damaged_kernel_cache_is_rebuilt(tmp_path):
    python("multiply()", **ON_DEVICE, XDG_CACHE_HOME=tmp_path)
    files = {path: path.stat().st_ino for path in kernels(tmp_path)}
    assert files
    python("multiply()", **ON_DEVICE, XDG_CACHE_HOME=tmp_path)
    assert {path: path.stat().st_ino for path in files} == files
    for path in files:
        path.write_bytes(path.read_bytes()[:-100])
    outcome = python("multiply()", **ON_DEVICE, XDG_CACHE_HOME=tmp_path)
    assert (outcome.calls("dgemm"), outcome.stderr) == ((1, 0), "")
    assert all(path.stat().st_ino != inode for path, inode in files.items())
