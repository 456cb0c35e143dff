"""The newest NumPy and SciPy that can be installed. They are not pinned, so that a new release is met here first."""

import shutil
import sys

import pytest
from programs.test_stacks import AWKWARD, ROUTINES, SETTINGS
from support import BUILD, OFFBLAS, run
from workloads import check_python, from_conda_forge


@pytest.fixture(scope="module")
def python():
    """conda-forge has a newer Python than Debian does, and so newer wheels."""
    base = from_conda_forge("python", "python") / "bin/python" if shutil.which("micromamba") else sys.executable
    run(base, "-m", "venv", "--clear", BUILD / "test/newest")
    interpreter = BUILD / "test/newest/bin/python"
    packages = ["numpy", "scipy", "pytest", "hypothesis"]
    run(interpreter, "-m", "pip", "install", "--no-compile", "--only-binary=:all:", *packages)
    return interpreter


def their_tests(python, directory, *flags, **settings):
    options = ["-q", "-p", "no:cacheprovider", "-m", "not slow", "-k", "not test_multiarray or MatMul", "--pyargs"]
    modules = ["numpy.linalg", "numpy.polynomial", "numpy._core.tests.test_multiarray"]
    command = [OFFBLAS, "run", *flags, "--", python, "-m", "pytest", *options, *modules]
    return run(*command, cwd=directory, timeout=3000, PYTHONDONTWRITEBYTECODE="", **settings)


def test_numpys_own_tests_pass_with_no_settings(python, tmp_path):
    assert " passed" in their_tests(python, tmp_path, OFFBLAS_REPORT="").stdout


def test_numpys_own_tests_pass_on_the_device(python, tmp_path):
    outcome = their_tests(python, tmp_path, "--mode", "device")
    assert outcome.on_device() >= ROUTINES | {"dgemm", "numpy.lstsq"}
    assert outcome.report["numpy_obstacle"] is None


@pytest.mark.parametrize("check", ["bad_members_among_good_ones('d', 5)", "broadcasts_and_outputs('D')"])
def test_awkward_stacks_are_as_in_plain_numpy(python, check):
    code = AWKWARD + f"everything(6, 5, 3, 'D', LAYOUTS['mixed_steps']); {check}"
    assert run(python, "-c", code, **SETTINGS, PYTHONDONTWRITEBYTECODE="").on_device() >= ROUTINES


@pytest.mark.parametrize("library", ["numpy", "scipy"])
def test_it_runs_on_the_device(python, library):
    check_python(python, library, PYTHONDONTWRITEBYTECODE="")
