"""Prints whose BLAS a small product of NumPy's or SciPy's needs: without that library's code, it faults."""

import ctypes
import mmap
import os
import resource
import signal
from pathlib import Path

import numpy as np
from scipy.linalg import blas

a = np.arange(4.0).reshape(2, 2)
PRODUCTS = {"numpy": lambda: a @ a, "scipy": lambda: blas.dgemm(1, a, a)}


def forbid_running_the_blas_of(package):
    for line in Path("/proc/self/maps").read_text().splitlines():
        if f"/{package}.libs/libscipy_openblas" in line and " r-xp " in line:
            first, end = (int(address, 16) for address in line.split()[0].split("-"))
            assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(first), ctypes.c_size_t(end - first), mmap.PROT_READ) == 0


resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
for caller, product in PRODUCTS.items():
    assert product().tolist() == [[2, 3], [6, 11]]
    for owner in PRODUCTS:
        if os.fork() == 0:
            forbid_running_the_blas_of(owner)
            product()
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        print(caller, {0: "does without", -signal.SIGSEGV: "needs"}[status], owner)
