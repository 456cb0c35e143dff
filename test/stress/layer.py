"""The controls of failing_opencl.cpp, for a process that has it preloaded."""

import ctypes

FOR_EVER = 1 << 62
OUT_OF_MEMORY, INVALID_QUEUE = -4, -36


class Control(ctypes.Structure):
    _fields_ = (
        ("function", ctypes.c_char_p),
        *((name, ctypes.c_long) for name in ("first", "last", "error")),
        ("driver", ctypes.c_char_p),
        *((name, ctypes.c_long) for name in ("poses_as_nvidia", "calls", "buffers", "buffer_bytes", "events")),
    )


control = Control.in_dll(ctypes.CDLL(None), "control")


def fail(function, first, last, error):
    control.calls, control.first, control.last, control.error = 0, first, last, error
    control.function = function.encode()
