"""A session that imports NumPy and SciPy first, and turns offblas on and off later. It checks itself."""

import os
import threading

import numpy as np
import scipy.linalg

random = np.random.default_rng(0)
a, b = random.standard_normal((2, 200, 200))
symmetric = a + a.T


def results():
    return a @ b, np.linalg.solve(a, b), *np.linalg.eigh(symmetric), scipy.linalg.solve(a, b), scipy.linalg.svdvals(a)


def is_right(product, solution, values, vectors, scipys_solution, singular_values):
    pairs = [(product, plain[0]), (solution, plain[1]), (scipys_solution, plain[4]), (singular_values, plain[5])]
    pairs.append((np.einsum("ik,kj", symmetric, vectors), vectors * values))
    return all(abs(x - y).max() < 1e-9 for x, y in pairs)


def is_plain():
    return all((x == y).all() for x, y in zip(results(), plain, strict=True))


def device_calls():
    return {name: counts["device_calls"] for name, counts in offblas.report()["routines"].items()}


def has_a_worker():
    return "memfd:offblas-worker" in open("/proc/self/maps").read()


plain, environment = results(), dict(os.environ)
import offblas  # noqa: E402

assert is_plain()
for turn in (1, 2):
    offblas.enable(mode="device", min_flops=1e5)
    assert has_a_worker()
    assert is_right(*results())
    calls = device_calls()
    assert [calls[name] for name in ("dgemm", "numpy.solve", "numpy.eigh", "dgesdd")] == [turn] * 4, calls
    assert calls.get("dgesv", 0) + calls.get("dgetrf", 0) == turn, calls
    offblas.disable()
    assert is_plain()
    assert (device_calls(), has_a_worker(), dict(os.environ)) == (calls, False, environment)

is_over, errors = threading.Event(), []


def multiply():
    while not is_over.is_set():
        errors.append(abs(a @ b - plain[0]).max())


threads = [threading.Thread(target=multiply) for _ in range(3)]
for thread in threads:
    thread.start()
for _ in range(4):
    offblas.enable(mode="device")
    before = device_calls()["dgemm"]
    while device_calls()["dgemm"] < before + 3:
        is_over.wait(0.001)
    offblas.disable()
is_over.set()
for thread in threads:
    thread.join()
assert max(errors) < 1e-11
assert not any("device_failed" in counts["cpu_reasons"] for counts in offblas.report()["routines"].values())
assert is_plain()
print("done")
