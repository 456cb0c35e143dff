"""Double precision from integers: its accuracy, when it is used, and what the report says of that."""

import pytest
from lapack.test_factorisations import check
from support import OFFBLAS, ON_DEVICE, SOURCE, python, run, under_oclgrind

EXACT = "from routines.exact_products import *\n"
EMULATING = {"OFFBLAS_FP64": "emulated"}


def calls(outcome, routine):
    """On the device, and how many of those were emulated."""
    assert outcome.calls(routine)[1] == 0
    return outcome.calls(routine)[0], outcome.report["routines"][routine]["emulated_calls"]


@pytest.mark.parametrize("precision", "dz")
@pytest.mark.parametrize(
    "settings", [{}, {"XDG_CONFIG_HOME": SOURCE / "test/configs/portable"}], ids=["own", "portable"]
)
def test_each_sum_is_exact_until_it_is_rounded_once(precision, settings):
    assert calls(check(EXACT + "emulated(lapack)", precision, **EMULATING, **settings), precision + "gemm") == (11, 11)


@pytest.mark.parametrize("precision", "dz")
def test_what_the_moduli_cannot_hold_is_native(precision):
    assert calls(check(EXACT + "native(lapack)", precision, **EMULATING), precision + "gemm") == (4, 0)


def test_depths_past_what_an_integer_sum_holds_and_sums_past_the_largest_double():
    assert calls(check(EXACT + "deep(lapack), overflowing(lapack)", **EMULATING), "dgemm") == (3, 3)


def test_a_fixed_count_of_fourteen_moduli_would_miss_the_bound():
    code = """
for name in "spread", "graded_depth", "triangles":
    a, b = EMULATED[name](lapack)
    assert not is_within_the_bound(a, b, with_fourteen_moduli(a, b)), name
a, b = EMULATED["small_integers"](lapack)
assert is_within_the_bound(a, b, with_fourteen_moduli(a, b))
"""
    check(EXACT + code)


def test_lapacks_updates_are_emulated():
    outcome = check("gesv(lapack, 200, 3), potrf(lapack, 200, 'U'), geqrf(lapack, 130, 150)", **EMULATING)
    assert [calls(outcome, name) for name in ("dgesv", "dpotrf", "dgeqrf")] == [(1, 1)] * 3


@pytest.mark.parametrize(("cap", "emulated"), [("32M", 1), ("64K", 0)])
def test_scratch_keeps_within_the_cap(cap, emulated):
    outcome = python("multiply(260)", **ON_DEVICE, **EMULATING, OFFBLAS_MEMORY=cap)
    assert calls(outcome, "dgemm") == (1, emulated)
    assert outcome.report["peak_device_bytes"] <= outcome.report["memory_cap_bytes"]


def test_only_double_precision_is_emulated_and_only_if_that_is_allowed():
    assert calls(python("multiply(90, 'f')", **ON_DEVICE, **EMULATING), "sgemm") == (1, 0)
    assert calls(python("multiply(90)", **ON_DEVICE, OFFBLAS_FP64="native"), "dgemm") == (1, 0)


def test_the_table_and_info_say_so():
    assert (
        "emulated in 1 of the device calls"
        in python("multiply(90)", **ON_DEVICE, **EMULATING, OFFBLAS_REPORT="stderr").stderr
    )
    assert "Double precision: emulated, from OFFBLAS_FP64" in run(OFFBLAS, "info", **EMULATING).stdout


def test_the_kernels_have_no_races():
    """The cap is too low for vetting, which would take the simulator minutes."""
    code = """
a, b = uniform(lapack, 9, 17), uniform(lapack, 17, 3)
assert (parts(multiply(lapack, a, b)) == rounded_once(a, b)).all()
"""
    outcome = check(EXACT + code, "z", runner=under_oclgrind, **EMULATING, OFFBLAS_MEMORY="2600K")
    assert calls(outcome, "zgemm") == (1, 1)
