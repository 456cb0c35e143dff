"""Promising that an array will not change."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, TypeVar

from offblas._native import library

Array = TypeVar("Array")


def _bytes_of(array: Any) -> tuple[int, int]:
    """Its first address and its size. The gaps of a slice belong to other arrays, which may be changing them."""
    if not hasattr(array, "flags"):
        raise TypeError(f"constant() takes a NumPy array, not {type(array).__name__}")
    if not array.flags.c_contiguous and not array.flags.f_contiguous:
        raise ValueError("constant() takes a contiguous array: give it the whole of which this is a slice")
    return array.__array_interface__["data"][0], array.nbytes


@contextlib.contextmanager
def _read_only(array: Any) -> Iterator[None]:
    """The array that owns the memory is made read-only too, and has to be writable again first."""
    owner = array.base if hasattr(array.base, "flags") else array
    writable = []
    for each in owner, array:
        # NumPy never makes some memory writable again, such as a tensor's. It refuses this line for those too.
        with contextlib.suppress(ValueError):
            if each.flags.writeable:
                each.flags.writeable = True
                writable.append(each)
    for each in writable:
        each.flags.writeable = False
    try:
        yield
    finally:
        for each in writable:
            each.flags.writeable = True


@contextlib.contextmanager
def constant(array: Array) -> Iterator[Array]:
    """Promise that the array does not change within the block, so that it can stay on the device.

    It is read-only and alive meanwhile. Views that were made earlier stay writable, and must not be written to.
    """
    address, size = _bytes_of(array)
    with _read_only(array):
        is_kept = library().offblas_keep(address, size) == 0
        try:
            yield array
        finally:
            if is_kept:
                library().offblas_release(address, size)
