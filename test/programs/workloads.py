"""Running the workload programs under `offblas run`, and what each must show."""

from pathlib import Path

from support import BUILD, offblas_run, run

HERE = Path(__file__).parent
# Only routines that the program calls itself: what LAPACK calls depends on whose it is.
PYTHON_ROUTINES = {
    "numpy": {"dgemm", "numpy.matmul", "dgemv", "numpy.eigh", "numpy.svd", "numpy.lstsq"},
    "scipy": {"dgemm", "dtrsm", "dsygvd"},
    "sklearn": {"dgemm", "numpy.matmul", "dgelsd", "dgesdd", "dsyevr"},
}


def from_conda_forge(name, *packages):
    prefix = BUILD / "test/conda" / name
    options = ["--yes", "--no-rc", "--override-channels", "--channel", "conda-forge", "--prefix", prefix]
    run("micromamba", "create", *options, *packages, timeout=1800)
    return prefix


def check_python(interpreter, library, **variables):
    outcome = offblas_run(interpreter, HERE / "workload.py", library, **variables)
    assert outcome.on_device() >= PYTHON_ROUTINES[library]
    assert outcome.stderr == ""


def check_in_process(interpreter, **variables):
    outcome = run(interpreter, HERE / "in_process.py", **variables)
    assert (outcome.stdout, outcome.stderr) == ("done\n", "")


def check_r(rscript):
    routines = {"dgemm", "dsyrk", "dtrsm", "dsyevr", "dgesdd", "dgeev", "dpstrf", "dgeqp3"}
    assert offblas_run(rscript, HERE / "workload.R").on_device() >= routines


def check_octave(octave, **variables):
    outcome = offblas_run(octave, "--norc", "--no-history", HERE / "workload.m", **variables)
    assert outcome.on_device() >= {"dgemm", "dsyrk", "dsyev", "dgesvd", "dgeevx", "dgeesx"}


def check_c(directory, integer, libraries, **variables):
    """Large calls go to the device, and small ones to the given libraries, with no other BLAS loaded."""
    program = directory / "workload"
    linking = ["-Wl,--no-as-needed", *libraries, *(f"-Wl,-rpath,{library.parent}" for library in libraries), "-lm"]
    run("cc", "-Wall", "-Werror", f"-DINTEGER={integer}", HERE / "workload.c", *linking, "-o", program)
    plain, ours = run(program, **variables), offblas_run(program, **variables)
    assert ours.stdout.splitlines()[0] == plain.stdout.splitlines()[0]
    assert str(libraries[0].resolve()) in ours.stdout
    assert "openblas" not in ours.stdout
    assert ours.calls("dgemm")[0] >= 2
    assert ours.reasons("ddot") == {"small": 1}
    assert ours.stderr == ""
