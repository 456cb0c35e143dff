"""Seeded comparisons of each driver's errors with those of the program's own LAPACK, value by value.

One error may be small by luck. So the CPU's is the largest over several exact multiples of the input, which round
differently, and counts as at least one epsilon of the value.
"""

from lapack import exact, hard_inputs
from lapack.library import THRESHOLD, adjoint, np, triangle, wide
from lapack.spectra import decompose, fit, solve_eigenproblem

MULTIPLES = (1, 3, 5, 7, 11, 13)

# The sizes of n rows or columns, as shares of a spread.
GRADINGS = {
    "falling": lambda random, n: np.linspace(0, 1, n),
    "rising": lambda random, n: np.linspace(1, 0, n),
    "shuffled": lambda random, n: random.permutation(np.linspace(0, 1, n)),
    "stepping down": lambda random, n: np.arange(n) * 2 // n,
    "stepping up": lambda random, n: 1 - np.arange(n) * 2 // n,
    "one large": lambda random, n: np.arange(n) > 0,
}


def scales(lapack, grading, n, bits):
    return 2.0 ** (-bits * GRADINGS[grading](lapack.random, n))


def shortened(a):
    """With few enough bits that its multiples are exact."""
    if np.iscomplexobj(a):
        return shortened(a.real) + 1j * shortened(a.imag)
    fractions, exponents = np.frexp(a)
    return np.ldexp(np.round(fractions * 2**18), exponents - 18)


def distances(vectors, right):
    """Of each column, whatever its phase."""
    products = (right.conj() * vectors).sum(axis=0)
    return np.sqrt((abs(vectors - right * np.exp(1j * np.angle(products))) ** 2).sum(axis=0))


def expect_as_accurate(lapack, errors_of, sizes, *case):
    """errors_of(lapack, multiple) gives an array for each array of sizes."""
    theirs = zip(*(errors_of(lapack.own(), multiple) for multiple in MULTIPLES), strict=True)
    for ours, others, size in zip(errors_of(lapack, 1), theirs, sizes, strict=False):
        ratio = (ours / np.maximum(np.max(others, axis=0), lapack.epsilon * abs(size))).max()
        assert ratio <= THRESHOLD, (ratio, *case)


def in_blocks(a):
    rows, cols = np.indices(a.shape)
    return a * (rows * 2 // len(a) == cols * 2 // a.shape[1])


def definite(lapack, n):
    root = hard_inputs.random_hermitian(lapack, n)
    return root @ root / n + np.eye(n)


def both_sides(a, d):
    a = shortened(d[:, None] * a * d)
    return np.tril(a, -1) + adjoint(np.tril(a, -1)) + np.diag(a.diagonal().real)


HERMITIAN = {
    "definite": definite,
    "indefinite": hard_inputs.random_hermitian,
    "decoupled": lambda lapack, n: in_blocks(definite(lapack, n)),
    "chain": lambda lapack, n: hard_inputs.tridiagonal(2 + lapack.random.random(n), np.full(n - 1, -1)),
}


def compare_eigenproblem(lapack, a, *case, b=None):
    n, form = len(a), None if b is None else 1
    values, vectors = exact.eigh(a) if b is None else exact.generalised_eigh(a, b)
    drivers = [("v", "V"), ("v", "N"), ("vd", "V"), ("vx", "V")] + ([] if form else [("vr", "V")])
    for (driver, job), uplo in ((each, uplo) for each in drivers for uplo in "LU"):

        def errors_of(library, multiple, driver=driver, job=job, uplo=uplo):
            stored = [library.padded(each * multiple, triangle(uplo, n)) for each in (a, a if b is None else b)]
            info, w, z = solve_eigenproblem(library, driver, job, uplo, stored[0], form=form, b=stored[1])
            assert info == 0
            errors = [abs(exact.extended(w) / (1 if form else multiple) - values)]
            return errors + ([distances(z, vectors)] if job == "V" and not form else [])

        expect_as_accurate(lapack, errors_of, (values, 1), *case, driver, job, uplo)


def compare_decomposition(lapack, a, *case):
    left, values, right = exact.svd(a)
    for jobs in ("SS", "NN", "S", "N"):

        def errors_of(library, multiple, jobs=jobs):
            s, u, vt = decompose(library, library.padded(a * multiple), jobs)
            errors = [abs(exact.extended(s) / multiple - values)]
            sides = [(u[:, : len(s)], left), (adjoint(vt[: len(s)]), right)]
            return errors + [distances(*side) for side in sides if "S" in jobs]

        expect_as_accurate(lapack, errors_of, (values, 1, 1), *case, jobs)


def compare_fit(lapack, a, b, *case):
    (m, n), (left, values, right) = a.shape, exact.svd(a)
    solution = right / values @ (left.conj().T @ b)
    for driver in ("gelsd", "gelss", "gels"):

        def errors_of(library, multiple, driver=driver):
            stored, x = library.padded(a * multiple), library.padded(np.zeros((max(m, n), b.shape[1])))
            x[:m] = b * multiple
            if driver == "gels":
                assert library(driver, "N", m, n, b.shape[1], stored, x, *library.work(64 * (m + n))) == 0
            else:
                assert fit(library, driver, stored, x, 1e-30)[0] == 0
            return [abs(x[:n] - solution)]

        expect_as_accurate(lapack, errors_of, [solution], *case, driver)


def eigenproblems(lapack, n, bits, gradings=GRADINGS):
    for grading in gradings:
        for kind, draw in HERMITIAN.items():
            compare_eigenproblem(
                lapack, both_sides(draw(lapack, n), scales(lapack, grading, n, bits / 2)), kind, grading
            )


def generalised_eigenproblems(lapack, n, bits, gradings=GRADINGS):
    for grading in gradings:
        d, even = scales(lapack, grading, n, bits / 2), np.ones(n)
        for kind, (of_a, of_b) in {"A": (d, even), "B": (even, d), "both": (d, d)}.items():
            a, b = both_sides(definite(lapack, n), of_a), both_sides(definite(lapack, n), of_b)
            compare_eigenproblem(lapack, a, kind, grading, b=b)


def general_matrices(lapack, n, bits, gradings):
    for grading in gradings:
        d, a = scales(lapack, grading, n, bits), wide(lapack.matrix(2 * n, n))
        chain = np.diag(2 + lapack.random.random(n)) + np.eye(n, k=1)
        kinds = {"columns": a[:n] * d, "rows": d[:, None] * a[:n], "tall": a * d, "wide": adjoint(a * d)}
        for kind, matrix in (kinds | {"decoupled": in_blocks(a) * d, "bidiagonal": chain * d}).items():
            yield shortened(matrix), kind, grading


def decompositions(lapack, n, bits, gradings=GRADINGS):
    for case in general_matrices(lapack, n, bits, gradings):
        compare_decomposition(lapack, *case)


def fits(lapack, n, bits, gradings=GRADINGS):
    for a, *case in general_matrices(lapack, n, bits, gradings):
        x = wide(lapack.matrix(a.shape[1], 2))
        x[:, 0] /= abs(a).max(axis=0)
        compare_fit(lapack, a, shortened(a @ x), *case)


def tiny_values_of_even_matrices(lapack, n=60):
    """Each has one value, or a pair, near 2^-n, which its elements define to the last digit."""
    bidiagonal = np.eye(n) + 2 * np.eye(n, k=1)
    inverse = np.triu((-2.0) ** (np.arange(n) - np.arange(n)[:, None]))
    least = 1 / np.linalg.norm(inverse, 2)
    for jobs in ("SS", "NN", "S"):
        found = decompose(lapack, lapack.padded(bidiagonal), jobs)[0][-1]
        assert abs(found / least - 1) < THRESHOLD * lapack.epsilon
    hollow = hard_inputs.tridiagonal(np.zeros(2 * n), 1 + np.arange(2 * n - 1) % 2)
    for uplo in "LU":
        found = solve_eigenproblem(lapack, "vx", "V", uplo, lapack.padded(hollow))[1][n]
        assert abs(found / least - 1) < THRESHOLD * lapack.epsilon


def right_sides_of_any_size(lapack):
    """The small one would be flushed to zero if the large one were scaled to one."""
    largest = float(np.finfo(lapack.dtype).max)
    a = shortened(wide(lapack.matrix(100, 30)))
    compare_fit(lapack, a, shortened(a @ (1 + lapack.random.random((30, 2))) * [largest**0.65, largest**-0.6]))


def tall_regression(lapack, m):
    """Its long sums have terms of one sign. A fit with no residual is known to within the rounding of B."""
    a = np.c_[np.ones(m), 10 + np.round(lapack.random.random((m, 3)) * 4096) / 4096]
    solution = np.arange(1.0, 5)[:, None]
    for driver in ("gelsd", "gelss"):

        def errors_of(library, multiple, driver=driver):
            x = library.padded(np.einsum("ij,jk", a, solution) * multiple)
            assert fit(library, driver, library.padded(a * multiple), x, 1e-30)[0] == 0
            return [abs(x[:4] - solution)]

        expect_as_accurate(lapack, errors_of, [solution], driver)


def long_sums(lapack, k=1 << 21):
    """Equal terms round the same way at every step. The right sums are exact."""
    term, one = lapack.dtype(0.1), np.ones(1, lapack.dtype)
    tall, flat = lapack.padded(np.full((k, 3), term)), lapack.padded(np.full((3, k), term))
    ones = lapack.padded(np.ones((k, 2)))
    for name, trans, a in [(name, *each) for name in ("gemm", "gemv") for each in [("T", tall), ("N", flat)]]:
        c = lapack.matrix(3, 2)
        if name == "gemm":
            lapack(name, trans, "N", 3, 2, k, one, a, ones, 0 * one, c)
        else:
            lapack(name, trans, *a.shape, one, a, ones[:, 0], 1, 0 * one, c[:, 0], 1)
        assert abs(wide(c[:, 0]) / k / term - 1).max() < np.sqrt(k) * lapack.epsilon, (name, trans)
