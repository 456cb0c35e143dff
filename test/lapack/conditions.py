"""Seeded checks of the condition estimates, beside the library's own from the same factors."""

from lapack import indefinite, residuals
from lapack.library import INTEGER, norm, np, triangle


def estimate(lapack, name, *arguments, anorm=None):
    real, n = np.finfo(lapack.dtype).dtype, next(each for each in arguments if isinstance(each, int))
    results = np.full(2, np.nan, real)
    given = [] if anorm is None else [np.array([anorm], real)]
    works = np.full((2, 4 * n), np.nan, lapack.dtype)
    more_work = [] if lapack.is_complex and name[:2] in ("sy", "he") else [np.zeros(4 * n, INTEGER)]
    for library, result, work in (lapack, results[:1], works[0]), (lapack.own(), results[1:], works[1]):
        assert library(name, *arguments, *given, result, work, *more_work) == 0
    assert np.isclose(*results, rtol=lapack.epsilon**0.5 * 30, atol=0), (name, results)
    ours, own = works[:, n : 2 * n]  # Where LAPACK's latdf finds a vector that is nearly in the null space.
    assert results[0] == 0 or norm(ours - own) <= lapack.epsilon**0.5 * norm(own), name
    return results[0]


def gecon(lapack, n, letter="1"):
    a = lapack.matrix(n, n, 1000)
    oriented = a.T if letter == "I" else a
    found = estimate(lapack, "gecon", letter, n, residuals.factored(lapack.own(), a)[0], anorm=norm(oriented))
    assert 0.99 <= found * norm(oriented) * norm(np.linalg.inv(oriented)) < 10


def conditions(lapack):
    for n in (1, 2, 300):
        for letter in "1OI":
            gecon(lapack, n, letter)
        for uplo in "LU":
            a, stored = residuals.definite(lapack, n, uplo)
            assert lapack.own()("potrf", uplo, n, stored) == 0
            estimate(lapack, "pocon", uplo, n, stored, anorm=norm(a))
            for letter, diag in ("1N", "IN", "OU", "IU"):
                graded = lapack.matrix(n, n) / n**0.5 / 2 + np.diag(np.geomspace(1, 50, n))
                estimate(lapack, "trcon", letter, uplo, diag, n, lapack.padded(graded, triangle(uplo, n, diag == "N")))
            for kind in indefinite.kinds(lapack):
                a = indefinite.mirrored(lapack, kind, n)
                estimate(
                    lapack, kind + "con", uplo, n, *indefinite.factored(lapack.own(), kind, uplo, a)[:2], anorm=norm(a)
                )


def singular_and_special(lapack):
    """An inverse that overflows, and one that does not exist."""
    steep = np.eye(400) - 9 * np.eye(400, k=1)
    assert estimate(lapack, "trcon", "1", "U", "N", 400, lapack.padded(steep)) == 0
    assert estimate(lapack, "gecon", "1", 9, lapack.padded(np.diag(np.arange(9.0))), anorm=8) == 0
    assert estimate(lapack, "gecon", "1", 9, lapack.padded(np.eye(9)), anorm=0) == 0
