"""Offsets past 2^31 and 2^32 elements. The dense cases need 25 GB of host memory, and are meant for a large GPU."""

import sys

from support import PRELOAD, run

PRELUDE = f"""
import ctypes as c, mmap, numpy as np
from concurrent.futures import ThreadPoolExecutor
library = c.CDLL("{PRELOAD}")
def call(name, *arguments, result=None):
    function = getattr(library, f"cblas_{{name}}64_")
    function.restype = result
    kinds = {{int: c.c_long, float: c.c_float, np.ndarray: lambda x: c.c_void_p(x.ctypes.data)}}
    return function(*(kinds[type(each)](each) for each in arguments))
def in_slices(work, array):
    return list(ThreadPoolExecutor(16).map(work, np.array_split(array, 64)))
def ones(*shape):
    array = np.empty(shape, "f")
    in_slices(lambda part: part.fill(1), array)
    return array
"""


def on_the_device(code, **settings):
    outcome = run(sys.executable, "-c", PRELUDE + code, OFFBLAS_MODE="device", **settings)
    assert all(counts["device_calls"] > 0 == counts["cpu_calls"] for counts in outcome.report["routines"].values())
    assert outcome.stderr == ""
    return outcome.report


def test_columns_that_lie_far_apart():
    code = """
leading, no_reserve = 2**31 + 5, 0x4000
memory = mmap.mmap(-1, 4 * (3 * leading + 99), mmap.MAP_PRIVATE | no_reserve)
a = np.ndarray((99, 4), "f", memory, strides=(4, 4 * leading))
a[:], x = np.arange(4), np.ones(99, "f")
call("sger", 102, 99, 4, 1.0, x, 1, x, 1, a, leading)
assert (a == np.arange(1, 5)).all()
assert call("sdot", 4, a, leading, a[1:], leading, result=c.c_float) == 30
"""
    on_the_device(code)


def test_a_dense_vector_of_over_four_billion_elements():
    code = """
n = 2**32 + 1001
x = ones(n)
for largest, place in enumerate((2**31 + 3, 2**32 + 7, n - 1), 2):
    x[place] = largest
    assert call("isamax", n, x, 1, result=c.c_long) == place
call("sscal", n, 2.0, x, 1)
assert x[-1] == 8 and sum(in_slices(lambda part: np.count_nonzero(part == 2), x)) == n - 3
"""
    assert on_the_device(code)["cache"]["resident_bytes"] == 0


def test_a_dense_matrix_of_over_four_billion_elements_uploaded_and_resident():
    code = """
n = 66000
a, y = ones(n, n), np.empty(n, "f")
for turn, trans in enumerate((111, 112, 111, 112)):
    a[-1, -1] += 1
    call("sgemv", 101, trans, n, n, 1.0, a, n, np.ones(n, "f"), 1, 0.0, y, 1)
    assert (y[:-1] == n).all() and y[-1] == n + turn + 1
"""
    report = on_the_device(code)
    assert report["cache"]["resident_bytes"] > 4 * 2**32
    assert report["bytes_to_device"] < 2.01 * 4 * 66000**2


def test_a_dense_result_larger_than_the_largest_buffer():
    code = """
n = 76000
out, b = ones(n, n), (np.arange(2 * n, dtype="f") % 1000).reshape(2, n)
call("sgemm", 101, 112, 111, n, n, 2, 1.0, np.ones((2, n), "f"), n, b, n, 1.0, out, n)
assert all(in_slices(lambda part: (part == 1 + b[0] + b[1]).all(), out))
"""
    assert on_the_device(code)["bytes_from_device"] >= 4 * 76000**2
