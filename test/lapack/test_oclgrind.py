"""LAPACK's kernels under Oclgrind, since PoCL hides races."""

import pytest
from lapack.test_factorisations import check
from support import SOURCE, under_oclgrind


def test_the_factorisations_have_no_races():
    """As a GPU, the simulator gets the wide work-groups."""
    code = "gesv(lapack, 3, 9); orgqr(lapack, 9, 5, 3); potrf(lapack, 34, 'U')\n"
    code += "for shape in (270, 6), (4100, 2): getrf(lapack, *shape), geqrf(lapack, *shape)"
    assert len(check(code, "c", runner=under_oclgrind).on_device()) == 5


@pytest.mark.parametrize(
    ("precision", "n", "settings"),
    [("c", 68, {"XDG_CONFIG_HOME": SOURCE / "test/configs/small_groups", "OFFBLAS_MEMORY": "1M"}), ("d", 130, {})],
    ids=["small_groups", "a_gpus_groups"],
)
def test_the_spectra_have_no_races(precision, n, settings):
    """Each size passes a work-group, a tile and a panel. With little memory, less of a matrix is held."""
    code = f"""
from lapack.spectra import *
syev(lapack, {n}, driver="vx", numbers=(0, 2)), svd(lapack, 18, 19, jobs="NN"), lstsq(lapack, 5, 4)
"""
    assert len(check(code, precision, runner=under_oclgrind, **settings).on_device()) == 3


def test_the_solvers_have_no_races():
    code = """
from lapack import conditions, indefinite, reflectors
indefinite.sysv(lapack, 70, 2, "he", "U"), reflectors.gehrd(lapack, 19)
conditions.estimate(lapack, "trcon", "I", "L", "N", 70, lapack.padded(lapack.matrix(70, 70) + 20 * np.eye(70)))
"""
    groups = SOURCE / "test/configs/small_groups"
    assert len(check(code, "c", runner=under_oclgrind, XDG_CONFIG_HOME=groups).on_device()) == 4


@pytest.mark.parametrize(("precision", "n"), [("z", 60), ("s", 80)])
def test_general_eigenproblems_and_pivoting_have_no_races(precision, n):
    """Each order passes a window of the chase, and has two chains under way."""
    code = f"""
from lapack import pivoted, schur
schur.hseqr(lapack, {n}), schur.geev(lapack, 9, "scaled")
pivoted.geqp3(lapack, 270, 5), pivoted.geqp3(lapack, 4, 270), pivoted.pstrf(lapack, 20, kind="ties")
"""
    assert len(check(code, precision, runner=under_oclgrind).on_device()) == 4
