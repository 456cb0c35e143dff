"""What the benchmarks of LAPACK share: calling Fortran, and going through cases such as dgesdd:4096x256."""

import ctypes
import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

THIS_PROCESS = ctypes.CDLL(None)


def call_fortran(library: ctypes.CDLL, routine: str, *arguments: NDArray[Any] | bytes | float) -> None:
    """An int has 32 bits. One option may be given, as a letter."""
    arrays = [np.array(each, np.int32) if isinstance(each, int) else np.asarray(each) for each in arguments]
    getattr(library, routine + "_")(*(ctypes.c_void_p(each.ctypes.data) for each in arrays), ctypes.c_size_t(1))


def print_times(cases: str, seconds_of: Callable[[str, int, int], float | None]) -> None:
    """Prints a line of JSON for the cases. If they are "-", it does so for each line of the input."""
    for line in sys.stdin if cases == "-" else [cases]:
        times = {}
        for case in line.strip().split(","):
            routine, shape = case.split(":")
            sizes = [int(size) for size in shape.split("x")]
            if seconds := seconds_of(routine, sizes[0], sizes[-1]):
                times[case] = round(seconds, 7)
        print(json.dumps(times), flush=True)
