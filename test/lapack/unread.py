"""Calls in which each argument that the reference does not read points at an unmapped page."""

import ctypes

from lapack.library import OURS, OWN, np
from lapack.signatures import OF_R, arguments, choices, routines, survives

# m, n, nrhs, lwork: queries, quick returns and real calls, both tiny and not.
CASES = [(3, 3, 2, -1), (20, 20, 2, -1), (0, 0, 0, None), (20, 0, 2, None), (20, 20, 0, None)]
CASES += [(3, 3, 2, None), (20, 20, 2, None)]


def try_routine(own, ours, precision, parameters, integer, cases):
    """The reference itself shows which arguments those are. Returns how many there were."""
    count = 0
    for options, (*sizes, lwork) in ((options, case) for options in choices(parameters) for case in cases):
        fresh = (precision, parameters, options, *sizes)
        unread = {at for at in range(len(parameters)) if survives(own, arguments(*fresh, lwork=lwork), {at})}
        right, got = arguments(*fresh, lwork=lwork), arguments(*fresh, integer, lwork)
        assert survives(own, right, unread)
        assert survives(ours, got, unread), (ours.__name__, options, sizes, lwork, [parameters[at] for at in unread])
        assert parameters[-1] != "info" or got[-1].view(integer)[0] == right[-1].view(np.int32)[0] == 0
        count += len(unread)
    return count


def try_all(precision, spelling="{}_", integer=np.int32):
    for name, parameters in routines(precision).items():
        # The reference's gelsd takes no right side for a bad argument, and its xerbla would end the process.
        cases = [case for case in CASES if name[1:] != "gelsd" or case[:3] != (20, 20, 0)]
        assert try_routine(OWN[name + "_"], OURS[spelling.format(name)], precision, parameters, integer, cases)


def try_those_of_r():
    r = ctypes.CDLL("/usr/lib/R/lib/libR.so")
    for name, parameters in OF_R.items():
        assert try_routine(r[name + "_"], OURS[name + "_"], "d", parameters.split(), np.int32, CASES[2:])
