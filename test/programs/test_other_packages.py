"""The packages of docs/packages.md give their usual answers with their calls on the device, and Dask's recipes work."""

import json
import re
import sys

import pytest
from native_packages import DEBIAN_PACKAGES, PROGRAMS
from support import BUILD, OFFBLAS, ON_DEVICE_FLAGS, SOURCE, offblas_run, run
from workloads import HERE

TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}


@pytest.fixture(scope="module")
def interpreter():
    prefix = BUILD / "test/other_packages"
    run(sys.executable, "-m", "venv", prefix)
    run(prefix / "bin/pip", "install", "--only-binary=:all:", "-r", HERE / "other_packages.txt", timeout=1800)
    return prefix / "bin/python"


def check(command, routines, tolerance=1e-9):
    plain, ours = run(*command), offblas_run(*command)
    assert float(ours.stdout.split()[-1]) == pytest.approx(float(plain.stdout.split()[-1]), rel=tolerance)
    assert ours.on_device() >= set(routines.split())
    assert ours.stderr == plain.stderr


@pytest.mark.parametrize(
    ("name", "size", "routines"),
    [
        ("cvxopt", 100, "dsyrk dpotrf"),
        ("scs", 60, "dsyevd dsyrk"),
        ("faiss", 100, "sgemm ssyrk dsyev"),
        ("dask", 100, "dgemm"),
        ("qutip", 100, "zheevr zgemm"),
        ("statsmodels", 50, "numpy.svd numpy.lstsq"),
        ("numba", 100, "dgemm dgesv"),
        ("tenpy", 16, "dgemm dgesdd"),
        ("mne", 30, "dgemm dgesdd"),
    ],
)
def test_a_python_package_runs_on_the_device(interpreter, name, size, routines):
    check([interpreter, SOURCE / "bench/programs/packages.py", name, size], routines, 1e-5 if name == "faiss" else 1e-9)


@pytest.mark.parametrize(
    ("name", "size", "routines"),
    [
        ("cholmod", 16, "dgemm dsyrk dpotrf dtrsm"),
        ("mumps", 16, "dgemm dtrsm"),
        ("armadillo", 100, "dgemm dgesdd dgetrf zgees"),
        ("eigen", 100, "dgemm dpotrf dgetrf dsyev"),
    ],
)
def test_a_native_package_runs_on_the_device(name, size, routines, tmp_path):
    run("bash", "-c", f"source {SOURCE}/scripts/common.sh && need_packages {DEBIAN_PACKAGES}")
    source, flags = PROGRAMS[name]
    run("c++", "-std=c++20", "-O1", "-x", "c++", "-", *flags, "-o", tmp_path / name, stdin=source)
    check([tmp_path / name, size], routines)


@pytest.mark.parametrize("devices", [(0, 1), (0, 0)], ids=["one_each", "shared"])
def test_both_workers_of_a_dask_cluster_offload_and_one_report_sums_them(interpreter, package, devices, tmp_path):
    program = [interpreter, SOURCE / "examples/dask_cluster.py", "200M", *devices]
    outcome = offblas_run(*program, cwd=tmp_path, PYTHONPATH=package["PYTHONPATH"], **TWO_DEVICES)
    uses = [tuple(map(int, use)) for use in re.findall(r"device (\d): (\d+) calls", outcome.stdout)]
    assert outcome.stdout.startswith("mean: 6000.0\n")
    assert tuple(device for device, _ in uses) == devices
    assert all(calls > 0 for _, calls in uses)
    assert outcome.calls("dgemm")[0] == sum(calls for _, calls in uses) == 27


SEPARATE_WORKERS = """
import dask.array, distributed, subprocess, sys
with distributed.Client(n_workers=0, dashboard_address=None) as client:
    def start(device):
        launcher = [*sys.argv[1:], "--device", device, "--report-file", device + ".json", "--"]
        return subprocess.Popen([*launcher, sys.executable, "-m", "dask", "worker", client.scheduler.address])
    workers = [start("0"), start("1")]
    client.wait_for_workers(2)
    a = dask.array.ones((1500, 1500), chunks=500)
    assert (a @ (a + 1)).mean().compute() == 3000
    client.shutdown()
assert [worker.wait() for worker in workers] == [0, 0]
"""


def test_dask_workers_that_are_started_by_hand_each_take_their_device(interpreter, tmp_path):
    run(interpreter, "-c", SEPARATE_WORKERS, OFFBLAS, "run", *ON_DEVICE_FLAGS, cwd=tmp_path, **TWO_DEVICES)
    reports = [json.loads((tmp_path / f"{device}.json").read_text()) for device in (0, 1)]
    assert [report["device_index"] for report in reports] == [0, 1]
    assert all(report["routines"]["dgemm"]["device_calls"] > 0 for report in reports)
