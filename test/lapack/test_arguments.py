"""What every LAPACK routine reads of its arguments, and where they send its call."""

import re

import pytest
from lapack.test_factorisations import check
from support import SOURCE

UNREAD = "from lapack.unread import *\n"
LISTED = set(re.findall(r"LAPACK\((\w+),", (SOURCE / "netlib_api/lapack/routines.def").read_text()))
AS_USERS_RUN_IT = {"OFFBLAS_MODE": "", "OFFBLAS_REPORT": ""}


def test_every_routine_has_a_signature():
    check(UNREAD + f"assert {{*OF_R, *(name for each in 'sdcz' for name in routines(each))}} == {LISTED}")


@pytest.mark.parametrize("precision", "sdcz")
@pytest.mark.parametrize("mode", ["auto", "cpu"])
def test_unread_arguments_may_point_anywhere(precision, mode):
    check(UNREAD + f"try_all('{precision}')", **AS_USERS_RUN_IT | {"OFFBLAS_MODE": mode})


@pytest.mark.parametrize("precision", "sdcz")
def test_they_may_on_the_device_too(precision):
    outcome = check(UNREAD + f"try_all('{precision}')")
    assert outcome.on_device() == {name for name in LISTED if name[0] == precision and name[1:3] not in ("qr", "gg")}


@pytest.mark.parametrize("mode", ["auto", "device"])
def test_they_may_where_integers_are_converted_and_in_rs_routines(mode):
    check(UNREAD + "try_all('d', '{}_64_', np.int64), try_those_of_r()", **AS_USERS_RUN_IT | {"OFFBLAS_MODE": mode})


def test_counting_does_not_change_where_a_call_goes(tmp_path):
    code = """
import json
from lapack.signatures import *
OURS.offblas_report.restype = ctypes.c_char_p
def sent(): return json.loads(OURS.offblas_report())["bytes_to_device"]
def is_offloaded(name, parameters, *sizes):
    before = sent()
    assert survives(OURS[name + "_"], arguments("z", parameters, choices(parameters)[-1], *sizes))
    return sent() > before
shapes = [(15, 15, 15), (31, 31, 31), (40, 40, 1), (60, 60, 1), (90, 90, 1), (400, 20, 1), (8, 8, 300), (300, 300, 2)]
routes = {name: [is_offloaded(name, words, *each) for each in shapes if name[3:] != "mqr" or each[0] == each[1]]
          for name, words in routines("z").items() if name[1:3] != "gg"}
assert all(found[-1] and not found[0] for found in routes.values()), routes
assert all(routes[name][4] for name in ("zgesv", "zposv", "zsysv", "zgels")) and routes["zgels"][5]
open(os.environ["ROUTES"], "a").write(f"{routes}\\n")
"""
    settings = {"OFFBLAS_MIN_FLOPS": 530000, "ROUTES": tmp_path / "routes"}
    check(code, **settings), check(code, **settings, OFFBLAS_REPORT="")
    counted, uncounted = (tmp_path / "routes").read_text().splitlines()
    assert counted == uncounted
