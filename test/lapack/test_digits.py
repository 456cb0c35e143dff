"""The drivers keep the digits that the program's own keep: on the device, or by leaving the call to those."""

import pytest
from lapack.test_factorisations import check
from support import ON_DEVICE

DIGITS = "from lapack.digits import *\n"
FAMILIES = ["eigenproblems", "generalised_eigenproblems", "decompositions", "fits"]
precisions = pytest.mark.parametrize("precision", "sdcz", ids=["single", "double", "complex", "double_complex"])


def routes(outcome):
    """Without those of gels, which needs no even matrix."""
    found = set()
    for name, counts in outcome.report["routines"].items():
        if name[1:] != "gels":
            found |= counts["cpu_reasons"].keys() | ({"device"} if counts["device_calls"] else set())
    assert outcome.stderr == ""
    return found


@precisions
@pytest.mark.parametrize("family", FAMILIES)
def test_small_matrices_of_every_spread(family, precision):
    outcome = check(DIGITS + f"for bits in 3, 5, 8, 18: {family}(lapack, 14, bits)", precision)
    assert routes(outcome) == {"device", "special_input"}


@pytest.mark.parametrize(("precision", "bits"), [("s", 6), ("d", 11), ("c", 6), ("z", 11)])
@pytest.mark.parametrize("family", FAMILIES[:3])
def test_large_matrices_stay_on_the_device_up_to_their_limit(family, precision, bits):
    assert routes(check(DIGITS + f"{family}(lapack, 128, {bits - 1})", precision)) == {"device"}


@precisions
def test_fits_stay_on_the_device_up_to_their_limit(precision):
    assert routes(check(DIGITS + "fits(lapack, 50, 3)", precision)) == {"device"}


@precisions
def test_gels_keeps_the_digits_of_any_spread_on_the_device(precision):
    outcome = check(DIGITS + "fits(lapack, 70, 18, ['falling', 'stepping down'])", precision)
    assert (outcome.calls(precision + "gels"), routes(outcome)) == ((12, 0), {"special_input"})


@precisions
@pytest.mark.parametrize("case", ["tiny_values_of_even_matrices", "right_sides_of_any_size"])
def test_even_matrices_keep_their_digits_on_the_device(case, precision):
    assert routes(check(DIGITS + f"{case}(lapack)", precision)) == {"device"}


@precisions
@pytest.mark.parametrize(
    "case", ["tall_regression(lapack, 1 << 20)", "long_sums(lapack)"], ids=["regression", "products"]
)
def test_long_sums_keep_their_digits(case, precision):
    assert routes(check(DIGITS + case, precision, bits="openblas")) == {"device"}


@precisions
def test_zero_rows_and_the_light_rows_of_a_tall_matrix_are_no_grading(precision):
    code = """
a = wide(lapack.matrix(300, 20))
a[20:] *= 1e-9
a[:, 3] = 0
values = decompose(lapack, lapack.padded(a), "S")[0]
assert np.allclose(values, np.linalg.svd(a)[1], rtol=0, atol=300 * lapack.epsilon)
assert solve_eigenproblem(lapack, "vd", "V", "L", lapack.padded(adjoint(a) @ a))[0] == 0
"""
    assert routes(check(DIGITS + code, precision)) == {"device"}


@precisions
def test_what_scipy_users_count_on(precision):
    code = f"from lapack.everyday_digits import main; main('{precision}')"
    outcome = check(code, bits="openblas", **ON_DEVICE | {"OFFBLAS_MIN_FLOPS": 1e5})
    assert outcome.calls(f"{precision}gelsd")[0] > 0
    assert outcome.reasons(f"{precision}gesvd") == {"special_input": 2}
