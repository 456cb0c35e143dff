"""Comparing our loops with NumPy's own in one process: first on the device, and then with offblas disabled."""

import ctypes
import warnings
from types import SimpleNamespace

from programs.stacks import adjoint, definite, eigh, matrices, np, random, svd

COUNT, BAD = 9, [0, 4, 5]

CALLS = {
    "matmul": lambda a: a @ a,
    "solve": lambda a: np.linalg.solve(a, np.ones_like(a[..., :2])),
    "inv": np.linalg.inv,
    "cholesky": np.linalg.cholesky,
    "det": np.linalg.det,
    "slogdet": np.linalg.slogdet,
    "qr": lambda a: np.linalg.qr(a, "raw"),
    "eigh": np.linalg.eigh,
    "eigvalsh": np.linalg.eigvalsh,
    "svd": np.linalg.svd,
    "svdvals": lambda a: np.linalg.svd(a, compute_uv=False),
    "raw_inv": np.linalg._umath_linalg.inv,  # These two give NaN, with a warning, where the others raise.
    "raw_cholesky": np.linalg._umath_linalg.cholesky_lo,
}


def with_element(a, value):
    a = a.copy()
    a[-1, 0] = a[0, -1] = value
    return a


FAULTS = {
    "singular": lambda a: np.ones_like(a),
    "zero": lambda a: np.zeros_like(a),
    "negative": lambda a: -a,
    "nan": lambda a: with_element(a, np.nan),
    "huge": lambda a: (a + np.triu(a, 1)) * 1e300,  # A Hermitian determinant's phase would be rounding.
    "tiny": lambda a: a * 1e-300,
    "graded": lambda a: a * np.outer(*[1e3 ** -np.arange(len(a))] * 2),
}


def outcome(call, *operands):
    """Its results as a list, or its error, and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            results = call(*operands)
            results = [np.asarray(each) for each in (results if isinstance(results, tuple) else [results])]
        except np.linalg.LinAlgError as error:
            results = str(error)
    return results, [str(warning.message) for warning in caught]


def disable():
    ctypes.CDLL(None).offblas_disable()


def agree(name, ours, theirs, is_stack):
    """Vectors are known only up to their phase, and not at all where values are equal."""
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine.shape, mine.dtype) == (other.shape, other.dtype)
        assert (np.isnan(mine) == np.isnan(other)).all()
    values = {"eigh": [0], "svd": [1]}.get(name, range(len(ours)))
    for mine, other in ((ours[at], theirs[at]) for at in values):
        for one, wanted in zip(mine, other, strict=True) if is_stack else [(mine, other)]:
            size = abs(np.nan_to_num(wanted, posinf=0, neginf=0)).max()
            assert np.allclose(one, wanted, rtol=1e-9, atol=1e-9 * size, equal_nan=True), name


def bad_members_among_good_ones(dtype, n):
    cases = {}
    for fault, spoil in FAULTS.items():
        cases[fault] = definite(COUNT, n, dtype)
        for member in BAD:
            cases[fault][member] = spoil(cases[fault][member])
        cases[fault + " alone"] = cases[fault][0]
    ours = {(name, fault): outcome(call, a) for name, call in CALLS.items() for fault, a in cases.items()}
    for fault in FAULTS:
        del ours["matmul", fault + " alone"]  # NumPy's loop has given that to the BLAS.
    disable()
    for (name, fault), (results, warned) in ours.items():
        wanted, plain_warnings = outcome(CALLS[name], cases[fault])
        assert warned == plain_warnings, (name, fault, warned)
        assert isinstance(results, str) == isinstance(wanted, str), (name, fault)
        if isinstance(wanted, str):
            assert results == wanted
        elif "singular" not in fault or name != "qr":  # Its later reflectors are made of rounding errors.
            with np.errstate(all="ignore"):
                agree(name, results, wanted, cases[fault].ndim == 3)


def broadcasts_and_outputs(dtype):
    a, b = matrices(12, 5, 5, dtype), matrices(12, 5, 3, dtype)
    raw_qr = getattr(np.linalg._umath_linalg, "qr_r_raw", None) or np.linalg._umath_linalg.qr_r_raw_m
    room = np.zeros((24, 7, 9), dtype)
    calls = [
        lambda: a @ b[0],
        lambda: a[0] @ b,
        lambda: a @ b[0, :, 0],
        lambda: b[0, :, 0] @ a,
        lambda: a.reshape(3, 1, 4, 5, 5) @ b.reshape(3, 4, 5, 3)[:2],
        lambda: np.broadcast_to(a[:, :1], a.shape) @ np.broadcast_to(b[..., :1], b.shape),
        lambda: np.linalg.solve(a[:1], b),
        lambda: np.linalg.solve(a, b[:1]),
        lambda: np.linalg.inv(np.broadcast_to(a[0], a.shape)),
        lambda: (np.matmul(a, b, out=room[::-2, 1:6, 7:1:-2]), room.copy()),
        lambda: (np.matmul(a[0, ::-1], b[0, :, ::-1], out=room[0, 1:6, 7:1:-2]), room.copy()),
        lambda: np.matmul(same := a.copy(), same, out=same),
        lambda: np.linalg._umath_linalg.inv(same := a.copy(), out=same),
        lambda: np.linalg._umath_linalg.inv(same := a[0].copy(), out=same),
        lambda: raw_qr(np.lib.stride_tricks.as_strided(a.copy(), (3, 5, 5), (0, *a.strides[1:]))),
        lambda: (a[:0] @ b[:0], a[..., :0] @ b[:, :0], np.linalg.inv(a[:0]), np.linalg.det(a[:, :0, :0])),
        lambda: np.ndarray(a.shape, dtype, np.ones(2000, dtype), strides=(a.strides[0] + 8, *a.strides[1:])) @ b,
    ]

    def outcomes():
        room[...] = 0
        return [outcome(call) for call in calls]

    ours = outcomes()
    disable()
    for (results, warned), (wanted, plain_warnings) in zip(ours, outcomes(), strict=True):
        assert warned == plain_warnings == []
        for mine, other in zip(results, wanted, strict=True):
            assert mine.shape == other.shape
            assert np.allclose(mine, other, rtol=1e-10, atol=1e-10)


def stand_in(dtype):
    """What the generators of test/lapack ask of a library."""
    return SimpleNamespace(
        dtype=np.dtype(dtype).type,
        epsilon=np.finfo(dtype).eps,
        is_complex=np.dtype(dtype).kind == "c",
        random=random,
        matrix=lambda rows, cols: matrices(None, rows, cols, dtype),
    )


def hard_inputs(dtype, n):
    """Only the graded ones may be left to the CPU."""
    from lapack.hard_inputs import GENERAL, HERMITIAN, general

    lapack = stand_in(dtype)
    a = np.array([draw(lapack, n) for kind, draw in HERMITIAN.items() if "graded" not in kind], dtype)
    eigh(np.tril(a, -1) + adjoint(np.tril(a, -1)) + a.real * np.eye(n, dtype=dtype))
    for shape in (n, n), (n + 9, n):
        svd(np.array([general(lapack, kind, *shape) for kind in GENERAL if "graded" not in kind], dtype))


def digits(dtype, n, spreads):
    """As in test/lapack/digits.py, whose matrices these are."""
    from lapack import digits, exact

    lapack = stand_in(dtype)
    hermitian = [
        digits.both_sides(draw(lapack, n), digits.scales(lapack, grading, n, bits / 2))
        for bits in spreads
        for grading in digits.GRADINGS
        for draw in digits.HERMITIAN.values()
    ]
    rising = digits.scales(lapack, "rising", n, 2.5)
    hermitian += [digits.both_sides(digits.definite(lapack, n), rising) for _ in range(150 if n < 25 else 0)]
    general = [a for bits in spreads for a, *_ in digits.general_matrices(lapack, n, bits, digits.GRADINGS)]
    general += [np.eye(n) + 2 * np.eye(n, k=1)] * 2  # Its least value is near 2^-n.
    stacks = [(np.linalg.eigh, hermitian, [(*exact.eigh(a), None) for a in hermitian])]
    for shape in {a.shape for a in general}:
        alike = [a for a in general if a.shape == shape]
        stacks.append((thin_svd, alike, [(s, u, v) for u, s, v in map(exact.svd, alike)]))

    def errors(multiple):
        for solve, stack, truths in stacks:
            found = solve(np.array(stack, dtype) * multiple)
            for (values, *sides), (right, *right_sides) in zip(zip(*found, strict=True), truths, strict=True):
                yield abs(exact.extended(values) / multiple - right), right
                yield from ((digits.distances(*pair), 1) for pair in zip(sides, right_sides, strict=False))

    ours = list(errors(1))
    disable()
    theirs = zip(*(errors(multiple) for multiple in digits.MULTIPLES), strict=True)
    for (error, size), others in zip(ours, theirs, strict=True):
        allowed = np.maximum(np.max([each for each, _ in others], axis=0), lapack.epsilon * abs(size))
        assert (error / allowed).max() <= digits.THRESHOLD, (error / allowed).max()


def thin_svd(a):
    u, values, vh = np.linalg.svd(a, full_matrices=False)
    return values, u, adjoint(vh)
