"""Seeded checks of general eigenproblems and of Sylvester's equation."""

import ctypes
import threading

import scipy.linalg
from lapack.library import INTEGER, adjoint, applied, norm, np, wide


def hard_matrix(lapack, kind, n):
    a, rows = np.array(lapack.matrix(n, n)), np.arange(n)
    return {
        "random": lambda: a,
        "jordan": lambda: np.eye(n, k=-1) + 2 * np.eye(n),
        "upper_jordan": lambda: np.eye(n, k=1) + 2 * np.eye(n),
        "companion": lambda: np.vstack([a[:1], np.eye(n - 1, n)]),
        "grcar": lambda: sum(np.eye(n, k=k) for k in range(4)) - np.eye(n, k=-1),
        "frank": lambda: np.triu(n - np.maximum.outer(rows, rows), -1),
        "cyclic": lambda: np.roll(np.eye(n), 1, axis=0),
        "triangular": lambda: np.tril(a),
        "reducible": lambda: scipy.linalg.block_diag(
            a[: n // 2, : n // 2], np.triu(a[n // 2 : -3, n // 2 : -3]), a[:3, :3]
        ),
        "decoupled": lambda: np.kron(np.diag(1 + rows[: n // 2] / n), [[0, 1], [-1, 0]]),
        "skew": lambda: a - a.T,
        "rank_one": lambda: np.outer(*[1 + lapack.random.random(n)] * 2),
        "scaled": lambda: a * np.divide.outer(*[2.0 ** lapack.random.integers(-15, 15, n)] * 2),
    }[kind]()


HARD = ["jordan", "upper_jordan", "companion", "grcar", "frank", "cyclic"]
HARD += ["triangular", "reducible", "decoupled", "skew", "rank_one", "scaled"]


class Spectrum:
    """One list or two, as the routine takes them."""

    def __init__(self, lapack, n):
        self.lists = [np.full(n, np.nan, lapack.dtype) for _ in range(1 if lapack.is_complex else 2)]

    def values(self):
        return wide(self.lists[0]) + (1j * self.lists[1] if len(self.lists) == 2 else 0)

    def unpacked(self, packed):
        if len(self.lists) == 1:
            return wide(packed)
        vectors, first = packed.astype(complex), np.flatnonzero(self.lists[1] > 0)
        vectors[:, first] += 1j * packed[:, first + 1]
        vectors[:, first + 1] = vectors[:, first].conj()
        return vectors

    def vectors(self, packed):
        """Of a standard problem, whose pairs are exact."""
        if len(self.lists) == 2:
            first = np.flatnonzero(self.lists[1] > 0)
            assert (self.values()[first + 1] == self.values()[first].conj()).all()
            assert (self.lists[1] < 0).sum() == len(first)
        return self.unpacked(packed)


def callback(lapack, select):
    """An array at the address of a function that gets a pointer to an eigenvalue's real part."""
    real = np.ctypeslib.as_ctypes_type(np.finfo(lapack.dtype).dtype)
    lapack.kept = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(real))(select)
    return np.ctypeslib.as_array(ctypes.cast(lapack.kept, ctypes.POINTER(ctypes.c_char)), (1,))


def real_work(lapack, n):
    return [np.empty(2 * n, np.finfo(lapack.dtype).dtype)] if lapack.is_complex else []


def blank(lapack, n):
    return lapack.padded(np.full((n, n), np.nan))


def expect_vectors(lapack, a, values, vectors, scales=1):
    """LAPACK's bound is for the balanced matrix. In a large Frank matrix's own terms, LAPACK misses it too."""
    balanced, unscaled = wide(a) * scales / np.c_[scales], vectors / np.c_[scales]
    unscaled /= np.linalg.norm(unscaled, axis=0)
    lapack.expect_small(balanced @ unscaled - unscaled * values, len(a), balanced, unscaled)
    assert abs(np.linalg.norm(vectors.astype(np.clongdouble), axis=0) - 1).max() < 8 * lapack.epsilon
    largest_real = np.where(vectors.imag == 0, abs(vectors), 0).max(axis=0)
    assert (largest_real >= abs(vectors).max(axis=0) * (1 - 4 * lapack.epsilon)).all()


def expect_form(lapack, a, t, z, spectrum):
    n, values = len(a), spectrum.values()
    lapack.expect_small(wide(z) @ wide(t) @ adjoint(z) - a, n, a)
    lapack.expect_small(adjoint(z) @ wide(z) - np.eye(n), n)
    first = np.flatnonzero(np.diag(t, -1))
    assert not np.tril(t, -1 if lapack.is_complex else -2).any()
    assert (np.diag(t) == (values if lapack.is_complex else values.real)).all()
    if not lapack.is_complex:
        assert np.array_equal(first, np.flatnonzero(values.imag > 0))
        products = -wide(t[first, first + 1]) * t[first + 1, first]
        assert np.allclose(np.sqrt(products), values.imag[first], rtol=4 * lapack.epsilon, atol=0)


def eigenvalues(lapack, a, jobs="NN"):
    n = len(a)
    spectrum, left, right = Spectrum(lapack, n), blank(lapack, n), blank(lapack, n)
    work = *lapack.work(4 * n), *real_work(lapack, n)
    assert lapack("geev", *jobs, n, lapack.padded(a), *spectrum.lists, left, right, *work) == 0
    return spectrum, left, right


def expect_sides(lapack, a, jobs, found, scales=1):
    """`found` is what eigenvalues() gives for these jobs."""
    spectrum, left, right = found
    values = spectrum.values()
    sides = (adjoint(a), values.conj(), left, 1 / scales), (a, values, right, scales)
    for job, (matrix, its_values, vectors, its_scales) in zip(jobs, sides, strict=True):
        if job == "V":
            expect_vectors(lapack, matrix, its_values, spectrum.vectors(vectors), its_scales)
        else:
            assert np.isnan(vectors).all()


def geev(lapack, n, kind="random", jobs=("VV",)):
    a = lapack.padded(hard_matrix(lapack, kind, n))
    found = [eigenvalues(lapack, a, each) for each in jobs]
    scales = wide(scipy.linalg.matrix_balance(a)[1]).sum(axis=1)
    for each, outcome in zip(jobs, found, strict=True):
        values = outcome[0].values()
        assert (values == found[0][0].values()).all()
        assert abs(values.sum() - np.trace(wide(a))) < 30 * n * lapack.epsilon * norm(a)
        expect_sides(lapack, a, each, outcome, scales)


def geevx(lapack, n, kind, balancing):
    """The vectors' condition numbers are estimates, which depend on the Schur form that was found."""
    a, results = hard_matrix(lapack, kind, n), []
    for library in (lapack, lapack.own()):
        spectrum, t, left, right = Spectrum(lapack, n), lapack.padded(a), blank(lapack, n), blank(lapack, n)
        ends = [np.zeros(1, INTEGER) for _ in range(2)]
        scale, size, of_values, of_vectors = (np.zeros(count, np.finfo(lapack.dtype).dtype) for count in (n, 1, n, n))
        work = *lapack.work(n * (n + 6)), np.empty(2 * n)
        outputs = t, *spectrum.lists, left, right, *ends, scale, size, of_values, of_vectors
        assert library("geevx", balancing, *"VVB", n, *outputs, *work) == 0
        expect_vectors(lapack, a, spectrum.values(), spectrum.vectors(right))
        assert np.array_equal(np.diag(t).real, spectrum.values().real)
        again = np.zeros_like(of_vectors)
        outputs = again, again, n, np.zeros(1, INTEGER), work[0], n, work[2]
        assert lapack.own()("trsna", *"VA", 0, n, t, left, right, *outputs) == 0
        assert (again == of_vectors).all()
        results.append((*ends, scale, size, np.sort(of_values)))
    for ours, theirs in zip(*results, strict=True):
        assert np.allclose(ours, theirs, rtol=lapack.epsilon**0.5, atol=0), (ours, theirs)


def gees(lapack, n, kind="random", sorts=False, sense=None):
    a = lapack.padded(hard_matrix(lapack, kind, n))
    spectrum, t, z, count = Spectrum(lapack, n), lapack.padded(a), blank(lapack, n), np.full(1, 99, INTEGER)
    caller = threading.get_ident()
    address = callback(lapack, lambda value: value[0] < 0 and threading.get_ident() == caller)
    conditions = [np.zeros(1, np.finfo(lapack.dtype).dtype) for _ in range(2 if sense else 0)]
    work = [*lapack.work(n * n + 3 * n), *real_work(lapack, n)]
    work += [np.empty(n * n, INTEGER), n * n] if sense and not lapack.is_complex else []
    options = "V", "S" if sorts else "N", address, *(sense or "")
    outputs = t, count, *spectrum.lists, z, *conditions
    assert lapack("geesx" if sense else "gees", *options, n, *outputs, *work, np.empty(n, INTEGER)) == 0
    expect_form(lapack, a, t, z, spectrum)
    is_selected = spectrum.values().real < 0
    assert count == (is_selected.sum() if sorts else 0)
    assert is_selected[: count[0]].all()
    assert sense != "B" or all(0 < each < norm(a) for each in conditions)


def hseqr(lapack, n, first=1, last=None, basis="I"):
    last = last or n
    active = slice(first - 1, last)
    a, old = np.triu(lapack.matrix(n, n)), np.eye(n, dtype=lapack.dtype)
    a[active, active] = scipy.linalg.hessenberg(lapack.matrix(n, n)[active, active])
    if basis == "V":
        old[active, active] = np.linalg.qr(lapack.matrix(n, n)[active, active])[0]
    stored = np.triu(np.ones((n, n), bool), -1)
    t, z, spectrum, alone = lapack.padded(a, stored), lapack.padded(old), Spectrum(lapack, n), Spectrum(lapack, n)
    assert lapack("hseqr", "S", basis, n, first, last, t, *spectrum.lists, z, *lapack.work(n)) == 0
    expect_form(lapack, wide(old) @ a @ adjoint(old), t, z, spectrum)
    assert lapack("hseqr", *"EN", n, first, last, lapack.padded(a, stored), *alone.lists, z, *lapack.work(n)) == 0
    assert (alone.values() == spectrum.values()).all()


def schur_form(lapack, n, shift):
    return scipy.linalg.schur(
        lapack.matrix(n, n) / n**0.5 + shift * np.eye(n), "complex" if lapack.is_complex else "real"
    )[0]


def solve_sylvester(lapack, a, b, c, transes="NN", sign=1):
    x, scale = lapack.padded(c), np.zeros(1, np.finfo(lapack.dtype).dtype)
    return lapack("trsyl", *transes, sign, *c.shape, lapack.padded(a), lapack.padded(b), x, scale), x, scale[0]


def trsyl(lapack, m, n, transes="NN", sign=1):
    a, b, c = schur_form(lapack, m, 2), schur_form(lapack, n, 2 * sign), lapack.matrix(m, n)
    forms = [lapack.padded(t, np.triu(np.ones(t.shape, bool), 0 if lapack.is_complex else -1)) for t in (a, b)]
    info, x, scale = solve_sylvester(lapack, *forms, c, transes, sign)
    assert (info, scale) == (0, 1)
    residual = applied(transes[0], a) @ x + sign * wide(x) @ applied(transes[1], b) - c
    lapack.expect_small(residual, norm(a) + norm(b), x)


def schur(lapack):
    for n in (2, 3, 33):
        geev(lapack, n, jobs=("VV", "NN")), gees(lapack, n), hseqr(lapack, n)
    geev(lapack, 203, jobs=("VV", "NV", "VN", "NN"))
    gees(lapack, 90, "reducible", sorts=True), gees(lapack, 70, sorts=True, sense="B"), gees(lapack, 9, sense="N")
    hseqr(lapack, 150, 9, 131, "V"), hseqr(lapack, 80, 3, 70)
    for balancing in "NPSB":
        geevx(lapack, 40, "reducible" if balancing in "NP" else "scaled", balancing)
    for transes, sign in [("NN", 1), ("N" + lapack.adjoint, -1), (lapack.adjoint + "N", 1), (2 * lapack.adjoint, -1)]:
        trsyl(lapack, 150, 131, transes, sign)
    for shape in [(1, 1), (200, 1), (3, 70)]:
        trsyl(lapack, *shape)


def hard_matrices(lapack, n):
    for kind in HARD:
        geev(lapack, n, kind)
        if kind != "scaled":
            gees(lapack, n, kind)


def repeated_eigenvalues(lapack, n=230):
    """Small residuals would not show parallel vectors. Rounding sways each ratio, so this takes their mean."""

    def condition(library, a):
        spectrum, _, right = eigenvalues(library, a, "NV")
        return np.linalg.cond(spectrum.vectors(right))

    x, y, half = (wide(lapack.matrix(n, cols)) for cols in (20, 20, n // 2))
    matrices = x @ adjoint(x), x @ adjoint(y), half @ adjoint(half), x @ adjoint(x) + np.eye(n)
    ratios = [condition(lapack, a) / condition(lapack.own(), a) for a in matrices]
    assert np.prod(ratios) < 30 ** len(ratios), ratios


def repeated_eigenvalues_of_normal_matrices(lapack, n=140):
    """Their vectors could be orthogonal. LAPACK's own have condition numbers of up to 1e9."""
    x, basis = wide(lapack.matrix(n, 20)), scipy.linalg.orth(wide(lapack.matrix(n, n // 2)))
    projector = basis @ adjoint(basis)
    hollow = scipy.linalg.block_diag(projector, np.zeros((n // 2, n // 2)))  # Balancing sets those rows apart.
    for matrix in (x @ adjoint(x) + np.eye(n), projector, hollow, n * np.eye(n) - 1):
        a = matrix.astype(lapack.dtype)
        spectrum, *packed = found = eigenvalues(lapack, a, "VV")
        expect_sides(lapack, a, "VV", found)
        conditions = np.linalg.cond([spectrum.vectors(side) for side in packed])
        assert max(conditions) < n, conditions


def exact_eigenvalues_below_rounding(lapack, n=130):
    """Balancing sets a tiny triangle apart, at either end, so its vectors owe nothing to the iteration."""
    triangle, dense = np.array([[1, 1], [0, 2]]) * 2.0**-60, np.array(lapack.matrix(n, n))
    for at in (0, n):
        a = scipy.linalg.block_diag(*((dense, triangle) if at else (triangle, dense)))
        spectrum, *packed = eigenvalues(lapack, a, "VV")
        for vectors, value in zip(packed, np.diag(triangle), strict=True):
            (vector,) = spectrum.vectors(vectors).T[spectrum.values() == value]
            assert abs(abs(vector[at : at + 2]) - 0.5**0.5).max() < 4 * lapack.epsilon


def singular_and_special(lapack):
    """Each gives what the library does, to the bit."""
    ours, theirs = (eigenvalues(library, np.ones((150, 150)), "NV")[2] for library in (lapack, lapack.own()))
    assert np.array_equal(ours, theirs)
    for value in (np.inf, 1e200):
        a = np.triu(lapack.matrix(40, 40))
        a[0, 39] = value
        ours, theirs = (eigenvalues(library, a)[0].values() for library in (lapack, lapack.own()))
        assert np.array_equal(ours, theirs, equal_nan=True)
    a, c = np.triu(lapack.matrix(100, 100)) / 99 + np.diag(np.arange(1.0, 101)), lapack.matrix(100, 100)
    # The large element lies far from the eigenvalues that are close beside it.
    far = a + 1e9 * np.eye(100, k=99)
    for problem, outcome in [
        ((far, -a - 1e-9 * np.eye(100), c), (1, True)),
        ((a, 1e-9 * np.eye(100) - a, c * 1e300), (0, False)),
    ]:
        (info, x, scale), theirs = (solve_sylvester(library, *problem) for library in (lapack, lapack.own()))
        assert (info, scale == 1) == outcome
        assert (info, scale) == theirs[::2]
        assert np.array_equal(x, theirs[1], equal_nan=True)
