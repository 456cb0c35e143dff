"""A CPU BLAS whose product only takes time, so that `auto` wants the device. Tests wait for events, not for seconds."""

import json

from stress.test_files import DRIVERS_CACHE
from support import LIBBLAS, run

# With beta = 2, a product lasts until its input is closed.
SOURCE = """
#include <unistd.h>
void dgemm_() {}
void cblas_dgemm(int layout, int trans_a, int trans_b, int m, int n, int k, double alpha, double beta) {
  char byte;
  beta == 2 ? read(0, &byte, 1) : usleep(alpha * 1e6);
}"""

PRODUCT = f"""
import ctypes, numpy as np, os, time
blas, a, c = ctypes.CDLL("{LIBBLAS}"), np.ones((256, 256)), np.zeros((256, 256))
def product(seconds=0.25, beta=0, n=256):
    "Returns whether the device has computed it."
    number, pointer = ctypes.c_double, lambda x: ctypes.c_void_p(x.ctypes.data)
    c[:] = 0
    blas.cblas_dgemm(102, 111, 111, n, n, n, number(seconds), pointer(a), n, pointer(a), n, number(beta), pointer(c), n)
    return (c == 256 * seconds).all()
def until(condition, seconds=120):
    limit = time.monotonic() + seconds
    while not condition(): assert time.sleep(0.005) is None and time.monotonic() < limit
"""


def settings_in(directory):
    """With a cache of its own, in which nothing has been measured."""
    library = directory / "blas.so"
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", library, stdin=SOURCE)
    return {
        "OFFBLAS_MODE": "auto",
        "OFFBLAS_DEVICE": "cpu",
        "OFFBLAS_CPU_BLAS": library,
        "XDG_CACHE_HOME": directory,
        **DRIVERS_CACHE,
    }


def measurements(directory):
    return json.loads((directory / "offblas/measurements.json").read_text())["devices"][0]


def make_the_cpu_seem_slower(directory):
    """So much that no wait for the device is too long, however busy the machine is."""
    kept = json.loads((path := directory / "offblas/cpu_times.json").read_text())
    for time in kept["times"]:
        time["seconds"] *= 1000
    path.write_text(json.dumps(kept))
