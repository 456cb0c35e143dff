"""The preload's LAPACK routines: residuals, LAPACK's contract, and what stays on the CPU."""

import sys

import pytest
from migration import expect_hits
from support import ON_DEVICE, REFERENCE, run

LIBRARIES = {32: REFERENCE.parents[1] / "lapack/liblapack.so.3", 64: REFERENCE.parents[1] / "lapack64/liblapack64.so.3"}
LIBRARIES["openblas"] = REFERENCE.parents[1] / "openblas-pthread/liblapack.so.3"
ROUTINES = {
    "lu": "getrf getrs gesv getri",
    "cholesky": "potrf potrs posv potri",
    "triangles": "trtri trtrs",
    "qr": "geqrf orgqr ormqr",
    "large": "trtri ormqr",
}


def check(code, precision="d", bits=32, runner=run, **settings):
    prelude = f"from lapack.library import *; from lapack.residuals import *; lapack = Lapack('{precision}')\n"
    settings = {"OFFBLAS_MODE": "device", "TESTED_LAPACK": LIBRARIES[bits], **settings}
    outcome = runner(sys.executable, "-c", prelude + code + "\nprint('done')", **settings)
    assert outcome.stdout == "done\n"  # The reference's xerbla exits with 0.
    return outcome


@pytest.mark.parametrize(
    ("family", "precision", "bits"),
    [(family, precision, 32) for precision in "sdcz" for family in ("lu", "cholesky", "triangles", "qr")]
    + [("lu", "d", 64), ("lu", "c", 64), ("cholesky", "d", 64), ("large", "d", 32)],
)
def test_residuals_hold_on_the_device(family, precision, bits):
    outcome = check(f"{family}(lapack)", precision, bits)
    names = ROUTINES[family].replace("or", "un") if precision in "cz" else ROUTINES[family]
    assert outcome.report["routines"].keys() == {precision + name for name in names.split()}
    assert all(counts["device_calls"] > 0 == counts["cpu_calls"] for counts in outcome.report["routines"].values())
    assert outcome.stderr == ""


def test_a_column_may_be_longer_than_the_ring():
    outcome = check("tall(lapack, 9000000)")
    assert [outcome.calls(name) for name in ("dgetrf", "dgeqrf", "dorgqr")] == [(1, 0)] * 3


@pytest.mark.parametrize("precision", "sdcz")
def test_work_begins_with_the_optimal_size(precision):
    code = """
a, tau, pivots = lapack.matrix(200, 200), np.ones(200, lapack.dtype), np.arange(1, 201, dtype=INTEGER)
c = lapack.matrix(200, 200)
for name, *arguments in [("geqrf", 200, 200, a, tau), ("ormqr", "L", "N", 200, 200, 200, a, tau, c),
                         ("orgqr", 200, 200, 200, a, tau), ("getri", 200, a, pivots)]:
    optimal, (work, size) = np.zeros(1, lapack.dtype), lapack.work(200)
    assert lapack.own()(name, *arguments, optimal, -1) == lapack(name, *arguments, work, size) == 0
    assert work[0] == optimal[0] != 200
"""
    outcome = check(code, precision)
    assert len(outcome.on_device()) == 4


def test_an_optimal_size_is_rounded_up_in_single_precision():
    code = """
n = 1 << 20
work, size = lapack.work(n + 1)
a, tau, c = lapack.matrix(1, 1), np.zeros(1, "f"), lapack.matrix(1, n + 1)
assert lapack("ormqr", "L", "N", 1, n + 1, 1, a, tau, c, work, size) == 0
assert 32 * (n + 1) + 4160 <= int(work[0]) < 33 * n
"""
    assert check(code, "s").calls("sormqr") == (1, 0)


@pytest.mark.parametrize("mode", ["device", "cpu"])
@pytest.mark.parametrize(
    ("bits", "name", "integer"), [(32, "{}_64_", "int64"), (32, "scipy_{}_", "int32"), (64, "scipy_{}_", "int32")]
)
def test_a_name_that_the_programs_lapack_lacks_is_served_by_its_own_spelling(bits, name, integer, mode):
    code = f"""
import sys
module, checks = sys.modules['lapack.library'], sys.modules['lapack.residuals']
class Respelt:
    def __getattr__(self, plain): return getattr(OURS, "{name}".format(plain[:-1]))
module.INTEGER = checks.INTEGER = np.{integer}
respelt = Lapack("d", Respelt())
respelt.own = lambda: respelt  # The library has no name that takes these integers.
getrf(respelt, 40, 30), gesv(respelt, 40, 3), getri(respelt, 40), singular_gesv(respelt, 40, 7), potrf(respelt, 40, "L")
size = np.zeros(1)
assert respelt("getri", 40, respelt.matrix(40, 40), np.zeros(0, np.{integer}), size, -1) == 0 and size[0] >= 40
"""
    outcome = check(code, bits=bits, OFFBLAS_MODE=mode)
    assert outcome.calls("dpotrf") == ((1, 0) if mode == "device" else (0, 1))


def test_queries_and_singular_triangles_get_the_librarys_own_answers():
    code = """
a, tau, pivots = lapack.matrix(50, 50), np.ones(50), np.arange(1, 51, dtype=INTEGER)
a[20, 20] = 0
before = a.copy()
for name, *arguments in [("geqrf", 50, 50, a, tau), ("orgqr", 50, 50, 50, a, tau), ("getri", 50, a, pivots)]:
    sizes = np.zeros(2)
    assert lapack(name, *arguments, sizes[:1], -1) == lapack.own()(name, *arguments, sizes[1:], -1) == 0
    assert sizes[0] == sizes[1] >= 50
assert lapack("getri", 50, a, pivots, *lapack.work(50)) == lapack("trtri", "U", "N", 50, a) == 21
assert lapack("potri", "L", 50, a) == lapack("trtrs", "L", "N", "N", 50, 2, a, lapack.matrix(50, 2)) == 21
assert (a == before).all()
getrf(lapack, 9, 9)
"""
    assert check(code).report["routines"].keys() == {"dgetrf"}


def test_the_matrix_crosses_the_link_once_each_way():
    report = check("gesv(lapack, 512, 16)").report
    for moved in (report["bytes_to_device"], report["bytes_from_device"]):
        assert 0 <= moved - 512 * 528 * 8 < 4096


def test_factors_that_are_used_again_stay_resident():
    code = """
a, stored = definite(lapack, 600, "U")
factors, pivots, _ = factored(lapack, a)
assert lapack("potrf", "U", 600, stored) == 0
for trans in "NNTN":
    b = lapack.matrix(600, 1)
    x, y = lapack.padded(b), lapack.padded(b)
    assert lapack("getrs", trans, 600, 1, factors, pivots, x) == lapack("potrs", "U", 600, 1, stored, y) == 0
    expect_solution(lapack, a, x, b), expect_solution(lapack, a, y, b)
"""
    expect_hits(4, lambda: check(code))


def test_what_does_not_fit_goes_to_the_programs_lapack_whose_blas_calls_come_back():
    outcome = check("from lapack.indefinite import sysv; sysv(lapack, 400, 1)", **ON_DEVICE, OFFBLAS_MEMORY="1M")
    assert outcome.reasons("dsysv") == {"memory_cap": 1}
    assert outcome.calls("dgemm")[0] > 0
