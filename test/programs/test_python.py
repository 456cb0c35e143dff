"""NumPy, SciPy and scikit-learn, Debian's and pip's, under `offblas run`."""

import sys

import pytest
from support import offblas_run
from workloads import HERE, PYTHON_ROUTINES, check_in_process, check_python

LIBRARIES = pytest.mark.parametrize("library", PYTHON_ROUTINES)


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


def test_debians_packages_can_be_taken_over_while_they_run(package):
    check_in_process(sys.executable, **package)


def test_pips_packages_can_be_taken_over_while_they_run(pip_python, package):
    check_in_process(pip_python, **package, PYTHONDONTWRITEBYTECODE="")
