"""Matrices that are several times the size of the device."""

import pytest
from lapack.test_factorisations import check
from lapack.test_schur import PRECISIONS, expect_only
from support import ON_DEVICE, SOURCE, python, run

CAP = 1 << 20
# Each matrix has from 2 to 3 MiB, whatever its elements.
ORDER = "n = int(580 * (8 / np.dtype(lapack.dtype).itemsize) ** 0.5) | 1\n"
FAMILIES = {
    "lu": (
        "gesv getrf getrs getri",
        """
gesv(lapack, n, 1), gesv(lapack, n, 3)
singular_gesv(lapack, n, n - 40), getrf(lapack, 2 * n, n // 2), getrf(lapack, n // 3, 3 * n)
getrs(lapack, n, 40, lapack.adjoint), getri(lapack, n)
""",
    ),
    "cholesky": (
        "posv potri trtri",
        """
posv(lapack, n, 1, "L"), posv(lapack, n, 1, "U"), posv(lapack, n, 2, "L"), posv(lapack, n, 300, "U")
indefinite_posv(lapack, n, "U", n - 40, -1)
potri(lapack, n, "U"), trtri(lapack, n, "L", "U"), trtri(lapack, n, "U", "N")
""",
    ),
    "qr": (
        "geqrf orgqr ormqr",
        """
geqrf(lapack, n, n - 9), geqrf(lapack, n // 4, 3 * n), orgqr(lapack, n, n - 9, n // 3)
ormqr(lapack, n, n // 2, n // 3, "L", False), ormqr(lapack, n // 2, n, n // 3, "R", True)
""",
    ),
    "tall": (
        "gelsd gelss gesdd gesvd",
        """
from lapack.spectra import *
m = n * n // 40
lstsq(lapack, m, 40), lstsq(lapack, m, 40, 2, 25, "gelss")
svd(lapack, m, 40), svd(lapack, 40, m), svd(lapack, m, 40, jobs="NO"), svd(lapack, m, 40, "ones")
""",
    ),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_they_run_on_the_device_within_its_cap(family, precision):
    names, code = FAMILIES[family]
    outcome = check(ORDER + code, precision, OFFBLAS_MEMORY=CAP)
    expect_only(outcome, precision, names.replace("or", "un") if precision in "cz" else names)
    assert 0 < outcome.report["peak_device_bytes"] <= CAP


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_blas_with_threads_solves_for_a_lone_right_side(precision):
    code = ORDER + "gesv(lapack, n, 1), posv(lapack, n, 1, 'L'), posv(lapack, n, 1, 'U')"
    alone, threaded = (
        check(code, precision, bits="openblas", OFFBLAS_MEMORY=CAP, OPENBLAS_NUM_THREADS=threads) for threads in (1, 2)
    )
    expect_only(threaded, precision, "gesv posv")
    assert threaded.report["bytes_to_device"] < alone.report["bytes_to_device"] - 6 * CAP


def test_reflectors_go_up_once_for_all_the_slabs_that_they_pass_over():
    outcome = check("ormqr(lapack, 600, 600, 40, 'L', True)", OFFBLAS_MEMORY=CAP)
    expect_only(outcome, "d", "ormqr")
    assert 0 < outcome.report["bytes_to_device"] - outcome.report["bytes_from_device"] < 1.1 * 600 * 40 * 8


def test_they_run_there_with_64_bit_integers():
    expect_only(check(ORDER + "gesv(lapack, n, 3)", "d", 64, OFFBLAS_MEMORY=CAP), "d", "gesv")


def test_the_pivots_are_lapacks():
    code = """
a, found = lapack.matrix(n, n), []
for library in lapack, lapack.own():
    found.append(np.zeros(n, INTEGER))
    library("getrf", n, n, lapack.padded(a), found[-1])
assert (found[0] == found[1]).all()
"""
    assert check(ORDER + code, OFFBLAS_MEMORY=CAP).calls("dgetrf") == (1, 0)


@pytest.mark.parametrize("late_rows", ["np.nan", "1e9"], ids=["nan", "graded"])
def test_a_late_block_that_is_special_leaves_the_library_the_whole_call(late_rows):
    code = f"""
from lapack.spectra import fit
a, b = lapack.matrix(9000, 40), lapack.matrix(9000, 1)
(b if np.isnan({late_rows}) else a)[8000:] *= {late_rows}
ours, theirs = lapack.padded(b), lapack.padded(b)
assert fit(lapack, "gelsd", lapack.padded(a), ours, -1)[0] == fit(lapack.own(), "gelsd", a, theirs, -1)[0]
assert np.array_equal(ours, theirs, equal_nan=True)
"""
    assert check(code, OFFBLAS_MEMORY=CAP).reasons("dgelsd") == {"special_input": 1}


def test_columns_that_are_too_long_go_to_the_library():
    assert check("getrf(lapack, 20000, 20)", OFFBLAS_MEMORY=CAP).reasons("dgetrf") == {"memory_cap": 1}


def test_numpy_streams_its_own_arrays_and_the_host_holds_little_more():
    code = """
import resource
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
np.linalg.lstsq(random.random((40000, 60)), np.ones(40000), rcond=None)
a = random.standard_normal((400000, 60))
b, before = a.sum(axis=1), peak()
x, residuals, *_ = np.linalg.lstsq(a, b, rcond=None)
assert peak() - before < a.nbytes / 10 and np.allclose(x, 1) and residuals < 1e-18
u, s, vt = np.linalg.svd(a[:60000:2, ::-1], full_matrices=False)
assert np.allclose(np.einsum("ik,kj", u * s, vt), a[:60000:2, ::-1])
"""
    outcome = python(code, **ON_DEVICE, OFFBLAS_MEMORY="16M")
    assert (outcome.calls("numpy.lstsq"), outcome.calls("numpy.svd")) == ((2, 0), (1, 0))


def test_r_fits_its_usual_models(tmp_path):
    script = SOURCE / "test/lapack/linear_models.R", tmp_path / "plain.rds", "tall"
    run("Rscript", *script)
    outcome = run("Rscript", *script, **ON_DEVICE | {"OFFBLAS_MIN_FLOPS": 1e6, "OFFBLAS_MEMORY": "3M"})
    assert (outcome.stdout, outcome.stderr) == ("TRUE\n", "")
    assert outcome.calls("dqrls")[0] >= 6
    assert outcome.calls("dqrdc2")[1] == outcome.calls("dqrls")[1] == 0
