"""The preload's general eigenproblems, Sylvester's equation and pivoted factorisations."""

from pathlib import Path

import pytest
from lapack.test_factorisations import LIBRARIES, check
from support import LIBBLAS, ON_DEVICE, PRELOAD, offblas_run, python, run

NAMES = {"s": "single", "d": "double", "c": "single_complex", "z": "double_complex"}
PRECISIONS = [pytest.param(letter, id=name) for letter, name in NAMES.items()]
ROUTINES = {"schur": "hseqr geev geevx gees geesx trsyl", "pivoted": "geqp3 gelsy pstrf"}


def expect_only(outcome, precision, names):
    assert outcome.report["routines"].keys() == {precision + name for name in names.split()}
    assert all(counts["device_calls"] > 0 == counts["cpu_calls"] for counts in outcome.report["routines"].values())
    assert outcome.stderr == ""


@pytest.mark.parametrize("family", ROUTINES)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_bounds_hold_on_the_device(family, precision):
    outcome = check(f"from lapack.{family} import {family}; {family}(lapack)", precision)
    expect_only(outcome, precision, ROUTINES[family])


def test_they_do_with_64_bit_integers():
    code = """
from lapack import pencils, pivoted, schur
schur.gees(lapack, 50, sorts=True, sense="B"), schur.geevx(lapack, 20, "reducible", "B"), schur.trsyl(lapack, 70, 9)
pivoted.gelsy(lapack, 40, 30, 2, "deficient"), pivoted.pstrf(lapack, 30), pencils.pencils(lapack, 30)
"""
    expect_only(check(code, "d", 64), "d", "geesx geevx trsyl gelsy pstrf")


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("n", [130, pytest.param(700, id="large")])
def test_hard_matrices_converge_on_the_device(precision, n):
    outcome = check(f"from lapack.schur import *; hard_matrices(lapack, {n})", precision)
    # For single precision, the rows of a large Frank matrix make it a graded one.
    declined = {"special_input": 1} if n == 700 and precision in "sc" else {}
    assert [outcome.reasons(precision + name) for name in ("geev", "gees")] == [declined] * 2
    assert outcome.on_device() == outcome.report["routines"].keys()


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_repeated_eigenvalue_has_independent_vectors_and_tiny_ones_stay_distinct(precision):
    code = """
from lapack.schur import *
repeated_eigenvalues(lapack), repeated_eigenvalues_of_normal_matrices(lapack), exact_eigenvalues_below_rounding(lapack)
"""
    expect_only(check(code, precision), precision, "geev")


@pytest.mark.parametrize("precision", PRECISIONS)
def test_badly_scaled_matrices_keep_the_digits_that_the_library_keeps(precision):
    outcome = check("from lapack.schur_digits import *; digits(lapack)", precision)
    assert outcome.calls(precision + "geev")[0] >= 12  # Of 18: balancing leaves a few of them graded.
    assert (outcome.calls(precision + "hseqr"), outcome.reasons(precision + "hseqr")) == ((6, 6), {"special_input": 6})


@pytest.mark.parametrize(
    ("family", "declined"), [("schur", {"dgeev": 3, "dtrsyl": 2}), ("pivoted", {"dgeqp3": 1, "dpstrf": 1})]
)
def test_singular_and_special_inputs_are_the_librarys(family, declined):
    outcome = check(f"from lapack.{family} import singular_and_special; singular_and_special(lapack)")
    assert {name: outcome.reasons(name) for name in outcome.report["routines"]} == {
        name: {"special_input": count} for name, count in declined.items()
    }


@pytest.mark.parametrize("precision", PRECISIONS)
def test_pencils_take_the_blocked_forms(precision):
    code = "from lapack.pencils import *; pencils(lapack, 150), failure_of_the_blocked_form(lapack)\n"
    check(code + "assert not is_the_librarys(lapack, 150)", precision)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_infinite_eigenvalues_stay_infinite(precision):
    check("from lapack.pencils import *; infinite_eigenvalues_are_exact(lapack)", precision)


def test_small_pencils_keep_the_plain_forms_as_do_all_with_no_device():
    code = "from lapack.pencils import *; assert is_the_librarys(lapack, {})"
    check(code.format(150), OFFBLAS_MODE="auto", OFFBLAS_DEVICE="cpu")
    check(code.format(150), OCL_ICD_VENDORS="/nowhere")
    check(code.format("150, np.inf"))


def test_numpy_and_scipy_reach_them():
    code = """
import scipy.linalg as sl
a, b = random.standard_normal((2, 140, 140))
for each in (a, a.T[::-1], a + 1j * b, np.stack([a, b])[:, :70, :70]):
    values, vectors = np.linalg.eig(each)
    assert np.allclose(np.einsum("...ik,...kj", each, vectors), vectors * values[..., None, :])
    assert (np.linalg.eigvals(each) == values).all()
assert np.linalg.eig(a + a.T)[1].dtype == float or np.__version__ >= "2"
x = sl.solve_continuous_lyapunov(a, b)
assert np.allclose(a @ x + x @ a.T, b)
q, r, order = sl.qr(a, pivoting=True)
assert np.allclose(q @ r, a[:, order]) and np.allclose(a @ sl.lstsq(a, b, lapack_driver="gelsy")[0], b)
assert sl.schur(a, sort="lhp")[2] == (sl.eig(a)[0].real < 0).sum()
"""
    outcome = python(code, **ON_DEVICE)
    for name in ("numpy.eig", "numpy.eigvals", "dgees", "dgeev", "dtrsyl", "dgeqp3", "dgelsy"):
        assert outcome.calls(name)[0] > 0 == outcome.calls(name)[1]


def test_a_sweep_reads_nothing_that_an_earlier_call_has_left():
    """Only the active columns of Z are brought to the device, and the others still hold those NaNs."""
    code = """
from lapack.schur import *
h, z = lapack.padded(scipy.linalg.hessenberg(lapack.matrix(150, 150))), lapack.padded(np.full((150, 150), np.nan))
lapack("hseqr", *"SV", 150, 1, 150, h, *Spectrum(lapack, 150).lists, z, *lapack.work(150))
hseqr(lapack, 150, 9, 131, "V")
"""
    assert check(code).calls("dhseqr") == (2, 1)


def test_the_blocked_forms_bring_their_products_to_the_device():
    code = """
import scipy.linalg as sl
a, b = random.standard_normal((2, 200, 200))
values, vectors = sl.eig(a, b)
assert np.allclose(np.einsum("ik,kj", a, vectors), np.einsum("ik,kj", b, vectors) * values)
"""
    assert python(code, **ON_DEVICE | {"OFFBLAS_MIN_FLOPS": 1e6}).on_device() >= {"dgeqrf", "dormqr", "dgemm"}


def test_threads_take_their_own_steps_on_the_host():
    code = """
from concurrent.futures import ThreadPoolExecutor
from lapack.schur import *
list(ThreadPoolExecutor(4).map(lambda n: gees(Lapack("d"), n, sorts=True), range(60, 68)))
"""
    assert check(code).calls("dgees") == (8, 0)


def test_such_a_step_may_call_the_other_front(tmp_path):
    """The device is waiting for that step, so its products must not wait for the device."""
    (tmp_path / "libblas.so.3").symlink_to(LIBBLAS)
    (tmp_path / "liblapack.so.3").symlink_to(LIBRARIES[32])
    settings = {"LD_LIBRARY_PATH": tmp_path, "LD_PRELOAD": PRELOAD, "OFFBLAS_MIN_FLOPS": 1e4, "timeout": 200}
    assert check("from lapack.schur import *; gees(lapack, 70)", **settings).calls("dgees") == (1, 0)


def test_mgcv_gives_its_usual_fit():
    script = Path(__file__).with_name("additive_model.R")
    ours, theirs = offblas_run("Rscript", script), run("Rscript", script)
    assert ours.on_device() >= {"dgeqp3", "dpstrf"}
    assert [*map(float, ours.stdout.split())] == pytest.approx([*map(float, theirs.stdout.split())], abs=1e-4)
