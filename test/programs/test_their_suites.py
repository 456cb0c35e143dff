"""NumPy's and SciPy's own tests of the routines that offblas takes whole, with every such call on the device."""

import sys

import pytest
from programs.test_stacks import ROUTINES
from support import PRELOAD, run

SUITES = {
    "numpy.linalg": "",
    "numpy.core.tests.test_multiarray": "MatMul",
    "scipy.linalg.tests.test_decomp": "Eig or SVD or orth or null_space or subspace_angles or Schur or QR or QZ",
    "scipy.linalg.tests.test_solvers": "",
    "scipy.linalg.tests.test_matfuncs": "",
    "scipy.linalg.tests.test_basic": "Lstsq or Pinv",
}


@pytest.mark.parametrize(("module", "names"), SUITES.items())
def test_it_passes_on_the_device(module, names, tmp_path):
    options = ["-q", "-p", "no:cacheprovider", "--noconftest", "-m", "not slow", "--pyargs", module, "-k", names]
    settings = {"LD_PRELOAD": PRELOAD, "OFFBLAS_MODE": "device"}
    outcome = run(sys.executable, "-m", "pytest", *options, cwd=tmp_path, timeout=3000, **settings)
    drivers = {
        name
        for name in outcome.report["routines"]
        if name[1:5] in ("syev", "heev", "gesd", "gels", "geev", "gees", "geqp", "trsy")
    }
    if module.startswith("numpy"):
        drivers = {name for name in outcome.report["routines"] if name.startswith("numpy.")}
        assert drivers >= (ROUTINES - {"numpy.matmul"} if module == "numpy.linalg" else {"numpy.matmul"})
    assert drivers
    # That suite's only calls of gesdd are NumPy's own, for the graded matrices that its loop is left with.
    assert drivers - outcome.on_device() == ({"dgesdd"} if module.endswith("solvers") else set())
    assert all(outcome.reasons(name).keys() <= {"special_input"} for name in drivers)
