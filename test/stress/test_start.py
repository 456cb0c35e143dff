"""When `auto` starts the device, beside a CPU BLAS whose product takes 0.4 s, or 1.6 s if it is large."""

import sys

import pytest
from stress.test_device_faults import script
from support import LIBBLAS, SOURCE, run

PRODUCT = f"""
blas, a, c = ctypes.CDLL("{LIBBLAS}"), np.ones((256, 256)), np.ones((256, 256))
def product():
    n, one, pointer = 256, ctypes.c_double(1), lambda x: ctypes.c_void_p(x.ctypes.data)
    blas.cblas_dgemm(102, 111, 111, n, n, n, one, pointer(a), n, pointer(a), n, one, pointer(c), n)
"""


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    library = tmp_path_factory.mktemp("slow") / "blas.so"
    source = """
#include <unistd.h>
void dgemm_() {}
void cblas_dgemm(int layout, int trans_a, int trans_b, int m) { usleep(m > 256 ? 1600000 : 400000); }"""
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", library, stdin=source)
    return {"OFFBLAS_MODE": "auto", "OFFBLAS_DEVICE": 0, "OFFBLAS_CPU_BLAS": library}


def test_two_calls_that_would_only_repay_it_together_leave_the_device_alone(settings):
    outcome = script(PRODUCT + "product(), product()", **settings)
    assert (outcome.reasons("dgemm"), outcome.report["device"]) == ({"too_little_work": 2}, None)


def test_later_calls_start_it_and_go_on_while_it_compiles(settings):
    code = """
fail("clBuildProgram", 1, FOR_EVER, 0)
while control.calls == 0: product()
product()
control.last = 0
while c[0, 0] == 1: product()
assert (c == 257).all()
"""
    outcome = script(PRODUCT + code, **settings)
    assert outcome.reasons("dgemm")["too_little_work"] == 2
    assert outcome.reasons("dgemm")["device_starting"] >= 3
    assert outcome.calls("dgemm")[0] == 1


def test_a_call_from_a_constructor_inside_dlopen_runs_on_the_device(settings, tmp_path):
    source = """
#include <offblas/cblas.h>
static double a[300 * 300], c[300 * 300];
__attribute__((constructor)) static void multiply(void) {
  for (int turn = 0; turn < 2; ++turn) cblas_dgemm(102, 111, 111, 300, 300, 300, 1, a, 300, a, 300, 0, c, 300);
}"""
    linking = ["-x", "none", LIBBLAS, f"-Wl,-rpath,{LIBBLAS.parent}", "-shared", "-fPIC"]
    run("cc", f"-I{SOURCE}/include", "-x", "c", "-", *linking, "-o", tmp_path / "eager.so", stdin=source)
    code = f"import ctypes; ctypes.CDLL('{tmp_path}/eager.so')"
    outcome = run(sys.executable, "-c", code, timeout=120, **settings | {"OFFBLAS_MODE": "device"})
    assert outcome.calls("dgemm") == (2, 0)
