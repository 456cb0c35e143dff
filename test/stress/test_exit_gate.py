"""A driver's static objects outlive its work, and no other library is treated as a driver."""

import os
import shutil

import pytest
from stress.test_guest import GUEST, RUNS, SETTINGS
from support import BUILD, ON_DEVICE, python, run


def mock_driver(binding):
    return BUILD / f"test/stress/libmock_driver_{binding}.so"


def beside_the_real_drivers(driver, directory):
    shutil.copytree(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"), directory, dirs_exist_ok=True)
    (directory / "mock.icd").write_text(f"{driver}\n")
    return {"OCL_ICD_VENDORS": f"{directory}/"}


def test_an_exit_straight_after_a_driver_makes_an_object_waits_before_destroying_it(tmp_path):
    drivers = beside_the_real_drivers(mock_driver("lazy"), tmp_path)
    for _ in range(RUNS):
        outcome = run(GUEST, "call_and_wait", timeout=120, **SETTINGS, **drivers, EXIT_WHILE_LOADING=1)
        assert (outcome.stdout, outcome.stderr) == ("loaded\ndestroyed\n", "")


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_a_driver_that_the_loader_rejects_leaves_the_device_on(binding, tmp_path):
    outcome = run(GUEST, "one_call", **SETTINGS, **beside_the_real_drivers(mock_driver(binding), tmp_path))
    assert (outcome.calls("dscal"), outcome.stdout, outcome.stderr) == ((1, 0), "loaded\ndestroyed\n", "")


def test_the_programs_own_library_is_still_destroyed_and_unloaded_by_dlclose():
    code = f"""
import ctypes, _ctypes
multiply()
_ctypes.dlclose(ctypes.CDLL("{mock_driver("lazy")}")._handle)
ctypes.CDLL(None).puts(b"closed")
assert "mock_driver" not in open("/proc/self/maps").read()
multiply()
"""
    outcome = python(code, **ON_DEVICE)
    assert (outcome.calls("dgemm"), outcome.stdout) == ((2, 0), "loaded\ndestroyed\nclosed\n")
