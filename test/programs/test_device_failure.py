"""A device that fails part-way: the CPU finishes the call, and nothing is applied twice."""

import pytest
from support import BUILD, PRELOAD, SOURCE, python

FAILING = {
    "LD_PRELOAD": f"{PRELOAD}:{BUILD / 'test/programs/libfailing_opencl.so'}",
    "OFFBLAS_MODE": "device",
    "XDG_CONFIG_HOME": SOURCE / "test/configs/small_chunks",
}

# Each accumulates or works in place. The reference is the same call, made again once the device is off.
CALLS = {
    "dgemm": "blas.dgemm(0.5, a, b, 2.0, c)",
    "dsyr2k": "blas.dsyr2k(0.5, a, b, 2.0, c)",
    "dsymm": "blas.dsymm(0.5, a, b, 2.0, c, side=1)",
    "dtrsm": "blas.dtrsm(0.5, a + 99 * np.eye(600), np.tile(b, 3))",
    "dtrmm": "blas.dtrmm(0.5, a, np.tile(b, (3, 1)), side=1, lower=1)",
    "drot": "np.array(blas.drot(a.ravel(), b.ravel(), 0.6, 0.8))",
}


def program(call):
    return f"""
from scipy.linalg import blas
a, b, c = random.random((3, 600, 600))
first = {call}
assert np.allclose(first, {call}, rtol=1e-10, atol=1e-10)
"""


@pytest.mark.parametrize("cap", ["1G", "2M"])
@pytest.mark.parametrize("routine", CALLS)
def test_the_result_is_right_wherever_the_failure_comes(routine, cap):
    finished_on_the_cpu = 0
    for at in [2, 20, 35, 50, 70, 100, 140]:
        outcome = python(program(CALLS[routine]), **FAILING, OFFBLAS_MEMORY=cap, FAIL_FUNCTION="clFlush", FAIL_AT=at)
        if outcome.calls(routine)[1] == 0:
            break  # The first call was over before the failure.
        (line,) = outcome.stderr.splitlines()
        assert "the device failed" in line
        finished_on_the_cpu += outcome.calls(routine) == (1, 1)
    assert finished_on_the_cpu > 0


@pytest.mark.parametrize("function", ["clBuildProgram", "clEnqueueNDRangeKernel"])
def test_a_call_that_has_changed_nothing_is_forwarded(function):
    outcome = python("multiply(); multiply()", **FAILING, FAIL_FUNCTION=function, FAIL_AT=1)
    assert outcome.reasons("dgemm") == {"device_failed": 2}
    assert len(outcome.stderr.splitlines()) == 1
