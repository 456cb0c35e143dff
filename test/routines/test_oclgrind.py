"""Every portable kernel in s, z and h, on a simulator that finds the races which PoCL hides."""

from support import BUILD, LIBBLAS, under_oclgrind


def test_the_kernels_have_no_races():
    samples = [f"*AFewSamples/{prefix}*" for prefix in ("s", "z", "h", "is", "iz", "ih")]
    samples += ["Batches/0.*AFewSamples", "Batches/3.*AFewSamples"]
    command = [BUILD / "test/routines/routines_test", "--gtest_filter=" + ":".join(samples)]
    assert len(under_oclgrind(*command, TESTED_BLAS=LIBBLAS, OFFBLAS_MODE="device").on_device()) > 50
