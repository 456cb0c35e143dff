"""Turning offblas on and off. Settings travel in the environment, so child processes get them too."""

from __future__ import annotations

import ctypes
import json
import os
import threading
import warnings
from collections.abc import Sequence
from typing import Any

from offblas._native import PRELOAD, library

_lock = threading.RLock()
_programs_values: dict[str, str | None] = {}  # Of the variables that we have set.
_reasons_given: set[bytes] = set()


def _set(name: str, value: str) -> None:
    _programs_values.setdefault(name, os.environ.get(name))
    os.environ[name] = value


def _append(name: str, entry: str) -> None:
    _set(name, ":".join(filter(None, [os.environ.get(name), entry])))


def _restore_environment() -> None:
    while _programs_values:
        name, value = _programs_values.popitem()
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _preload_children() -> None:
    """LD_PRELOAD splits at spaces and colons, and the search path only at colons."""
    if PRELOAD.name in os.environ.get("LD_PRELOAD", "") or ":" in str(PRELOAD):
        return
    if " " in str(PRELOAD):
        _append("LD_LIBRARY_PATH", str(PRELOAD.parent))
    _append("LD_PRELOAD", PRELOAD.name if " " in str(PRELOAD) else str(PRELOAD))
    _append("ASAN_OPTIONS", "verify_asan_link_order=0")


def enable(
    mode: str | None = None,
    min_flops: float | None = None,
    device: int | str | Sequence[int | str] | None = None,
    memory: int | str | None = None,
    cache: str | None = None,
    fp64: str | None = None,
    numpy: str | None = None,
) -> None:
    """Offload from now on, in this process and in those that it starts. This waits until the device is open.

    Each argument stands for the OFFBLAS_ variable of its name, which applies if the argument is left out.
    With no usable GPU this warns once, and the program runs as before.
    """
    for name, word, words in (
        ("mode", mode, ("auto", "device", "cpu")),
        ("cache", cache, ("auto", "off", "verify")),
        ("fp64", fp64, ("auto", "native", "emulated")),
        ("numpy", numpy, ("auto", "off")),
    ):
        if word is not None and word not in words:
            raise ValueError(f"{name} must be one of {', '.join(words)}, not {word!r}")
    settings = {
        "MODE": mode,
        "MIN_FLOPS": min_flops,
        "DEVICE": ",".join(map(str, device))
        if isinstance(device, Sequence) and not isinstance(device, str)
        else device,
        "MEMORY": memory,
        "CACHE": cache,
        "FP64": fp64,
        "NUMPY": numpy,
    }
    with _lock:
        _restore_environment()
        for name, value in settings.items():
            if value is not None:
                _set(f"OFFBLAS_{name}", str(value))
        _preload_children()
        reason = library().offblas_enable()
        if reason is not None and reason not in _reasons_given:
            _reasons_given.add(reason)
            warnings.warn(f"offblas leaves every call on the CPU: {reason.decode()}", RuntimeWarning, stacklevel=2)


def disable() -> None:
    """Send every later call to the program's own library, and free the device."""
    with _lock:
        _restore_environment()
        if PRELOAD.name in os.environ.get("LD_PRELOAD", ""):
            _set("OFFBLAS_MODE", "cpu")
        library().offblas_disable()


def report() -> dict[str, Any]:
    """The JSON report of this process so far."""
    text = library().offblas_report()
    if text is None:
        raise MemoryError
    try:
        counts: dict[str, Any] = json.loads(ctypes.string_at(text))
    finally:
        library().free(text)
    return counts


def _forget_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_forget_lock)
