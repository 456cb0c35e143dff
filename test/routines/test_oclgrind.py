"""Every portable kernel in s, z and h, on a simulator that finds the races which PoCL hides."""

import pytest
from support import BUILD, LIBBLAS, under_oclgrind


@pytest.mark.parametrize(("precision", "batches", "least_routines"), [("s", 0, 30), ("z", 3, 30), ("h", None, 5)])
def test_the_kernels_have_no_races(precision, batches, least_routines):
    samples = f"*AFewSamples/{precision}*:*AFewSamples/i{precision}*:Batches/{batches}.*AFewSamples"
    command = [BUILD / "test/routines/routines_test", "--gtest_filter=" + samples]
    assert len(under_oclgrind(*command, TESTED_BLAS=LIBBLAS, OFFBLAS_MODE="device").on_device()) >= least_routines
