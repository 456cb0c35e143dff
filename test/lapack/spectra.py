"""Seeded checks of the eigenvalue, singular value and least-squares drivers against LAPACK's own bounds.

Every workspace has the documented minimum size. Values are compared with NumPy's, in double precision.
"""

from lapack import hard_inputs
from lapack.library import INTEGER, OWN, THRESHOLD, adjoint, norm, np, triangle, wide
from lapack.residuals import definite, lower_factor

UNTOUCHED = -77


def reals(lapack, values):
    return np.array(values, np.finfo(lapack.dtype).dtype)


def only_if_complex(lapack, *arguments):
    return arguments if lapack.is_complex else ()


def blank(lapack, rows, cols):
    return lapack.padded(np.full((rows, cols), UNTOUCHED))


def near_one(a):
    """A power of two that keeps the checks themselves within the range."""
    return 2.0 ** -np.clip(np.frexp(abs(a).max())[1], -1000, 1000)


def expect_orthonormal(lapack, columns):
    lapack.expect_small(adjoint(columns) @ wide(columns) - np.eye(columns.shape[1]), len(columns))


def expect_close(lapack, values, right, scale):
    assert abs(values - right).max() <= THRESHOLD * lapack.epsilon * scale, abs(values - right).max() / scale


def eigen_workspaces(lapack, driver, n):
    integers = lambda size: np.zeros(size, INTEGER)  # noqa: E731
    if driver == "vd":
        sizes = (n * n + 2 * n if lapack.is_complex else 2 * n * n + 6 * n + 1, 2 * n * n + 5 * n + 1, 5 * n + 3)
    else:
        sizes = (2 * n if lapack.is_complex else {"v": 3, "vx": 8, "vr": 26}[driver] * n, 24 * n, 10 * n)
    work, rwork = lapack.work(sizes[0] - (driver == "v")), reals(lapack, np.zeros(sizes[1]))
    if driver in ("vd", "vr"):
        return *work, *only_if_complex(lapack, rwork, sizes[1]), integers(sizes[2]), sizes[2]
    return *work, *only_if_complex(lapack, rwork), *([integers(5 * n)] if driver == "vx" else [])


def solve_eigenproblem(lapack, driver, job, uplo, stored, choice=("A", 0, 0), form=None, b=None):
    """Returns info, the values and the vectors, having checked that nothing else is written."""
    n, kind, bounds = len(stored), choice[0], choice[1:]
    w, z = reals(lapack, np.full(n, UNTOUCHED)), stored
    count, extra = np.full(1, n, INTEGER), np.full(2 * n, UNTOUCHED, INTEGER)
    name = ("he" if lapack.is_complex else "sy") + ("g" if form else "e") + driver
    first, matrices = [form, job] if form else [job], [stored, b] if form else [stored]
    workspaces = eigen_workspaces(lapack, driver, n)
    if driver in ("v", "vd"):
        return lapack(name, *first, uplo, n, *matrices, w, *workspaces), w, z
    z, numbers = blank(lapack, n, n), bounds if kind == "I" else (0, 0)
    ends = [reals(lapack, [bound]) for bound in (*bounds, 0)]
    rest = (extra, *workspaces) if driver == "vr" else (*workspaces, extra)
    info = lapack(name, *first, kind, uplo, n, *matrices, *ends[:2], *numbers, ends[2], count, w, z, *rest)
    m = int(count[0])
    assert (z[:, m if job == "V" else 0 :] == UNTOUCHED).all()
    if driver == "vx" and job == "V":
        assert n == 1 or not extra[:m].any()
    elif job == "V" and kind == "A" and lapack.library is not OWN:
        assert 1 <= extra.min() <= extra.max() <= n
    return info, w[:m], z[:, :m]


def hermitian(lapack, kind, n, uplo):
    a = hard_inputs.HERMITIAN[kind](lapack, n).astype(lapack.dtype)
    a = np.tril(a, -1) + np.tril(a, -1).conj().T + np.diag(a.diagonal().real)
    stored = lapack.padded(a, triangle(uplo, n))
    if lapack.is_complex:
        stored.imag[np.diag_indices(n)] = np.nan
    return wide(a), stored


def syev(lapack, n, kind="random", driver="vd", job="V", uplo="L", numbers=None, by_value=False):
    a, stored = hermitian(lapack, kind, n, uplo)
    scale = near_one(a)
    right = np.linalg.eigvalsh(a * scale)
    first, end = numbers or (0, n)
    choice = ("I", first + 1, end) if numbers else ("A", 0, 0)
    if by_value:
        choice = ("V", *(right[at - 1 : at + 1].mean() / scale for at in numbers))
        choice = choice if first < end else ("V", 1e6, 2e6)
    info, w, z = solve_eigenproblem(lapack, driver, job, uplo, stored, choice)
    assert (info, len(w)) == (0, end - first)
    assert (w[1:] >= w[:-1]).all()
    if z is not stored or job == "N":
        assert np.isnan(stored[~triangle(uplo, n)]).all()
    if first < end:
        expect_close(lapack, wide(w) * scale, right[first:end], abs(right).max() * np.sqrt(n))
    if first < end and job == "V":
        expect_orthonormal(lapack, z)
        lapack.expect_small(a * scale @ wide(z) - wide(z) * (wide(w) * scale), n * (norm(a * scale) or 1))
    return w, z


def sygv(lapack, n, form=1, driver="vd", job="V", uplo="L", numbers=None):
    (a, stored), (b, stored_b) = hermitian(lapack, "random", n, uplo), definite(lapack, n, uplo, 3)
    first, end = numbers or (0, n)
    choice = ("I", first + 1, end) if numbers else ("A", 0, 0)
    info, w, z = solve_eigenproblem(lapack, driver, job, uplo, stored, choice, form, stored_b)
    assert (info, len(w)) == (0, end - first)
    factor, b, z = lower_factor(stored_b, uplo), wide(b), wide(z)
    lapack.expect_small(factor @ adjoint(factor) - b, n, b)
    standard = np.linalg.solve(b, a) if form == 1 else a @ b
    right = np.sort(np.linalg.eigvals(standard).real)
    expect_close(lapack, w, right[first:end], abs(right).max() * n)
    if job == "V":
        lapack.expect_small((b @ a if form == 3 else standard) @ z - z * w, n, standard, z)
        lapack.expect_small(adjoint(z) @ (np.linalg.solve(b, z) if form == 3 else b @ z) - np.eye(len(w)), 9 * n)


def svd_work(lapack, driver, jobs, k, longer):
    if driver == "gesvd":
        return 2 * k + longer if lapack.is_complex else max(3 * k + longer, 5 * k)
    if lapack.is_complex:
        return {"N": 2 * k + longer, "O": 2 * k * k + 2 * k + longer, "S": k * k + 3 * k}.get(
            jobs, k * k + 2 * k + longer
        )
    sizes = {"N": 3 * k + max(longer, 7 * k), "O": 3 * k + max(longer, 5 * k * k + 4 * k), "S": 4 * k * k + 7 * k}
    return sizes.get(jobs, 4 * k * k + 6 * k + longer)


def decompose(lapack, stored, jobs):
    """One job letter is for gesdd, and two are for gesvd."""
    (m, n), k, driver = stored.shape, min(stored.shape), "gesdd" if len(jobs) == 1 else "gesvd"
    s, u, vt = reals(lapack, np.zeros(k)), blank(lapack, m, m), blank(lapack, n, n)
    rwork = only_if_complex(lapack, reals(lapack, np.zeros(5 * k * k + 7 * k + 2 * k * max(m, n))))
    iwork = [np.zeros(8 * k, INTEGER)] if driver == "gesdd" else []
    work = lapack.work(svd_work(lapack, driver, jobs, k, max(m, n)))
    assert lapack(driver, *jobs, m, n, stored, s, u, vt, *work, *rwork, *iwork) == 0
    return s, u, vt


def svd(lapack, m, n, kind="random", jobs="S"):
    stored = lapack.padded(hard_inputs.general(lapack, kind, m, n))
    k, scale = min(m, n), near_one(stored)
    a = wide(stored) * scale
    s, u, vt = decompose(lapack, stored, jobs)
    right = np.linalg.svd(a, compute_uv=False)
    assert (s[:-1] >= s[1:]).all()
    assert not np.signbit(s).any()
    expect_close(lapack, wide(s) * scale, right, right[0] * np.sqrt(k))
    sides = []
    jobs = jobs if len(jobs) == 2 else 2 * jobs if jobs != "O" else "OS" if m >= n else "SO"
    for job, own, in_a, matrix in [(jobs[0], u, stored, a), (jobs[1], vt.conj().T, stored.conj().T, adjoint(a))]:
        written = {"A": len(own), "S": k}.get(job, 0)
        assert (own[:, written:] == UNTOUCHED).all()
        if job != "N":
            vectors = in_a[:, :k] if job == "O" else own[:, :written]
            expect_orthonormal(lapack, vectors)
            sides.append(wide(vectors[:, :k]))
            lengths = np.linalg.norm(adjoint(sides[-1]) @ matrix, axis=1)
            expect_close(lapack, lengths, right, right[0] * max(m, n))
    if len(sides) == 2:
        lapack.expect_small(sides[0] * (wide(s) * scale) @ adjoint(sides[1]) - a, max(m, n) * (norm(a) or 1))
    return s


def fit(lapack, driver, stored, x, rcond):
    (m, n), nrhs, k = stored.shape, x.shape[1], min(stored.shape)
    s, rank = reals(lapack, np.zeros(k)), np.zeros(1, INTEGER)
    levels = max(0, int(np.log2(k / 26)) + 1)
    if driver == "gelss":
        size = 2 * k + max(m, n, nrhs) if lapack.is_complex else 3 * k + max(2 * k, m, n, nrhs)
    else:
        reduced = n if m >= int(1.6 * n) else max(m, n)  # The complex form needs this too, undocumented.
        size = 2 * k + max(k * nrhs, reduced) if lapack.is_complex else k * (62 + 8 * levels + nrhs) + 676
    rwork = only_if_complex(lapack, reals(lapack, np.zeros(100 * (k + 9) * (nrhs + 9))))
    iwork = [np.zeros(k * (3 * levels + 11), INTEGER)] if driver == "gelsd" else []
    return (
        lapack(driver, m, n, nrhs, stored, x, s, reals(lapack, [rcond]), rank, *lapack.work(size), *rwork, *iwork),
        s,
        rank,
    )


def lstsq(lapack, m, n, nrhs=3, rank=None, driver="gelsd", scales=(1, 1)):
    k = min(m, n)
    values = np.where(np.arange(k) < (k if rank is None else rank), np.geomspace(1, 0.1, k), 0)
    a = hard_inputs.orthonormal(lapack, m, k) * values @ adjoint(hard_inputs.orthonormal(lapack, n, k))
    b = wide(lapack.matrix(m, nrhs))
    stored, x = lapack.padded(a * scales[0]), lapack.padded(np.full((max(m, n), nrhs), np.nan))
    x[:m] = b * scales[1]
    info, s, found = fit(lapack, driver, stored, x, -1 if rank is None else 1e-3)
    assert (info, found) == (0, np.count_nonzero(values))
    expect_close(lapack, wide(s) / scales[0], values, np.sqrt(k))
    right = np.linalg.pinv(a, 1e-3) @ b
    lapack.expect_small(wide(x[:n]) * (scales[0] / scales[1]) - right, 10 * max(m, n), b)
    if m > n == found:
        lengths = np.linalg.norm(wide(x[n:]) / scales[1], axis=0)
        expect_close(lapack, lengths, np.linalg.norm(a @ right - b, axis=0), 10 * m)
    # The reference documents these vectors, and leaves them out for some wide matrices.
    if driver == "gelss" and found and (m >= n or lapack.library is not OWN):
        expect_orthonormal(lapack, adjoint(stored[:k]))
        expect_close(lapack, np.linalg.norm(a @ adjoint(stored[:k]), axis=0), values, max(m, n))


def hard_eigenproblems(lapack, n=270):
    for kind in hard_inputs.HERMITIAN:
        syev(lapack, n, kind), syev(lapack, n // 4, kind, job="N", uplo="U")


def hard_decompositions(lapack, n=135):
    for kind in hard_inputs.GENERAL:
        svd(lapack, n + 9, n, kind), svd(lapack, n // 4, n // 2, kind, "N")
    edge = float(np.finfo(lapack.dtype).tiny) / lapack.epsilon
    for scales in [(edge, edge), (1 / edge, 1 / edge), (1, edge), (edge, 1)]:
        lstsq(lapack, 50, 20, scales=scales)


def eigen_options(lapack):
    for n, uplo in [(1, "L"), (2, "U"), (3, "L"), (17, "U"), (33, "L"), (65, "U")]:
        for driver in ("v", "vd", "vx", "vr"):
            syev(lapack, n, driver=driver, uplo=uplo), syev(lapack, n, driver=driver, job="N", uplo=uplo)
    for driver, job in [("vx", "V"), ("vr", "V"), ("vr", "N")]:
        for numbers in [(0, 1), (7, 30), (39, 40)]:
            syev(lapack, 40, driver=driver, job=job, numbers=numbers)
        for numbers in [(7, 8), (3, 33), (5, 5)]:
            syev(lapack, 40, driver=driver, job=job, uplo="U", numbers=numbers, by_value=True)
    for form in (1, 2, 3):
        sygv(lapack, 70, form, "vd", uplo="U"), sygv(lapack, 37, form, "v"), sygv(lapack, 1, form, "v")
        sygv(lapack, 37, form, "vx", numbers=(2, 9)), sygv(lapack, 20, form, "vx", "N", "U")


def svd_options(lapack):
    for m, n in [(1, 1), (5, 1), (1, 5), (2, 2), (33, 33), (40, 34), (34, 40), (90, 18), (18, 90)]:
        for jobs in ("A", "S", "O", "N", "AS", "NA", "SN", "ON", "NO", "OA", "SO"):
            svd(lapack, m, n, jobs=jobs)
        for driver in ("gelsd", "gelss"):
            lstsq(lapack, m, n, 1, driver=driver), lstsq(lapack, m, n, 4, min(m, n) // 2, driver)
    lstsq(lapack, 400, 140, 70, 100)
