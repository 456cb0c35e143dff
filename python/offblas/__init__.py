"""Run the large BLAS and LAPACK calls of NumPy, SciPy and their kin on a GPU.

import offblas
offblas.enable()
"""

from offblas._command import prepare
from offblas._constant import constant
from offblas._control import disable, enable, report
from offblas._notebook import load_ipython_extension, unload_ipython_extension
from offblas._profile import Profile, profile

__all__ = [
    "Profile",
    "constant",
    "disable",
    "enable",
    "load_ipython_extension",
    "prepare",
    "profile",
    "report",
    "unload_ipython_extension",
]
