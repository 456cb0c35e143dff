"""The preload's indefinite systems, condition estimates, gels, geqrt and Hessenberg form."""

import pytest
from lapack.test_factorisations import check
from support import ON_DEVICE, python

ROUTINES = {
    "indefinite": ("sytrf sytrs sysv sytri", "hetrf hetrs hesv hetri"),
    "conditions": ("gecon pocon trcon sycon", "hecon"),
    "reflectors": ("gels geqrt gehrd orghr", ""),
}


@pytest.mark.parametrize(
    ("family", "precision", "bits"),
    [(family, precision, 32) for precision in "sdcz" for family in ROUTINES]
    + [("indefinite", "d", 64), ("conditions", "d", 64)],
)
def test_bounds_hold_on_the_device(family, precision, bits):
    outcome = check(f"from lapack.{family} import {family}; {family}(lapack)", precision, bits)
    names = " ".join(ROUTINES[family]).replace("or", "un") if precision in "cz" else ROUTINES[family][0]
    assert outcome.report["routines"].keys() == {precision + name for name in names.split()}
    assert all(counts["device_calls"] > 0 == counts["cpu_calls"] for counts in outcome.report["routines"].values())
    assert outcome.stderr == ""


@pytest.mark.parametrize(
    ("family", "declined"),
    [
        ("indefinite", {"dsytrf": 2}),
        ("conditions", {"dtrcon": 1, "dgecon": 1}),
        ("reflectors", {"dgels": 1, "dgehrd": 1}),
    ],
)
def test_singular_and_special_inputs_are_the_librarys(family, declined):
    outcome = check(f"from lapack.{family} import singular_and_special; singular_and_special(lapack)")
    assert {name: outcome.reasons(name) for name in outcome.report["routines"]} == {
        name: {"special_input": count} for name, count in declined.items()
    }


def test_past_a_group_of_reflectors():
    outcome = check("from lapack.reflectors import *; gehrd(lapack, 560), geqrt(lapack, 600, 570, 530)")
    assert outcome.on_device() == {"dgehrd", "dorghr", "dgeqrt"}


def test_scipy_reaches_them():
    code = """
from scipy.linalg import hessenberg, solve
a, b = random.standard_normal((2, 120, 120))
assert np.allclose((a + a.T) @ solve(a + a.T, b, assume_a="sym"), b) and np.allclose(a @ solve(a, b), b)
h, q = hessenberg(a, calc_q=True)
assert np.allclose(np.einsum("ik,kj", a, q), np.einsum("ik,kj", q, h))
"""
    routines = python(code, **ON_DEVICE).on_device()
    assert routines >= {"dsycon", "dgecon", "dgehrd", "dorghr"}
    assert "dsysv" in routines or routines >= {"dsytrf", "dsytrs"}  # Which depends on SciPy's version.
