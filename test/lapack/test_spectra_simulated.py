"""The spectral kernels under Oclgrind, since PoCL hides races. Each size passes a work-group, a tile and a panel."""

import pytest
from lapack.test_factorisations import check
from support import SOURCE, under_oclgrind


@pytest.mark.parametrize(
    ("precision", "n", "settings"),
    [("c", 18, {"XDG_CONFIG_HOME": SOURCE / "test/configs/small_groups"}), ("d", 130, {})],
    ids=["small_groups", "a_gpus_groups"],
)
def test_the_kernels_have_no_races(precision, n, settings):
    code = f"""
from lapack.spectra import *
syev(lapack, {n}, driver="vx", numbers=(0, 2)), svd(lapack, {n // 2}, {n // 2 + 1}, jobs="NN"), lstsq(lapack, 5, 4)
"""
    assert len(check(code, precision, runner=under_oclgrind, **settings).on_device()) == 3
