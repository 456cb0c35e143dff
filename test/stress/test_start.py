"""When `auto` starts the device, and what it keeps for later runs. test/routing has the decisions themselves."""

import json
import os
import sys

import pytest
from stress.slow_blas import PRODUCT, make_the_cpu_seem_slower, measurements, settings_in
from stress.slow_blas import SOURCE as SOURCE_OF_THE_BLAS
from stress.test_device_faults import script
from support import LIBBLAS, PRELOAD, REFERENCE, SOURCE, python, run


@pytest.fixture
def settings(tmp_path):
    return settings_in(tmp_path)


def test_a_first_call_leaves_the_device_alone(settings):
    outcome = script(PRODUCT + "product()", **settings)
    assert (outcome.reasons("dgemm"), outcome.report["device"]) == ({"too_little_work": 1}, None)


@pytest.mark.parametrize(("delay", "probes"), [("", False), ("usleep(1000);", True)], ids=["quick", "slow"])
def test_a_first_large_call_is_probed_for_only_if_it_could_outlast_the_start(delay, probes, settings):
    source = f"""
#include <unistd.h>
int sizes[99], calls;
void dgemm_(const char* trans_a, const char* trans_b, const int* m) {{ sizes[calls++] = *m; {delay} }}
void cblas_dgemm() {{}}"""
    library = settings["OFFBLAS_CPU_BLAS"]
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", library, stdin=source)
    code = f"""
a, c = np.ones((1800, 1800)), np.zeros((1800, 1800))
product(n=1800)
print(max((ctypes.c_int * 99).in_dll(ctypes.CDLL("{library}"), "sizes")))
"""
    largest = int(script(PRODUCT + code, **settings, OFFBLAS_REPORT="").stdout)
    assert largest >= 128 if probes else 0 < largest < 64


def test_later_calls_start_it_and_go_on_while_it_compiles(settings):
    code = """
fail("clBuildProgram", 1, FOR_EVER, 0)
while control.calls == 0: product()
assert not product()
control.last = 0
until(product)
"""
    outcome = script(PRODUCT + code, **settings)
    assert outcome.reasons("dgemm")["too_little_work"] >= 1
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
"""


def test_an_unknown_device_with_fast_doubles_measures_itself_and_gains_at_once_in_the_next_run(settings, tmp_path):
    settings["XDG_CONFIG_HOME"] = tmp_path / "none"
    assert script(PRODUCT + UNKNOWN + "until(product)", **settings).calls("dgemm")[0] == 1
    kept = measurements(tmp_path)
    assert kept["device"].startswith("A card that nobody has tuned")
    assert min(kept["start_seconds"], kept["rates"]["link"], kept["rates"]["gemm d"]) > 0
    make_the_cpu_seem_slower(tmp_path)
    assert script(PRODUCT + UNKNOWN + "product()", **settings).calls("dgemm") == (1, 0)
    assert measurements(tmp_path)["rates"] == kept["rates"]


def test_an_unknown_device_with_slow_doubles_is_left_alone_for_them(settings, tmp_path):
    slow = PRODUCT + UNKNOWN + "control.launch_microseconds = 150000\n"
    assert script(slow + UNTIL_IT_IS_JUDGED + "product(), product()", **settings).calls("dgemm")[0] == 0
    assert measurements(tmp_path)["rates"]["gemm d"] < 1e7
    assert script(slow + "for _ in range(4): product()", **settings).calls("dgemm") == (0, 4)


def test_emulation_is_measured_so_that_calls_are_routed_by_its_speed(settings, tmp_path):
    outcome = script(PRODUCT + "until(product)", **settings, OFFBLAS_FP64="emulated")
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


@pytest.mark.parametrize(
    "text", ["", '{"version": 0}', '{"version": 2, "times": [7]}', '{"version": 2, "devices": [{"rates": 7}]}']
)
def test_measurements_that_cannot_be_read_are_taken_again(text, settings, tmp_path):
    (tmp_path / "offblas").mkdir(0o700)
    for name in "measurements.json", "cpu_times.json":
        (tmp_path / "offblas" / name).write_text(text)
    outcome = script(PRODUCT + UNKNOWN + "until(lambda: product(1))", **settings)
    assert (outcome.calls("dgemm")[0], outcome.stderr) == (1, "")


def test_a_library_has_other_speeds_inside_an_openmp_region(settings, tmp_path):
    source = (
        SOURCE_OF_THE_BLAS
        + """
int openblas_get_num_threads(void) { return 2; }
void in_a_team(int size, void (*work)(void)) {
#pragma omp parallel num_threads(size)
#pragma omp master
  work();
}"""
    )
    library = settings["OFFBLAS_CPU_BLAS"]
    run("cc", "-x", "c", "-", "-fopenmp", "-shared", "-fPIC", "-o", library, stdin=source)
    work = "ctypes.CFUNCTYPE(None)(lambda: [product(0.2) for _ in range(2)] and None)"
    kinds = []
    for size in 1, 1, 2:
        script(PRODUCT + f"ctypes.CDLL('{library}').in_a_team({size}, {work})", **settings)
        kinds.append(len(json.loads((tmp_path / "offblas/cpu_times.json").read_text())["times"]))
    assert kinds == [1, 1, 2]


def test_the_speed_of_calls_that_compete_for_the_cores_is_not_kept(settings, tmp_path):
    source = SOURCE_OF_THE_BLAS + f"int openblas_get_num_threads(void) {{ return {os.cpu_count()}; }}"
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", settings["OFFBLAS_CPU_BLAS"], stdin=source)
    code = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(2) as pool: list(pool.map(product, [0.15] * 6))
for _ in range(2): product(0.21, n=100)
"""
    script(PRODUCT + code, **settings)
    kept = json.loads((tmp_path / "offblas/cpu_times.json").read_text())["times"]
    assert [round(time["flops"] / 100**3) for time in kept] == [2]


def test_the_inner_calls_of_a_declined_call_stay_on_the_cpu_and_those_of_one_that_does_not_fit_do_not(tmp_path):
    reference = {"LD_LIBRARY_PATH": f"{REFERENCE.parent}:{REFERENCE.parents[1]}/lapack", "LD_PRELOAD": PRELOAD}
    code = "np.linalg.slogdet(np.eye(300) + 1)"
    declined = python(code, **reference, OFFBLAS_DEVICE="cpu", XDG_CACHE_HOME=tmp_path)
    assert declined.reasons("numpy.slogdet") == {"too_little_work": 1}
    assert not declined.report["routines"].keys() & {"dgetrf", "dgemm"}
    declined = python(code, **reference, OFFBLAS_DEVICE="cpu", XDG_CACHE_HOME=tmp_path, OFFBLAS_NUMPY="off")
    assert declined.reasons("dgetrf") == {"too_little_work": 1}
    assert "dgemm" not in declined.report["routines"]
    code = "np.linalg.slogdet(np.eye(300) + 1); import scipy.linalg; scipy.linalg.ldl(np.eye(300) + 1)"
    too_large = python(code, **reference, OFFBLAS_MODE="device", OFFBLAS_MIN_FLOPS=1e6, OFFBLAS_MEMORY="512K")
    assert (too_large.reasons("dsytrf"), too_large.calls("dgetrf")) == ({"memory_cap": 1}, (1, 0))
    assert too_large.calls("dgemm")[0] > 0
