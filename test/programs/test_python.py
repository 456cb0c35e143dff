"""NumPy, SciPy and scikit-learn, Debian's and pip's, under `offblas run`."""

import sys

import pytest
from support import BUILD, offblas_run, run
from workloads import HERE, PYTHON_ROUTINES, check_python

LIBRARIES = pytest.mark.parametrize("library", PYTHON_ROUTINES)


@pytest.fixture(scope="module")
def pip_python():
    """Kept in the build tree, so only the first run downloads."""
    interpreter = BUILD / "test/pip/bin/python"
    run(sys.executable, "-m", "venv", BUILD / "test/pip")
    run(interpreter, "-m", "pip", "install", "--no-compile", "--only-binary=:all:", "-r", HERE / "requirements.txt")
    return interpreter


@LIBRARIES
def test_debians_package_runs_on_the_device(library):
    check_python(sys.executable, library)


@LIBRARIES
def test_pips_package_runs_on_the_device(pip_python, library):
    check_python(pip_python, library, PYTHONDONTWRITEBYTECODE="")


def test_pips_numpy_and_scipy_each_forward_to_their_own_library(pip_python):
    outcome = offblas_run(pip_python, HERE / "two_libraries.py", OPENBLAS_NUM_THREADS=1)
    assert outcome.stdout.splitlines() == [
        "numpy needs numpy",
        "numpy does without scipy",
        "scipy does without numpy",
        "scipy needs scipy",
    ]
    assert outcome.reasons("dgemm") == {"small": 4}  # With those of the two children that live.
