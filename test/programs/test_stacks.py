"""NumPy's own loops, taken over: stacks and single matrices, with any strides."""

import sys

import pytest
from support import ON_DEVICE, PRELOAD, REFERENCE, SOURCE, run, under_oclgrind

STACKS = "from programs.stacks import *\n"
AWKWARD = STACKS + "from programs.awkward_stacks import *\n"
NAMES = ["matmul", "solve", "inv", "det", "slogdet", "cholesky", "qr", "eigh", "eigvalsh", "svd"]
ROUTINES = {f"numpy.{name}" for name in NAMES}
# The generators of test/lapack load a LAPACK.
SETTINGS = ON_DEVICE | {"OFFBLAS_MIN_FLOPS": 5, "TESTED_LAPACK": REFERENCE.parents[1] / "lapack/liblapack.so.3"}
types = pytest.mark.parametrize("dtype", "dDfF", ids=["double", "double_complex", "float32", "complex64"])


def check(code, **settings):
    outcome = run(sys.executable, "-c", code, **SETTINGS | settings)
    assert outcome.stderr == ""
    return outcome


def matrices(outcome):
    """On the device and on the CPU, for each of the loops."""
    routines = outcome.report["routines"].items()
    return {name: (each["device_matrices"], each["cpu_matrices"]) for name, each in routines if "." in name}


def all_on_the_device(outcome):
    return {name for name, (device, cpu) in matrices(outcome).items() if device > 0 == cpu}


@types
def test_stacks_run_on_the_device_as_stacks(dtype):
    outcome = check(STACKS + f"for n, other in (7, 4), (40, 35): everything(11, n, other, '{dtype}')")
    assert all_on_the_device(outcome) == ROUTINES
    assert all(device == 11 * outcome.calls(name)[0] for name, (device, _) in matrices(outcome).items())
    assert outcome.report["numpy_obstacle"] is None


@pytest.mark.parametrize("dtype", "dD")
def test_lu_takes_whole_strips_and_what_is_left(dtype):
    code = f"""
for n in 15, 16, 17, 32, 49, 100:
    a = matrices(5, n, n, "{dtype}")
    solve(a, a[..., :1]), solve(a, a[..., :3]), inv(a), det(5, n, "{dtype}")
"""
    assert all_on_the_device(check(STACKS + code)) == {"numpy.solve", "numpy.inv", "numpy.det", "numpy.slogdet"}


@types
def test_single_matrices_reach_no_routine_of_the_blas_or_lapack(dtype):
    code = f"""
everything(None, 70, 33, "{dtype}", LAYOUTS["reversed"])
for rows, cols in (90, 20), (20, 90): lstsq(*(matrices(None, rows, each, "{dtype}") for each in (cols, 3)))
"""
    outcome = check(STACKS + code)
    assert all_on_the_device(outcome) == ROUTINES | {"numpy.lstsq"}
    assert outcome.report["routines"].keys() - matrices(outcome).keys() <= {"sdot"}


@types
def test_any_strides_and_the_least_sizes(dtype):
    code = f"""
for count in None, 6:
    for arrange in LAYOUTS.values(): everything(count, 6, 4, "{dtype}", arrange)
    for n, other in (1, 1), (2, 1), (1, 3), (2, 2): everything(count, n, other, "{dtype}")
"""
    assert check(STACKS + code).on_device() >= ROUTINES


@pytest.mark.parametrize(("dtype", "n"), [("d", 5), ("D", 5), ("d", 34)])
def test_a_bad_member_gets_numpys_own_result_error_and_warning(dtype, n):
    outcome = check(AWKWARD + f"bad_members_among_good_ones('{dtype}', {n})")
    assert {name for name, (device, cpu) in matrices(outcome).items() if device > cpu > 0} == ROUTINES


def test_members_of_any_scale_stay_on_the_device():
    code = """
a = definite(5, 6, "d") * np.array([1e-290, 1e-100, 1, 1e100, 1e290])[:, None, None]
eigh(a), svd(a), qr(a), inv(a), cholesky(a)
"""
    assert len(all_on_the_device(check(STACKS + code))) == 6


@pytest.mark.parametrize("dtype", "dD")
def test_broadcasting_outputs_and_empty_stacks(dtype):
    outcome = check(AWKWARD + f"broadcasts_and_outputs('{dtype}')")
    assert outcome.on_device() >= {"numpy.matmul", "numpy.solve", "numpy.inv"}


def test_a_shared_factor_crosses_the_link_once():
    outcome = check(STACKS + "matmul(matrices(50, 4, 100, 'd'), matrices(None, 100, 96, 'd'))")
    assert 0 < outcome.report["routines"]["numpy.matmul"]["bytes_moved"] < 50 * 4 * 200 * 8 + 2 * 100 * 96 * 8


@pytest.mark.parametrize(("count", "rows", "cols"), [(None, 300, 200), (7, 9, 6), (2, 900, 300)])
@pytest.mark.parametrize("dtype", "dD")
def test_a_matrix_times_its_transpose_is_exactly_symmetric(count, rows, cols, dtype):
    code = f"""
a = matrices({count}, {rows}, {cols}, "{dtype}")
c = matmul(a.swapaxes(-1, -2), a)
assert (c == c.swapaxes(-1, -2)).all()
"""
    assert all_on_the_device(check(STACKS + code)) == {"numpy.matmul"}


def test_large_members_of_a_product_take_the_main_loop():
    code = "a = matrices(3, 400, 400, 'd'); matmul(a, a[::-1].swapaxes(1, 2))"
    assert matrices(check(STACKS + code)) == {"numpy.matmul": (3, 0)}


@types
@pytest.mark.parametrize("n", [3, 45])
def test_hard_inputs_converge_on_the_device(n, dtype):
    counts = matrices(check(AWKWARD + f"hard_inputs('{dtype}', {n})"))
    assert all(device >= 13 * cpu for device, cpu in (counts["numpy.eigh"], counts["numpy.svd"]))


@pytest.mark.parametrize(("dtype", "n", "spreads"), [("d", 9, (3, 5, 12)), ("D", 9, (3, 5, 12)), ("d", 48, (4,))])
def test_each_member_keeps_the_digits_that_numpys_lapack_keeps(dtype, n, spreads):
    """Above order 25, that divides and conquers."""
    counts = matrices(check(AWKWARD + f"digits('{dtype}', {n}, {spreads})"))
    for device, cpu in (counts["numpy.eigh"], counts["numpy.svd"]):
        assert device > cpu >= (12 in spreads)


def test_a_stack_streams_through_a_small_memory_cap():
    outcome = check(STACKS + "a = matrices(3000, 8, 8, 'd'); inv(a), svd(a), matmul(a, a)", OFFBLAS_MEMORY="400K")
    assert all_on_the_device(outcome) == {"numpy.inv", "numpy.svd", "numpy.matmul"}
    assert 0 < outcome.report["peak_device_bytes"] <= 400 << 10


def test_a_matrix_that_does_not_fit_still_reaches_lapack():
    outcome = check(STACKS + "solve(*(matrices(None, 400, each, 'd') for each in (400, 2)))", OFFBLAS_MEMORY="2500K")
    assert (outcome.reasons("numpy.solve"), outcome.calls("dgesv")) == ({"memory_cap": 1}, (1, 0))


def test_a_stack_that_comes_back_is_resident_and_a_change_is_seen():
    code = """
a, other = matrices(3000, 8, 8, "d"), LAYOUTS["reversed"](matrices(3000, 8, 8, "d"))
for turn in range(5):
    if turn == 4: a[1500, 3] *= 2
    inv(a), inv(other)
"""
    outcome = check(STACKS + code)
    assert all_on_the_device(outcome) == {"numpy.inv"}
    assert outcome.report["cache"]["hits"] > 0


def test_threads_and_a_forked_child():
    code = """
import os, warnings
warnings.filterwarnings("ignore", "This process .* is multi-threaded")
from concurrent.futures import ThreadPoolExecutor
stacks = [matrices(600, 8, 8, "d") for _ in range(4)]
list(ThreadPoolExecutor(4).map(lambda a: (inv(a), svd(a), matmul(a, a)), stacks))
if os.fork() == 0:
    os._exit(inv(stacks[0]) or b"numpy.inv" not in report())
assert os.wait()[1] == 0
"""
    prelude = "import ctypes; report = ctypes.CDLL(None).offblas_report; report.restype = ctypes.c_char_p\n"
    assert matrices(check(STACKS + prelude + code))["numpy.inv"] == (2400, 0)


@pytest.mark.parametrize("fault", ["INVALID_QUEUE", "signal.SIGKILL"])
def test_numpy_finishes_a_stack_whose_worker_fails_half_way(fault):
    """Its factors take the matrix's place, so a member that is done twice shows.

    The ring holds a quarter of them, so some have reached host memory before the last downloads begin.
    """
    code = f"""
import signal
from stress.layer import *
{STACKS}
a = matrices(8000, 8, 8, "d")
np.linalg.qr(a, "r"), fail("clEnqueueReadBuffer", FOR_EVER, FOR_EVER, 0), np.linalg.qr(a, "r")
fail("clEnqueueReadBuffer", control.calls * 3 // 4, FOR_EVER, {fault})
r = np.linalg.qr(a, "r")
close(times(adjoint(r), r), times(adjoint(a), a), a, 8 * largest(a) ** 2)
"""
    outcome = run(sys.executable, "-c", code, **SETTINGS, XDG_CONFIG_HOME=SOURCE / "test/configs/small_chunks")
    assert 0 < matrices(outcome)["numpy.qr"][1] < 8000
    assert "the device failed" in outcome.stderr


DIGEST = """
import hashlib
a = definite(3000, 8, "d")
print(hashlib.sha256(b"".join(each.tobytes() for each in (a @ a, np.linalg.inv(a), *np.linalg.eigh(a)))).hexdigest())
"""


def test_what_stays_on_the_cpu_is_numpys_own_bit_for_bit():
    plain = run(sys.executable, "-c", STACKS + DIGEST).stdout
    without_a_device = run(sys.executable, "-c", STACKS + DIGEST, LD_PRELOAD=PRELOAD, OFFBLAS_DEVICE="absent")
    assert without_a_device.stdout == plain
    assert matrices(without_a_device)["numpy.eigh"] == (0, 3000)
    assert run(sys.executable, "-c", STACKS + DIGEST, LD_PRELOAD=PRELOAD, OFFBLAS_REPORT="").stdout == plain


ENABLE = "import offblas; offblas.enable(mode='device', min_flops=10)\n"
IN_A_THREAD = (
    "import threading; (thread := threading.Thread(target=__import__, args=['numpy'])).start(); thread.join()\n"
)


@pytest.mark.parametrize(
    "start", [ENABLE + STACKS, STACKS + ENABLE, ENABLE + IN_A_THREAD + STACKS], ids=["before", "after", "in_a_thread"]
)
def test_enable_takes_the_loops_whenever_numpy_is_imported(start, package):
    code = """
def count(): return inv(matrices(9, 5, 5, "d")) or offblas.report()["routines"]["numpy.inv"]["device_matrices"]
print(count())
offblas.enable(mode="device", min_flops=10, numpy="off"), print(count())
offblas.enable(mode="device", min_flops=10), print(count())
offblas.disable(), print(count())
"""
    assert run(sys.executable, "-c", start + code, cwd=SOURCE / "test", **package).stdout.split() == [
        "9",
        "9",
        "18",
        "18",
    ]


def test_the_setting_leaves_the_loops_alone_and_the_report_says_so():
    outcome = check(STACKS + "inv(matrices(3, 9, 9, 'd'))", OFFBLAS_NUMPY="off")
    assert (matrices(outcome), outcome.calls("dgesv")) == ({}, (3, 0))
    assert outcome.report["numpy_obstacle"] == "OFFBLAS_NUMPY is off"


@pytest.mark.parametrize("stranger", ["gufuncs.det", "lambda a, **_: own(a)"])
def test_a_loop_that_is_not_as_expected_is_left_alone_and_the_report_says_so(stranger):
    code = f"""
import ctypes, os
own, gufuncs.inv = gufuncs.inv, {stranger}
del os.environ["OFFBLAS_NUMPY"]
ctypes.CDLL(None).offblas_enable()
a = definite(3, 9, "d")
own(a), cholesky(a)
"""
    outcome = check(STACKS + code, OFFBLAS_NUMPY="off")
    assert (matrices(outcome).keys(), outcome.calls("dgesv")) == ({"numpy.cholesky"}, (3, 0))
    assert "not as expected" in outcome.report["numpy_obstacle"]


@pytest.mark.parametrize(
    ("dtype", "calls"),
    [
        ("d", "solve(a, b), det(2, 4, dtype), cholesky(p), eigh(p), qr(b), svd(b), matmul(a, b)"),
        ("D", "everything(3, 5, 3, dtype)"),
        ("f", "everything(3, 35, 34, dtype)"),
    ],
    ids=["narrow", "slow_complex", "slow_wide"],
)
def test_the_kernels_have_no_races_under_oclgrind(dtype, calls):
    """A CPU gives a member one lane, and the simulator those of a GPU. With so little memory, nothing is vetted."""
    code = f"dtype = '{dtype}'; a, b, p = matrices(2, 4, 4, dtype), matrices(2, 4, 34, dtype), definite(2, 4, dtype)\n"
    settings = SETTINGS | {"OFFBLAS_MIN_FLOPS": 0, "OFFBLAS_MEMORY": "2M"}
    outcome = under_oclgrind(sys.executable, "-c", STACKS + code + calls, **settings)
    assert all_on_the_device(outcome) >= ROUTINES - {"numpy.inv"}
