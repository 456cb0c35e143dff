"""The digits of each eigenvalue of a badly scaled matrix, beside those that the program's own LAPACK keeps."""

import scipy.linalg
from lapack.digits import GRADINGS, expect_as_accurate, scales, shortened
from lapack.exact import extended
from lapack.library import Lapack, wide
from lapack.schur import Spectrum, eigenvalues


def by_geev(library, a):
    return eigenvalues(library, a)[0].values()


def by_hseqr(library, h):
    n, spectrum = len(h), Spectrum(library, len(h))
    assert (
        library("hseqr", *"EN", n, 1, n, library.padded(h), *spectrum.lists, library.padded(h), *library.work(n)) == 0
    )
    return spectrum.values()


def compare(lapack, solve, a, *case):
    """The right values are Rayleigh quotients in extended precision, whose errors are of the second order."""
    a = shortened(wide(a))
    spectrum, *packed = eigenvalues(Lapack("z" if lapack.is_complex else "d").own(), a, "VV")
    left, right = (extended(spectrum.vectors(each)) for each in packed)
    exact = (left.conj() * (extended(a) @ right)).sum(axis=0) / (left.conj() * right).sum(axis=0)

    def errors_of(library, multiple):
        return [abs(extended(solve(library, a * multiple)) / multiple - exact[:, None]).min(axis=1)]

    expect_as_accurate(lapack, errors_of, [exact], solve.__name__, *case)


def digits(lapack, n=130):
    """Balancing evens out the first kind. The next two are as graded as geev takes them. hseqr takes one of its two."""
    in_double = lapack.precision in "dz"
    for grading in GRADINGS:
        a = wide(lapack.matrix(n, n))
        far, near = (
            scales(lapack, grading, n, 100 if in_double else 30),
            scales(lapack, grading, n, 10 if in_double else 5),
        )
        compare(lapack, by_geev, a * far / far[:, None], grading, "similar")
        compare(lapack, by_geev, a * near * near[:, None], grading, "both sides")
        compare(lapack, by_geev, a * near**2, grading, "one side")
        steep = scales(lapack, grading, n, 20 if in_double else 10)
        compare(lapack, by_hseqr, scipy.linalg.hessenberg(a * steep * steep[:, None]), grading)
        mild = steep**0.1
        compare(lapack, by_hseqr, scipy.linalg.hessenberg(a * mild * mild[:, None]), grading, "mild")
