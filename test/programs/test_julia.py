"""conda-forge's Julia, under `offblas run` and from a running session. Needs micromamba."""

import pytest
from support import BUILD, offblas_run, run
from workloads import HERE, from_conda_forge


@pytest.fixture(scope="module")
def julia():
    return from_conda_forge("julia", "julia") / "bin/julia"


def check(outcome):
    assert outcome.on_device() >= {"dgemm", "dgetrf", "dgetrs", "dsyevr", "dgesdd", "dgeqrt", "dgeevx"}
    assert outcome.reasons("dgemm").keys() == {"small"}
    assert outcome.stderr == ""


def test_an_unchanged_program_runs_on_the_device(julia):
    outcome = offblas_run(julia, "--startup-file=no", HERE / "workload.jl", "one", "two")
    check(outcome)
    assert outcome.stdout == "one two\n"


def test_a_running_session_needs_one_line(julia):
    code = f'ones(99, 99)^2; include("{BUILD}/lib/offblas/offblas.jl"); include("{HERE}/workload.jl")'
    check(run(julia, "-e", code, OFFBLAS_MODE="device", OFFBLAS_MIN_FLOPS=1e4))
