"""Every LAPACK routine's parameters, from its documentation, and a sound call made from them."""

import ctypes
import functools
import itertools
import os

from lapack.library import TYPES, np

RANGE = "vl vu il iu abstol found w z ld"
# Only the complex forms have a parameter after +, and only the real ones after -.
SIGNATURES = {
    "getrf": "m n a ld ipiv info",
    "getrs": "trans n nrhs a ld ipiv b ld info",
    "gesv": "n nrhs a ld ipiv b ld info",
    "getri": "n a ld ipiv work lwork info",
    "gecon": "norm n a ld anorm w work iwork info",
    "potrf potri": "uplo n a ld info",
    "potrs posv": "uplo n nrhs a ld b ld info",
    "pocon": "uplo n a ld anorm w work iwork info",
    "sytrf +hetrf": "uplo n a ld ipiv work lwork info",
    "sytrs +hetrs": "uplo n nrhs a ld ipiv b ld info",
    "sysv +hesv": "uplo n nrhs a ld ipiv b ld work lwork info",
    "sytri +hetri": "uplo n a ld ipiv work info",
    "sycon +hecon": "uplo n a ld ipiv anorm w work -iwork info",
    "trtrs": "uplo trans diag n nrhs a ld b ld info",
    "trtri": "uplo diag n a ld info",
    "trcon": "norm uplo diag n a ld w work iwork info",
    "geqrf": "m n a ld tau work lwork info",
    "-orgqr +ungqr": "m n k a ld tau work lwork info",
    "-ormqr +unmqr": "side trans m n k a ld tau b ld work lwork info",
    "geqrt": "m n one a ld z ld work info",
    "gels": "trans m n nrhs a ld b ld work lwork info",
    "gehrd -orghr +unghr": "n one n a ld tau work lwork info",
    "geqp3": "m n a ld free tau work lwork +rwork info",
    "gelsy": "m n nrhs a ld b ld free rcond found work lwork +rwork info",
    "pstrf": "uplo n a ld list found rcond work info",
    "hseqr": "form basis n one n a ld w -w b ld work lwork info",
    "geev": "job right n a ld w -w z ld z ld work lwork +rwork info",
    "geevx": "balance job job sense n a ld w -w z ld z ld found found w w w w work lwork iwork info",
    "gees": "job sort select n a ld found w -w z ld work lwork +rwork list info",
    "geesx": "job sort select plain n a ld found w -w z ld w w work lwork iwork -lwork list info",
    "trsyl": "trans trans one m n a ld a ld b ld w info",
    "ggev": "job right n a ld b ld w -w w z ld z ld work lwork +rwork info",
    "gges": "job job sort select n a ld b ld found w -w w z ld z ld work lwork +rwork list info",
    "-syev +heev": "job uplo n a ld w work lwork +rwork info",
    "-syevd +heevd": "job uplo n a ld w work lwork +rwork +lwork iwork lwork info",
    "-syevr +heevr": f"job range uplo n a ld {RANGE} list work lwork +rwork +lwork iwork lwork info",
    "-syevx +heevx": f"job range uplo n a ld {RANGE} work lwork +rwork iwork list info",
    "-sygv +hegv": "one job uplo n a ld b ld w work lwork +rwork info",
    "-sygvd +hegvd": "one job uplo n a ld b ld w work lwork +rwork +lwork iwork lwork info",
    "-sygvx +hegvx": f"one job range uplo n a ld b ld {RANGE} work lwork +rwork iwork list info",
    "gesvd": "jobu jobvt m n a ld w z ld b ld work lwork +rwork info",
    "gesdd": "jobu m n a ld w z ld b ld work lwork +rwork iwork info",
    "gelss": "m n nrhs a ld b ld w rcond found work lwork +rwork info",
    "gelsd": "m n nrhs a ld b ld w rcond found work lwork +rwork iwork info",
}
OF_R = {
    "dqrdc2": "a ld m n tol found tau ipiv work",
    "dqrls": "a m n b nrhs tol z w rwork found ipiv tau work",
}
OPTIONS = {"uplo": "LU", "trans": "N", "diag": "NU", "side": "LR", "norm": "1", "job": "NV", "range": "AVI"}
OPTIONS |= {"jobu": "NSO", "jobvt": "NA", "form": "S", "basis": "NV", "right": "V", "balance": "B"}
OPTIONS |= {"sense": "NV", "sort": "N", "plain": "N"}
REALS = {"vl": 0, "vu": 1e9, "abstol": 0, "anorm": 1, "rcond": 1e-5, "tol": 0.99}  # With that, R moves some columns.

GUARD = ctypes.CDLL(os.environ["BUILD_DIRECTORY"] + "/test/lapack/libguarded_call.so")
GUARD.survives.restype = ctypes.c_bool


def routines(precision):
    """Each name, with its parameters."""

    def own(words):
        return [word.lstrip("+-") for word in words.split() if word[0] != ("-" if precision in "cz" else "+")]

    return {precision + name: own(words) for names, words in SIGNATURES.items() for name in own(names)}


def choices(parameters):
    options = [name for name in parameters if name in OPTIONS]
    return [dict(zip(options, each, strict=True)) for each in itertools.product(*(OPTIONS[name] for name in options))]


@functools.cache
def definite(side):
    return np.eye(side) + 1 / (1 + np.add.outer(np.arange(side), np.arange(side))) / 4


def arguments(precision, parameters, options, m, n, nrhs, integer=np.int32, lwork=None):
    """The matrices are positive definite."""
    dtype, side = TYPES[precision], max(m, n, nrhs, 1)
    room = 8 * side * side + 100 * side + 2000
    integers = {"m": m, "n": n, "k": n, "nrhs": nrhs, "ld": side, "one": 1, "il": 1, "iu": n, "lwork": lwork or room}

    def argument(name):
        if name in options:
            return np.array([options[name]], "S")
        if name in integers:
            return np.array([integers[name]], integer)
        if name in REALS:
            return np.array([REALS[name]], np.finfo(dtype).dtype)
        if name in ("a", "b"):
            return definite(side).astype(dtype)
        return np.arange(1, side + 1, dtype=integer) if name == "ipiv" else np.full(room, name == "tau", dtype)

    return [argument(name) for name in parameters]


def survives(routine, values, unmapped=()):
    """The addresses that lead nowhere are those of guarded_call.hpp."""
    words = [256 + at << 36 if at in unmapped else value.ctypes.data for at, value in enumerate(values)]
    return GUARD.survives(routine, (ctypes.c_size_t * 32)(*words, *[1] * (32 - len(words))))
