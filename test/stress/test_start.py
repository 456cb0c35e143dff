"""When `auto` starts the device, beside a CPU BLAS whose product takes 0.4 s, or 1.6 s if it is large."""

import json
import sys

import pytest
from stress.test_device_faults import script
from stress.test_files import DRIVERS_CACHE
from support import LIBBLAS, SOURCE, run

PRODUCT = f"""
blas, a, c = ctypes.CDLL("{LIBBLAS}"), np.ones((256, 256)), np.ones((256, 256))
def product():
    n, one, pointer = 256, ctypes.c_double(1), lambda x: ctypes.c_void_p(x.ctypes.data)
    blas.cblas_dgemm(102, 111, 111, n, n, n, one, pointer(a), n, pointer(a), n, one, pointer(c), n)
"""


@pytest.fixture
def settings(tmp_path):
    """With a cache of its own, in which nothing has been measured."""
    library = tmp_path / "blas.so"
    source = """
#include <unistd.h>
void dgemm_() {}
void cblas_dgemm(int layout, int trans_a, int trans_b, int m) { usleep(m > 256 ? 1600000 : 400000); }"""
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", library, stdin=source)
    return {
        "OFFBLAS_MODE": "auto",
        "OFFBLAS_DEVICE": "cpu",
        "OFFBLAS_CPU_BLAS": library,
        "XDG_CACHE_HOME": tmp_path,
        **DRIVERS_CACHE,
    }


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


UNKNOWN = "control.name = b'A card that nobody has tuned'\n"
UNTIL_IT_IS_JUDGED = """
path = os.environ["XDG_CACHE_HOME"] + "/offblas/measurements.json"
while not os.path.exists(path) or '"gemm d"' not in open(path).read(): product()
for _ in range(2): product()
"""


def measurements(directory):
    kept = json.loads((directory / "offblas/measurements.json").read_text())
    assert kept["version"] == 2
    return kept["devices"][0]


def test_an_unknown_device_with_fast_doubles_measures_itself_and_gains_at_once_in_the_next_run(settings, tmp_path):
    settings["XDG_CONFIG_HOME"] = tmp_path / "none"
    assert script(PRODUCT + UNKNOWN + UNTIL_IT_IS_JUDGED, **settings).calls("dgemm")[0] >= 2
    kept = measurements(tmp_path)
    assert kept["device"].startswith("A card that nobody has tuned")
    assert min(kept["start_seconds"], kept["rates"]["link"], kept["rates"]["gemm d"]) > 0
    # The first call shows the CPU's speed, and the second waits for the device.
    slower = PRODUCT.replace("256", "257")
    outcome = script(slower + UNKNOWN + "product(), product()", **settings)
    assert (outcome.calls("dgemm"), outcome.reasons("dgemm")) == ((1, 1), {"too_little_work": 1})
    assert measurements(tmp_path)["rates"] == kept["rates"]


def test_an_unknown_device_with_slow_doubles_is_left_alone_for_them(settings, tmp_path):
    slow = PRODUCT + UNKNOWN + "control.launch_microseconds = 150000\n"
    outcome = script(slow + UNTIL_IT_IS_JUDGED, **settings)
    assert outcome.calls("dgemm")[0] == 0 < outcome.reasons("dgemm")["cpu_is_faster"]
    assert measurements(tmp_path)["rates"]["gemm d"] < 1e7
    assert script(slow + "for _ in range(4): product()", **settings).calls("dgemm") == (0, 4)


def test_emulation_is_measured_so_that_calls_are_routed_by_its_speed(settings, tmp_path):
    outcome = script(PRODUCT + "while c[0, 0] != 256: c[:] = 0; product()", **settings, OFFBLAS_FP64="emulated")
    assert outcome.report["routines"]["dgemm"]["emulated_calls"] == 1
    assert min(measurements(tmp_path)["rates"][name + " d"] for name in ("modular", "residues", "emulated_gemm")) > 0


def test_only_what_was_measured_is_kept(settings, tmp_path):
    """A tuning file's rate may be corrected."""
    sheet = json.loads((SOURCE / "test/configs/portable/offblas/gemm.json").read_text())
    sheet["link"] = {"bytes_per_second": 1234, "latency_seconds": 0, "chunk_kib": 64, "copy_threads": 0}
    sheet["kernels"] = [{**kernel, "rate": 1234} for kernel in sheet["kernels"]]
    (tmp_path / "config/offblas").mkdir(parents=True)
    (tmp_path / "config/offblas/wrong.json").write_text(json.dumps(sheet))
    own = {"XDG_CONFIG_HOME": tmp_path / "config", "OFFBLAS_MODE": "device", "OFFBLAS_FP64": "native"}
    assert script(PRODUCT + UNKNOWN + "product()", **settings | own).calls("dgemm") == (1, 0)
    assert measurements(tmp_path)["rates"] == {}


@pytest.mark.parametrize("text", ["", '{"version": 1}', '{"version": 2, "devices": [{"rates": 7}]}'])
def test_measurements_that_cannot_be_read_are_taken_again(text, settings, tmp_path):
    (tmp_path / "offblas").mkdir(0o700)
    (tmp_path / "offblas/measurements.json").write_text(text)
    outcome = script(PRODUCT + UNKNOWN + UNTIL_IT_IS_JUDGED, **settings)
    assert (outcome.calls("dgemm")[0] > 0, outcome.stderr) == (True, "")
