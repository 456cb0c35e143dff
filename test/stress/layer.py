"""The controls of the failing layers, as control.hpp has them. Import it before the first BLAS call."""

import ctypes
import mmap
import os

FOR_EVER = 1 << 62
OUT_OF_MEMORY, INVALID_QUEUE = -4, -36


class Control(ctypes.Structure):
    _fields_ = (
        ("function", ctypes.c_char * 64),
        *((name, ctypes.c_long) for name in ("first", "last", "error")),
        *((name, ctypes.c_char * 64) for name in ("sound_code", "unsound_code")),
        *((name, ctypes.c_char * 64) for name in ("source", "name", "driver", "version", "uuid")),
        *((name, ctypes.c_long) for name in ("poses_as_nvidia", "launch_microseconds", "overwrites_rings")),
        *((name, ctypes.c_long) for name in ("calls", "buffers", "buffer_bytes", "events", "workers", "worker")),
    )


file = os.memfd_create("control")
os.ftruncate(file, ctypes.sizeof(Control))
control = Control.from_buffer(mmap.mmap(file, 0))
ctypes.pythonapi.Py_IncRef(ctypes.py_object(control))  # malloc reads it until the very end.
os.environ["FAILING_CONTROL"] = f"/proc/{os.getpid()}/fd/{file}"
os.environ["OPENCL_LAYERS"] = os.environ["BUILD_DIRECTORY"] + "/test/stress/libfailing_opencl.so"
if "failing_malloc" in os.environ.get("LD_PRELOAD", ""):
    ctypes.c_void_p.in_dll(ctypes.CDLL(None), "control").value = ctypes.addressof(control)


def fail(function, first, last, error):
    control.calls, control.first, control.last, control.error = 0, first, last, error
    control.function = function.encode()
