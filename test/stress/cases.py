"""A checked call of each kind of routine, small enough to repeat for every fault."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lapack import conditions, indefinite, pivoted, reflectors, residuals, schur, spectra
from lapack.library import Lapack, np, wide


def blas(lapack, name, arguments, expected):
    """Every routine here accumulates or works in place, so a part that is done twice shows."""
    a, b, c = (lapack.matrix(*shape) for shape in [(260, 260), (260, 600), (260, 600)])
    a[:] = np.tril(a) / 99 + np.tril(a, -1).T / 99 + np.eye(260)
    right = expected(*map(wide, (a, b, c)))
    lapack(name, *arguments(a, b, c, np.full(1, 0.5)))
    assert np.allclose(c, right, rtol=1e-11, atol=1e-11)


def in_four_threads(lapack):
    """Their calls share the pipeline, so one failure meets several."""
    check, *arguments = CASES["gemm"]
    list(ThreadPoolExecutor(4).map(lambda _: check(Lapack(lapack.precision), *arguments), range(4)))


def axpy(lapack):
    x, y = lapack.random.random((2, 150000))
    right = x + y
    lapack("axpy", len(x), np.ones(1), x, 1, y, 1)
    assert (y == right).all()


def resident_gemv(lapack):
    a, x, y = lapack.matrix(400, 400), np.ones(400), np.zeros(400)
    for turn in range(4):
        a[7, 7] += turn == 3
        right = y + wide(a).sum(axis=1)
        lapack("gemv", "N", 400, 400, x[:1], a, x, 1, x[:1], y, 1)
        assert np.allclose(y, right)


CASES = {
    "gemm": (
        blas,
        "gemm",
        lambda a, b, c, s: ("N", "N", 260, 600, 260, s, a, b, s, c),
        lambda a, b, c: (a @ b + c) / 2,
    ),
    "symm": (blas, "symm", lambda a, b, c, s: ("L", "L", 260, 600, s, a, b, s, c), lambda a, b, c: (a @ b + c) / 2),
    "trmm": (blas, "trmm", lambda a, b, c, s: (*"LLNN", 260, 600, s, a, c), lambda a, b, c: np.tril(a) @ c / 2),
    "trsm": (
        blas,
        "trsm",
        lambda a, b, c, s: (*"LLNN", 260, 600, s, a, c),
        lambda a, b, c: np.linalg.solve(np.tril(a), c) / 2,
    ),
    "threads": (in_four_threads,),
    "axpy": (axpy,),
    "gemv": (resident_gemv,),
    "gesv": (residuals.gesv, 160, 250),
    "wide_getrf": (residuals.getrf, 100, 500),
    "singular_gesv": (residuals.singular_gesv, 200, 150),
    "getrs": (residuals.getrs, 100, 500, "T"),
    "getri": (residuals.getri, 220),
    "posv": (residuals.posv, 290, 130, "U"),
    "indefinite_posv": (residuals.indefinite_posv, 300, "L", 280, -1),
    "potri": (residuals.potri, 220, "U"),
    "trtri": (residuals.trtri, 220, "U", "U"),
    "geqrf": (residuals.geqrf, 500, 100),
    "wide_geqrf": (residuals.geqrf, 60, 800),
    "orgqr": (residuals.orgqr, 400, 150, 70),
    "ormqr": (residuals.ormqr, 400, 150, 70, "R", True),
    "sysv": (indefinite.sysv, 100, 30),
    "gecon": (conditions.gecon, 120),
    "gels": (reflectors.gels, 300, 70, 20),
    "gehrd": (partial(reflectors.gehrd, with_orghr=False), 90),
    "geev": (schur.geev, 45, "scaled"),
    "gees": (schur.gees, 40, "random", True),
    "trsyl": (schur.trsyl, 70, 20),
    "geqp3": (pivoted.geqp3, 500, 36),
    "gelsy": (pivoted.gelsy, 500, 30, 2, "deficient"),
    "pstrf": (pivoted.pstrf, 70),
    "syevd": (spectra.syev, 230),
    "sygvd": (spectra.sygv, 170, 1, "vd", "V", "U"),
    "gesdd": (spectra.svd, 900, 70, "random", "O"),
    "gelss": (spectra.lstsq, 700, 30, 90, None, "gelss"),
    # These are several times a cap of 512 KiB.
    "large_gesv": (residuals.gesv, 400, 3),
    "large_singular_gesv": (residuals.singular_gesv, 400, 370),
    "large_getri": (residuals.getri, 330),
    "large_posv": (residuals.posv, 400, 3, "U"),
    "large_indefinite_posv": (residuals.indefinite_posv, 400, "L", 370, -1),
    "large_potri": (residuals.potri, 330, "L"),
    "large_geqrf": (residuals.geqrf, 400, 330),
    "large_orgqr": (residuals.orgqr, 400, 300, 200),
    "large_gelsd": (spectra.lstsq, 5000, 24),
    "large_gesdd": (spectra.svd, 5000, 24),
    "small_syevr": (spectra.syev, 20, "random", "vr"),
    "small_gelsd": (spectra.lstsq, 30, 10),
}
