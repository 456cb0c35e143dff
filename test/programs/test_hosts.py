"""R, Octave and a program on BLIS under `offblas run`, and the errors that interpreters make of a bad argument."""

import re
import sys

import pytest
from support import LIBBLAS, PRELUDE, REFERENCE, offblas_run, run
from workloads import HERE, check_c, check_octave, check_r

SYSTEM = REFERENCE.parents[1]
# Each catches two errors, then multiplies. The pattern is the interpreter's own words for both.
RECOVERIES = {
    "r": (
        ["Rscript", "-e"],
        """dyn.load("bad_calls.mex")
for (name in c("bad_dgemm", "bad_dgetrf")) tryCatch(.C(name), error = function(e) cat(conditionMessage(e), "\\n"))
a <- matrix(runif(10000), 100); b <- t(a) + 1; stopifnot(all.equal((a %*% b)[5, ], colSums(a[5, ] * b)))""",
        r"routine 'DGEMM ' gave error code -8.*routine 'DGETRF' gave error code -4",
    ),
    "octave": (
        ["octave-cli", "--norc", "--no-history", "--eval"],
        """try bad_calls(); catch disp(lasterr()); end
try bad_calls(1); catch disp(lasterr()); end
a = rand(100); b = rand(100); c = a * b; assert(c(5, :), sum(a(5, :)' .* b), 1e-11)""",
        r"(Fortran procedure terminated by call to XERBLA.*){2}",
    ),
    "numpy": (
        [sys.executable, "-c"],
        PRELUDE
        + """import ctypes
library = ctypes.PyDLL("./bad_calls.mex")
for call in library.bad_dgemm, library.bad_dgetrf:
    try: call()
    except ValueError as error: print("ValueError:", error)
multiply(100)""",
        r"ValueError: On entry to DGEMM parameter number 8.*ValueError: On entry to DGETRF parameter number 4",
    ),
}


def test_r_runs_on_the_device():
    check_r("Rscript")


def test_octave_runs_on_the_device():
    check_octave("octave-cli")


def test_blis_serves_as_the_programs_blas(tmp_path):
    check_c(tmp_path, "int", [SYSTEM / "blis-pthread/libblas.so.3", SYSTEM / "lapack/liblapack.so.3"])


@pytest.fixture(scope="module")
def bad_calls(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bad_calls")
    libraries = ["-l:libblas.so.3", "-l:liblapack.so.3"]
    run("cc", "-shared", "-fPIC", HERE / "bad_calls.c", *libraries, "-o", directory / "bad_calls.mex")
    return directory


def loading(blas):
    path = f"{blas.parent}:{SYSTEM / 'lapack'}"
    return {"LD_LIBRARY_PATH": path, "R_LD_LIBRARY_PATH": f"{path}:/usr/lib/R/lib"}


@pytest.mark.parametrize("front", ["preload", "swapped"])
@pytest.mark.parametrize("host", RECOVERIES)
def test_a_bad_argument_gives_the_programs_own_error_and_the_next_call_works(host, front, bad_calls):
    command, code, errors = RECOVERIES[host]
    if front == "preload":
        theirs, ours = run(*command, code, cwd=bad_calls), offblas_run(*command, code, cwd=bad_calls)
    else:
        theirs = run(*command, code, cwd=bad_calls, **loading(REFERENCE))
        ours = run(*command, code, cwd=bad_calls, **loading(LIBBLAS), OFFBLAS_MODE="device")
    assert re.search(errors, ours.stdout, re.DOTALL)
    assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)
    assert ours.calls("dgemm") == (1, 0)
