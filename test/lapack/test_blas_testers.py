"""The BLAS and CBLAS testers, error exits included, with every call on the device and with no settings."""

import pytest
from netlib import blas_job, read_blas_output, read_lapack_output, run_job
from support import LIBBLAS, REFERENCE

ROOT = REFERENCE.parents[1]


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("precision", "sdcz")
@pytest.mark.parametrize("interface", ["blas", "cblas"])
def test_passes_as_the_reference_does(interface, precision, level):
    job = blas_job(ROOT, interface, precision, level)
    verdict = run_job(job, LIBBLAS, ROOT, {})
    assert verdict.faults == []
    assert verdict.passed == run_job(job, REFERENCE, ROOT, {}).passed > 0
    assert verdict.device_calls.total() > 0
    assert not verdict.cpu_reasons


@pytest.mark.parametrize("precision", "dz")
@pytest.mark.parametrize("interface", ["blas", "cblas"])
def test_level_3_passes_emulated(interface, precision):
    job = blas_job(ROOT, interface, precision, 3)
    verdict = run_job(job, LIBBLAS, ROOT, {"OFFBLAS_FP64": "emulated"})
    assert verdict.faults == []
    assert verdict.passed == run_job(job, REFERENCE, ROOT, {}).passed > 0
    assert verdict.emulated_calls > 1000
    assert not verdict.cpu_reasons


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("precision", "sz")
@pytest.mark.parametrize("interface", ["blas", "cblas"])
def test_passes_with_no_settings(interface, precision, level):
    """Small calls take their shortest way only when no report counts them."""
    verdict = run_job(
        blas_job(ROOT, interface, precision, level), LIBBLAS, ROOT, {"OFFBLAS_MODE": "", "OFFBLAS_REPORT": ""}
    )
    assert verdict.faults == []
    assert verdict.passed > 0


def test_failures_and_early_ends_are_read_from_the_output():
    assert read_blas_output(" ******* DGEMM  FAILED ON CALL NUMBER:\n END OF TESTS", False).faults
    assert read_blas_output(" DGEMM  PASSED THE COMPUTATIONAL TESTS", False).faults
    verdict = read_lapack_output(" DGE:      2 out of   3653 tests failed to pass the threshold\n End of tests")
    assert (verdict.passed, verdict.failed, verdict.faults) == (3651, 2, [])
    assert read_lapack_output(" *** DGE routines failed the tests of the error exits ***\n End of tests").faults
