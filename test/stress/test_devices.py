"""Several devices in one process."""

import json

import pytest
from stress.test_device_faults import script
from stress.test_worker import ONLY_POCL, WORKERS
from support import OFFBLAS, ON_DEVICE, python, run

TWO = {"POCL_DEVICES": "pthread pthread", "OFFBLAS_DEVICE": "0,1", "OFFBLAS_CACHE": "off", **ONLY_POCL}
CASE = "from stress.cases import CASES; check, *arguments = CASES['{}']\n"
CAPPED = {"OFFBLAS_MEMORY": "512K"}


def shares(outcome):
    """Of the bytes that came back, for each device."""
    found = {each["device_index"]: each["bytes_from_device"] for each in outcome.report["devices"]}
    assert sum(found.values()) == outcome.report["bytes_from_device"]
    return [found[index] / sum(found.values()) for index in sorted(found)]


@pytest.mark.parametrize("case", ["gemm", "trsm", "threads", "large_gesv", "large_posv", "large_geqrf"])
def test_both_work(case):
    """Cholesky's products repay sharing only at a larger order."""
    call = "posv(lapack, 900, 1, 'L')" if case == "large_posv" else "check(lapack, *arguments)"
    outcome = script(CASE.format(case) + call, **TWO, **CAPPED if "large" in case else {})
    assert outcome.stderr == ""
    assert all(counts["device_calls"] > 0 == counts["cpu_calls"] for counts in outcome.report["routines"].values())
    first, second = shares(outcome)
    assert min(first, second) > 0.1


@pytest.mark.parametrize("devices", ["all", "0, 0"])
def test_stacks_and_triangles_are_shared_too(devices):
    code = """
a = random.standard_normal((3000, 12, 12))
a[[5, 2900]] = 0  # These are left to NumPy's own loop.
assert np.allclose(np.linalg.slogdet(a)[1], [np.linalg.slogdet(each)[1] for each in a])
from scipy.linalg.blas import dsyrk
b = random.standard_normal((700, 600))
assert np.allclose(dsyrk(1, b), np.triu(np.einsum("ik,jk", b, b)))
"""
    outcome = python(code, **ON_DEVICE | TWO | {"OFFBLAS_DEVICE": devices, "OFFBLAS_MIN_FLOPS": 1e5})
    assert outcome.calls("numpy.slogdet") == outcome.calls("dsyrk") == (1, 0)
    assert [each["device_index"] for each in outcome.report["devices"]] == [0, int(devices == "all")]
    assert all(each["bytes_to_device"] > 1e6 for each in outcome.report["devices"])


def test_threads_that_call_at_once_get_different_devices():
    code = """
from concurrent.futures import ThreadPoolExecutor
list(ThreadPoolExecutor(2).map(lambda _: getrf(Lapack("d"), 500, 500), range(12)))
"""
    assert min(shares(script(code, **TWO))) > 0


@pytest.mark.parametrize("case", ["gemm", "trsm", "large_gesv", "large_geqrf"])
@pytest.mark.parametrize("launch", [1, 3])
def test_if_one_is_killed_the_other_finishes(case, launch):
    """The product's first call shows how many bytes the whole result is."""
    code = f"""
import json
OURS.offblas_report.restype = ctypes.c_char_p
returned = lambda: json.loads(OURS.offblas_report())["bytes_from_device"]
check(lapack, *arguments)
whole, before = returned(), set(workers())
fail("clEnqueueNDRangeKernel", {launch}, {launch}, 9)
check(lapack, *arguments)
assert len(before) == 2 and len(before & set(workers())) == 1
assert returned() >= 1.9 * whole
"""
    outcome = script(WORKERS + CASE.format(case) + code, **TWO, **CAPPED if "large" in case else {})
    (line,) = outcome.stderr.splitlines()
    assert "the others take over" in line
    assert all(counts["device_calls"] == 2 for counts in outcome.report["routines"].values())


@pytest.mark.parametrize("case", ["gemm", "large_geqrf"])
def test_if_both_fail_the_cpu_does(case):
    code = "check(lapack, *arguments); fail('clEnqueue', 60, FOR_EVER, INVALID_QUEUE); check(lapack, *arguments)"
    assert len(script(CASE.format(case) + code, **TWO, **CAPPED).stderr.splitlines()) == 2


def test_the_default_is_one_and_ranks_keep_theirs(tmp_path):
    code = CASE.format("gemm") + "check(lapack, *arguments)"
    assert shares(script(code, **TWO | {"OFFBLAS_DEVICE": ""})) == [1]
    script(code, **TWO, OMPI_COMM_WORLD_LOCAL_RANK=1, OMPI_COMM_WORLD_LOCAL_SIZE=2, OFFBLAS_REPORT=tmp_path / "%r.json")
    assert [each["device_index"] for each in json.loads((tmp_path / "1.json").read_text())["devices"]] == [1]


def test_info_and_the_report_show_each():
    assert "Chosen: 0, 1, because OFFBLAS_DEVICE names them" in run(OFFBLAS, "info", **TWO).stdout
    table = python("multiply(600)", **ON_DEVICE | TWO, OFFBLAS_REPORT="stderr").stderr
    assert all(f"\ndevice {index}, pthread" in table for index in (0, 1))
