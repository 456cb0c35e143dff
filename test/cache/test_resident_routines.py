"""Every kind of routine and storage can use a resident operand, and `auto` keeps only what repays it."""

import pytest
from migration import expect_hits
from support import OFFBLAS, ON_DEVICE, PRELOAD, python, run

CALLS = """
from scipy.linalg import blas
import ctypes
n = 601
a, b = (np.asfortranarray(each) for each in random.random((2, n, n)) / n)
x, long, packed, band = random.random(n), random.random(300001), random.random(n * (n + 1) // 2) / n, a[:300].copy("F")
huge = np.asfortranarray(random.random((3001, 3001)))

def batch(members=random.random((90, 40, 40))):
    out, n, stride = np.empty((90, 40, 40)), 40, 1600
    real, pointer = ctypes.c_double, lambda array: ctypes.c_void_p(array.ctypes.data)
    ctypes.CDLL(None).cblas_dgemm_batch_strided(101, 111, 111, n, n, n, real(1), pointer(members), n, stride,
        pointer(members), n, stride, real(0), pointer(out), n, stride, 90)
    assert np.allclose(out, np.einsum("bik,bkj->bij", members, members))
    return out

def symv():
    y = blas.dsymv(1, huge, long[:3001], lower=1)
    assert np.allclose(y, np.einsum("ij,j", np.tril(huge) + np.tril(huge, -1).T, long[:3001]))
    return y

calls = [
    lambda: blas.dgemv(1, a, x, trans=1), lambda: blas.dsymv(1, a, x), lambda: blas.dtrsv(a, x, diag=1),
    lambda: blas.dgemm(1, a, b[:, :9]), lambda: blas.dsyrk(1, a), lambda: blas.dtrsm(1, a, b[:, :70], diag=1),
    lambda: blas.dgbmv(n, n, 200, 99, 1, band, x), lambda: blas.dspmv(n, 1, packed, x, lower=1),
    lambda: blas.dtpsv(n, packed, x, diag=1), lambda: blas.idamax(long), lambda: blas.dnrm2(long, incx=2),
    lambda: blas.daxpy(long, np.ones(150001), n=150001, incx=-2), batch, symv,
]
"""


def test_a_hit_gives_bit_for_bit_what_an_upload_gives():
    code = CALLS + "for call in calls: print({hash(np.asarray(call()).tobytes()) for _ in range(3)})"
    settings = {**ON_DEVICE, "PYTHONHASHSEED": 0}
    # Six arrays take two uploads each, and every other use is a hit.
    cached = expect_hits(14 * 3 - 6 * 2, lambda: python(code, **settings))
    uploaded = python(code, **settings, OFFBLAS_CACHE="off")
    assert cached.stdout == uploaded.stdout
    assert "," not in cached.stdout
    assert {counts["cpu_calls"] for name, counts in cached.report["routines"].items() if name != "sdot"} == {0}
    assert cached.report["cache"]["misses"] == 6 * 2
    assert (uploaded.report["cache"]["hits"], uploaded.report["cache"]["obstacle"]) == (0, "OFFBLAS_CACHE is off")


def test_info_says_whether_operands_can_stay():
    assert "Resident operands: available" in run(OFFBLAS, "info").stdout
    assert "none, because OFFBLAS_CACHE is off" in run(OFFBLAS, "info", OFFBLAS_CACHE="off").stdout


def slow_link(tmp_path):
    """Settings whose tuning file claims a slow link, with one staging thread."""
    (tmp_path / "offblas").mkdir(exist_ok=True)
    (tmp_path / "offblas/link.json").write_text(
        '{"version": 1, "device": {}, "origin": {"kind": "reasoned", "basis": "a test"}, "kernels": [],'
        '"link": {"bytes_per_second": 1e8, "latency_seconds": 1e-4, "chunk_kib": 1024, "copy_threads": 1}}'
    )
    return {"LD_PRELOAD": PRELOAD, "OFFBLAS_DEVICE": "0", "XDG_CONFIG_HOME": tmp_path}


WAKINGS = """
import mmap, time
from staging import sleeps
def filled(advice):
    memory = mmap.mmap(-1, 256 << 20, mmap.MAP_PRIVATE)
    memory.madvise(advice)
    whole = np.ndarray((2048, 16384), buffer=memory)
    whole[:] = 1
    return whole
def wakings(a, calls):
    before = sleeps()
    for call in range(calls):
        assert (a @ np.full(a.shape[1], float(call)) == call * a.shape[1]).all()
        time.sleep(0.005)
    return sleeps() - before
"""


@pytest.mark.parametrize(("rows", "cols"), [(32, 16384), (16384, 32), (1024, 1024)])
def test_a_hit_with_little_to_copy_or_scan_leaves_the_staging_thread_asleep(rows, cols, tmp_path):
    """The block is part of an entry that is slow to scan as a whole."""
    code = f"""
whole = filled(mmap.MADV_NOHUGEPAGE)
multiply()
wakings(whole, 3)
print(wakings(whole, 4), wakings(whole.ravel()[: {rows * cols}].reshape({rows}, {cols}), 40))
"""
    outcome = expect_hits(45, lambda: python(WAKINGS + code, **{**ON_DEVICE, **slow_link(tmp_path)}))
    by_the_whole, by_the_block = map(int, outcome.stdout.split())
    assert outcome.calls("dgemv") == (47, 0)
    assert by_the_whole > 0
    assert by_the_block == 0


def test_huge_pages_are_scanned_by_one_thread_until_stores_split_them(tmp_path):
    """A kernel may grant fewer huge pages than were asked for, so the first expectation follows from its count."""
    code = """
def huge_mib():
    return next(int(line.split()[1]) >> 10 for line in open("/proc/self/smaps_rollup") if "AnonHugePages" in line)
before = huge_mib()
whole = filled(mmap.MADV_HUGEPAGE)
small_mib = 256 - (huge_mib() - before)
wakings(whole, 3)
at_first = wakings(whole, 4)
whole[::32, 0] = 1  # Every other huge page, which makes more regions than one system call lists.
wakings(whole, 2)
print(small_mib, at_first, wakings(whole, 4))
"""
    outcome = expect_hits(10, lambda: python(WAKINGS + code, **{**ON_DEVICE, **slow_link(tmp_path)}))
    small_mib, at_first, once_split = map(int, outcome.stdout.split())
    assert outcome.calls("dgemv") == (13, 0)
    assert (at_first > 0) == (small_mib >= 64)
    assert once_split > 0


def loop(rewrite_every, tmp_path, calls=400):
    """Half precision has only the plain loops on the CPU."""
    code = f"""
import ctypes as c
n, one, pointer = 2048, np.ones(1, "e").view("u2").item(), lambda x: c.c_void_p(x.ctypes.data)
a, x, y = np.ones((n, n), "e"), np.full(n, 2.0**-11, "e"), np.empty(n, "e")
for call in range({calls}):
    if call % {rewrite_every} == 0: a[:] = call % 1000
    c.CDLL(None).cblas_hgemv(101, 111, n, n, one, pointer(a), n, pointer(x), 1, 0, pointer(y), 1)
    assert (y == a[0, 0]).all()
"""
    return code, slow_link(tmp_path)


def test_auto_keeps_a_matrix_that_is_reused(tmp_path):
    code, settings = loop(1000, tmp_path, calls=1)
    python(code, **settings, OFFBLAS_MODE="device")  # Compiles, which could outlast the calls below.
    code, settings = loop(1000, tmp_path)
    assert python(code, **settings).report["cache"]["hits"] > 0


def test_auto_never_arms_a_matrix_that_keeps_changing(tmp_path):
    code, settings = loop(2, tmp_path, calls=60)
    outcome = python(code, **settings)
    assert sum(outcome.calls("hgemv")) == 60
    assert (outcome.report["cache"]["hits"], outcome.report["cache"]["resident_bytes"]) == (0, 0)
