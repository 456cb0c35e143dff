"""Eigenvalues and singular values in extended precision, by Jacobi's method, which keeps the digits of small ones."""

from lapack.library import np

EPSILON = np.finfo(np.longdouble).eps


def extended(values):
    return np.array(values, np.result_type(values, np.longdouble))


def rounds(n):
    """Every pair of indices, in rounds of pairs that do not meet."""
    players = list(range(n + n % 2))
    for _ in players[1:]:
        pairs = [(p, q) for p, q in zip(players[: len(players) // 2], players[::-1], strict=False) if max(p, q) < n]
        yield np.array(pairs).T
        players.insert(1, players.pop())


def rotate(matrices, p, q, first, second, between):
    """Turns columns p and q so that [[first, between], [., second]] becomes diagonal. Returns the turn, if any."""
    size = abs(between)
    matters = size > 4 * EPSILON * np.sqrt(abs(first * second))
    size = np.where(matters, size, 1)
    ratio = (second - first) / (2 * size)
    tangent = matters * np.copysign(1, ratio) / (abs(ratio) + np.hypot(ratio, 1))
    cosine = 1 / np.hypot(tangent, 1)
    sine = cosine * tangent * between / size
    for a in matrices:
        a[:, p], a[:, q] = cosine * a[:, p] - sine.conj() * a[:, q], sine * a[:, p] + cosine * a[:, q]
    return matters.any(), cosine[:, None], sine[:, None]


def eigh(a):
    a = extended(a)
    vectors, has_turned = np.eye(len(a), dtype=a.dtype), True
    while has_turned:
        has_turned = False
        for p, q in rounds(len(a)):
            turns, cosine, sine = rotate((a, vectors), p, q, a[p, p].real, a[q, q].real, a[p, q])
            a[p], a[q] = cosine * a[p] - sine * a[q], sine.conj() * a[p] + cosine * a[q]
            a[p, q] = a[q, p] = 0
            has_turned |= turns
    order = np.argsort(a.diagonal().real)
    return a.diagonal().real[order], vectors[:, order]


def svd(a):
    """U, the values and V."""
    if len(a) < a.shape[1]:
        return svd(a.conj().T)[::-1]
    a = extended(a)
    v, has_turned = np.eye(a.shape[1], dtype=a.dtype), True
    while has_turned:
        has_turned = False
        for p, q in rounds(len(v)):
            products = [(a[:, i].conj() * a[:, j]).sum(axis=0) for i, j in [(p, p), (q, q), (p, q)]]
            has_turned |= rotate((a, v), p, q, products[0].real, products[1].real, products[2])[0]
    values = np.sqrt((abs(a) ** 2).sum(axis=0))
    order = np.argsort(-values)
    return (a / values)[:, order], values[order], v[:, order]


def generalised_eigh(a, b):
    """The values are those of A x = w B x, and the vectors those of the standard problem."""
    d = np.sqrt(extended(b).diagonal().real)
    values, vectors = eigh(b / d / d[:, None])
    inverse_root = vectors / np.sqrt(values) @ vectors.conj().T
    return eigh(inverse_root @ (a / d / d[:, None]) @ inverse_root)
