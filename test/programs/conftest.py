"""The Pythons and the package that several test files use."""

import shutil
import sys

import pytest
from support import BUILD, SOURCE, run


@pytest.fixture(scope="session")
def pip_python():
    """Kept in the build tree, so only the first run downloads."""
    interpreter, wanted = BUILD / "test/pip/bin/python", SOURCE / "test/programs/requirements.txt"
    run(sys.executable, "-m", "venv", BUILD / "test/pip")
    run(interpreter, "-m", "pip", "install", "--no-compile", "--only-binary=:all:", "-r", wanted)
    return interpreter


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The settings by which a Python finds the package, which is laid out as the wheel has it."""
    directory = tmp_path_factory.mktemp("site packages")
    shutil.copytree(SOURCE / "python/offblas", directory / "offblas")
    run("cmake", "--install", BUILD, "--prefix", directory / "offblas")
    return {"PYTHONPATH": directory, "OFFBLAS_REPORT": ""}
