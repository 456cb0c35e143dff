"""Long strided copies on several threads: exact, within their operands, and only where they are wanted."""

import pytest
from support import PRELOAD, REFERENCE, python, run

# The library behind ours counts the calls that reach it, and puts the clock on an hour with each. So the threads
# always win, however busy this machine is. Touching pages ahead takes a day.
SLOW_COPIES = """
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int calls, touches;
int clock_gettime(clockid_t clock, struct timespec* now) {
  const int failed = syscall(SYS_clock_gettime, clock, now);
  now->tv_sec += 3600 * (calls + 24 * touches);
  return failed;
}
int madvise(void* start, size_t bytes, int advice) {
  __atomic_add_fetch(&touches, advice == 23 /* MADV_POPULATE_WRITE */, __ATOMIC_SEQ_CST);
  return syscall(SYS_madvise, start, bytes, advice);
}
void dgemm_() {}
int openblas_get_num_threads(void) { return atoi(getenv("THREADS")); }
#define COPY(name) void name(void* n, void* x, void* incx, void* y, void* incy) { \\
  ++calls; ((void (*)())dlsym(dlopen(REFERENCE, RTLD_NOW), #name))(n, x, incx, y, incy); }
COPY(scopy_) COPY(dcopy_) COPY(ccopy_) COPY(zcopy_)
"""
COPYING = f"""
import ctypes as c, mmap
ours, reference = c.CDLL(None), c.CDLL("{REFERENCE}")
forwarded = c.c_int.in_dll(c.CDLL(os.environ["OFFBLAS_CPU_BLAS"]), "calls")
def fenced(count, dtype):
    "It ends at a page that is out of reach, and one lies before its first page."
    size = count * np.dtype(dtype).itemsize
    pages = -(-size // 4096) * 4096
    memory = np.frombuffer(mmap.mmap(-1, pages + 8192, mmap.MAP_PRIVATE), "B")
    memory[4096:-4096].view("Q")[:] = random.integers(0, 2**64, pages // 8, "Q")
    for fence in (0, pages + 4096): assert ours.mprotect(c.c_void_p(memory.ctypes.data + fence), 4096, 0) == 0
    return memory[4096 + pages - size : -4096].view(dtype)
def copy(library, n, x, incx, y, incy):
    number, name = lambda value: c.byref(c.c_int(value)), "sdcz"["fdFD".index(x.dtype.char)] + "copy_"
    getattr(library, name)(number(n), c.c_void_p(x.ctypes.data), number(incx), c.c_void_p(y.ctypes.data), number(incy))
def is_threaded(dtype, n, incx, incy, shift=None):
    y = fenced((n - 1) * abs(incy) + 1 + (shift or 0), dtype)
    x = fenced((n - 1) * abs(incx) + 1, dtype) if shift is None else y[shift:]
    for _ in range(3):
        x[:: abs(incx) or 1] = random.random(len(x[:: abs(incx) or 1]))
        x.view("B")[: x.itemsize] = 255  # A NaN, whose bits must be kept.
        right, before = y.copy(), forwarded.value
        copy(reference, n, x if shift is None else right[shift:], incx, right, incy)
        copy(ours, n, x, incx, y, incy)
        assert (y.view("B") == right.view("B")).all()
    return forwarded.value == before
"""


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    library = tmp_path_factory.mktemp("slow") / "blas.so"
    run("cc", "-x", "c", "-", f'-DREFERENCE="{REFERENCE}"', "-shared", "-fPIC", "-o", library, stdin=SLOW_COPIES)
    return {"LD_PRELOAD": f"{PRELOAD} {library}", "OFFBLAS_CPU_BLAS": library, "THREADS": 2}


@pytest.mark.parametrize("dtype", "fdFD")
@pytest.mark.parametrize("report", ["", "/dev/null"], ids=["plain", "counted"])
def test_every_increment_gives_what_the_reference_gives(dtype, report, settings):
    code = f"""
step = 12000 // np.dtype("{dtype}").itemsize + 1
for n, incx, incy in [(1501, step, 1), (1531, 1, step), (1500, -step, 3), (2049, -1, -step), (1600, 0, step)]:
    assert is_threaded("{dtype}", n, incx, incy), (n, incx, incy)
assert not is_threaded("{dtype}", 1600, step, 0)
assert not is_threaded("{dtype}", 1499, step, 1)
assert is_threaded("{dtype}", 1700, step, step, shift=1)
assert not is_threaded("{dtype}", 1700, -step, step, shift=step)
while os.system(f"grep -qs offblas-copy /proc/{{os.getpid()}}/task/*/comm") != 0:
    assert is_threaded("{dtype}", 1501, step, 1)
"""
    python(COPYING + code, **settings, OFFBLAS_REPORT=report, timeout=120)


@pytest.mark.parametrize(
    "limit",
    [{"THREADS": 1}, {"THREADS": 0, "OMP_NUM_THREADS": 1}, {"OFFBLAS_MODE": "cpu"}],
    ids=["blas", "openmp", "cpu_mode"],
)
def test_a_user_who_wants_one_thread_gets_one(limit, settings):
    python(COPYING + "assert not is_threaded('d', 2000, 2000, 1)", **settings | limit)


def test_one_core_gets_one_thread(settings):
    code = "os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}); assert not is_threaded('d', 2000, 2000, 1)"
    python(COPYING + code, **settings)


def test_threads_that_copy_at_once_each_get_their_own_result(settings):
    code = """
from concurrent.futures import ThreadPoolExecutor
def transpose(seed):
    a, b = np.random.default_rng(seed).random((1500, 1500)), np.zeros((40, 1500))
    for column in range(40): copy(ours, 1500, a[0, column:], 1500, b[column], 1)
    return (b == a.T[:40]).all()
assert all(ThreadPoolExecutor(4).map(transpose, range(4)))
"""
    python(COPYING + code, **settings)


@pytest.mark.parametrize(("sharing", "is_advised"), [("MAP_PRIVATE", True), ("MAP_SHARED", False)])
def test_a_fresh_private_target_gets_huge_pages_and_keeps_its_other_bytes(sharing, is_advised, settings):
    code = f"""
a = random.random((2000, 2000))
memory = np.frombuffer(mmap.mmap(-1, a.nbytes + 8192, mmap.{sharing}), "B")
for fence in (0, a.nbytes // 4096 * 4096 + 4096): ours.mprotect(c.c_void_p(memory.ctypes.data + fence), 4096, 0)
b = memory[4096 : 4096 + 1990 * 16000].view("d").reshape(1990, 2000)
b[-1] = 7
for column in range(200): copy(ours, 2000, a[0, column:], 2000, b[column], 1)
assert forwarded.value == 2 and (b[:200] == a.T[:200]).all() and not b[200:-1].any() and (b[-1] == 7).all()
entry = open("/proc/self/smaps").read().split(f"\\n{{b.ctypes.data:x}}-")[1]
print("hg" in entry.split("VmFlags:")[1].splitlines()[0].split())
"""
    assert python(COPYING + code, **settings).stdout == f"{is_advised}\n"


def test_slow_page_faults_are_not_held_against_the_threads(settings):
    code = """
touches = c.c_int.in_dll(c.CDLL(os.environ["OFFBLAS_CPU_BLAS"]), "touches")
a = random.random((3000, 3000))
b = np.frombuffer(mmap.mmap(-1, a.nbytes, mmap.MAP_PRIVATE), "d").reshape(a.shape)
for column in range(3000): copy(ours, 3000, a[0, column:], 3000, b[column], 1)
assert touches.value > 0 and (b == a.T).all()
print(forwarded.value)
"""
    assert python(COPYING + code, **settings).stdout == "2\n"


def test_threads_that_are_ahead_take_the_first_copy_into_a_fresh_result(settings):
    code = """
a = random.random((2000, 2000))
b, result = np.empty_like(a), np.empty_like(a)
for column in range(9): copy(ours, 2000, a[0, column:], 2000, b[column], 1)
for column in range(9):
    before = forwarded.value
    copy(ours, 2000, b[column], 1, result[0, column:], 2000)
    print(forwarded.value - before, end="")
assert (result[:, :9] == a[:, :9]).all()
"""
    assert python(COPYING + code, **settings).stdout == "010000000"
