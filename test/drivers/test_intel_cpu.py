"""The routines and LAPACK on Intel's OpenCL runtime for CPUs, as pip installs it."""

import sys

import pytest
from support import BUILD, LIBBLAS, SOURCE, run


@pytest.fixture(scope="module")
def on_intel():
    prefix = BUILD / "test/intel"
    run(sys.executable, "-m", "venv", prefix)
    run(prefix / "bin/pip", "install", "intel-opencl-rt", "intel-cmplr-lib-rt")
    (prefix / "intel.icd").write_text(f"{prefix}/lib/libintelocl.so\n")
    settings = {"OCL_ICD_VENDORS": prefix / "intel.icd", "OFFBLAS_MODE": "device"}
    assert "Intel(R) OpenCL" in run(BUILD / "bin/offblas", "info", **settings).stdout
    return settings


def test_the_routines_are_right(on_intel):
    run(BUILD / "test/routines/routines_test", TESTED_BLAS=LIBBLAS, timeout=3000, **on_intel)


def test_lapack_is_right(on_intel):
    topics = "factorisations", "solvers", "spectra", "schur"
    files = [SOURCE / f"test/lapack/test_{name}.py" for name in topics]
    files.append(SOURCE / "test/routines/test_emulation.py")
    run(
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *files,
        timeout=3000,
        **on_intel,
    )
