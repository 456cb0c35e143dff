"""conda-forge's programs, on OpenBLAS and on MKL, and C programs on each of MKL's layers. Needs micromamba."""

import pytest
from workloads import PYTHON_ROUTINES, check_c, check_in_process, check_octave, check_python, check_r, from_conda_forge

LIBRARIES = pytest.mark.parametrize("library", PYTHON_ROUTINES)


def conda_environment(blas, *extras):
    prefix = from_conda_forge(blas, "numpy", "scipy", "scikit-learn", f"libblas=*=*_{blas}", *extras)
    assert blas in (prefix / "lib/libblas.so.3").resolve().name
    return prefix


@pytest.fixture(scope="module")
def on_openblas():
    return conda_environment("openblas", "r-base", "octave")


@pytest.fixture(scope="module")
def on_mkl():
    return conda_environment("mkl")


@LIBRARIES
def test_a_package_on_openblas_runs_on_the_device(on_openblas, library):
    check_python(on_openblas / "bin/python", library)


@pytest.mark.parametrize("environment", ["on_openblas", "on_mkl"])
def test_packages_can_be_taken_over_while_they_run(environment, package, request):
    check_in_process(request.getfixturevalue(environment) / "bin/python", **package)


def test_r_runs_on_the_device(on_openblas):
    check_r(on_openblas / "bin/Rscript")


def test_octave_runs_on_the_device(on_openblas):
    check_octave(on_openblas / "bin/octave-cli", OCTAVE_HOME=on_openblas)  # As activating the environment sets it.


@LIBRARIES
def test_a_package_on_mkl_runs_on_the_device(on_mkl, library):
    check_python(on_mkl / "bin/python", library)


@pytest.mark.parametrize(("layer", "integer"), [("lp64", "int"), ("ilp64", "long")])
@pytest.mark.parametrize("interface", ["intel", "gf", "rt"])
def test_mkl_serves_as_the_programs_blas(on_mkl, tmp_path, interface, layer, integer):
    names = ["rt"] if interface == "rt" else [f"{interface}_{layer}", "sequential", "core"]
    libraries = [on_mkl / f"lib/libmkl_{name}.so" for name in names]
    check_c(tmp_path, integer, libraries, MKL_INTERFACE_LAYER=layer.upper())
