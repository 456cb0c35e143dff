"""The installation inside this package, and the functions of <offblas/control.h>."""

from __future__ import annotations

import ctypes
import functools
from pathlib import Path

PREFIX = Path(__file__).resolve().parent
PRELOAD = PREFIX / "lib/liboffblas.so"
COMMAND = PREFIX / "bin/offblas"


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    """Under `offblas run` the calls go to the launcher's copy, which may be from another installation."""
    program = ctypes.CDLL(None)
    loaded = program if hasattr(program, "offblas_enable") else ctypes.CDLL(str(PRELOAD))
    loaded.offblas_enable.restype = ctypes.c_char_p
    loaded.offblas_report.restype = ctypes.c_void_p
    loaded.offblas_keep.argtypes = loaded.offblas_release.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
    loaded.free.argtypes = [ctypes.c_void_p]
    return loaded
