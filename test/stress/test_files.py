"""Whatever is on the disk, or cannot be put there, results are right and the device runs."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from stress.test_device_faults import script
from stress.test_guest import GUEST, SETTINGS
from support import LIBBLAS, kernels, run

# PoCL has a cache of its own, without which it does not work.
DRIVERS_CACHE = {"POCL_CACHE_DIR": os.environ.get("XDG_CACHE_HOME", "/tmp") + "/pocl/kcache"}
SCALE = "x = np.ones(99); lapack('scal', 99, x[:1] * 3, x, 1); assert (x == 3).all()"


def scale(cache, **settings):
    outcome = run(GUEST, "one_call", **SETTINGS, **DRIVERS_CACHE, XDG_CACHE_HOME=cache, **settings)
    assert (outcome.calls("dscal"), outcome.stderr) == ((1, 0), "")


def test_eight_processes_fill_a_private_cache_at_once(tmp_path):
    list(ThreadPoolExecutor(8).map(scale, [tmp_path] * 8))
    (kernel,) = kernels(tmp_path)
    assert kernel.stat().st_mode & 0o77 == kernel.parent.stat().st_mode & 0o77 == 0


def test_another_drivers_kernel_is_neither_used_nor_accepted_under_this_ones_name(tmp_path):
    scale(tmp_path)
    (own,) = kernels(tmp_path)
    outcome = script("control.driver = b'0.0'; " + SCALE, **DRIVERS_CACHE, XDG_CACHE_HOME=tmp_path)
    assert outcome.calls("dscal") == (1, 0)
    (foreign,) = set(kernels(tmp_path)) - {own}
    shutil.copy(foreign, own)
    scale(tmp_path)
    assert own.read_bytes() != foreign.read_bytes()


def test_a_cache_that_others_can_write_is_left_alone(tmp_path):
    (tmp_path / "offblas").mkdir()
    (tmp_path / "offblas").chmod(0o777)
    scale(tmp_path)
    assert not list((tmp_path / "offblas").iterdir())


def test_abandoned_drafts_go_and_so_do_the_oldest_kernels_when_the_cache_is_full(tmp_path):
    (tmp_path / "offblas").mkdir(0o700)
    names = ["1.bin", "2.bin", "3.bin", "4.bin.aB3dEf", "measurements.json.aB3dEf"]
    for age, name in enumerate(names):
        with open(tmp_path / "offblas" / name, "wb") as file:
            file.truncate(100 << 20)
        os.utime(file.name, (0, 1000 - age))
    scale(tmp_path)
    assert set(names) - {kernel.name for kernel in kernels(tmp_path)} == set(names[2:])


@pytest.mark.parametrize("home", ["", "/proc/self", "/proc/missing"])
def test_a_home_that_is_unset_read_only_or_missing(home):
    scale("", HOME=home, XDG_CONFIG_HOME="")


def test_a_full_disk_leaves_nothing_behind(tmp_path):
    outcome = script("fail('the disk', 0, 0, 0); " + SCALE, **DRIVERS_CACHE, XDG_CACHE_HOME=tmp_path)
    assert (outcome.calls("dscal"), outcome.stderr, kernels(tmp_path)) == ((1, 0), "", [])


def test_no_library_comes_from_the_current_directory(tmp_path):
    (tmp_path / "offblas").mkdir()
    for name in (
        "libOpenCL.so.1",
        "libopenblas.so.0",
        "libblas.so.3",
        "liboffblas_engine.so",
        "offblas-worker",
        "offblas/liboffblas_engine.so",
    ):
        (tmp_path / name).write_text("not a library")
    outcome = run(GUEST, "one_call", cwd=tmp_path, TESTED_BLAS=LIBBLAS, OFFBLAS_MODE="device", LD_DEBUG="libs")
    tried = [line.split("=")[-1] for line in outcome.stderr.splitlines() if "trying file=" in line]
    assert tried
    assert all(path.startswith("/") and not path.startswith(str(tmp_path)) for path in tried)
    assert outcome.calls("dscal") == (1, 0)


def test_a_set_id_program_takes_no_path_from_its_caller_and_stays_on_the_cpu(tmp_path):
    program = shutil.copy(GUEST, tmp_path)
    other_groups = set(os.getgroups() if os.geteuid() else [1, 2]) - {os.getgid()}
    os.chown(program, -1, min(other_groups))
    os.chmod(program, 0o2755)
    settings = {**SETTINGS, "OFFBLAS_CPU_BLAS": "/missing.so"}
    outcome = run(program, "one_call", **settings)
    assert (outcome.report, outcome.stderr) == (None, "")
    assert "no_engine: 1" in run(program, "one_call", **settings, OFFBLAS_REPORT="stderr").stderr
