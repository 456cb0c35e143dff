"""The preload's eigenvalue, singular value and least-squares drivers."""

import pytest
from lapack.test_factorisations import check

SPECTRA = "from lapack.spectra import *\n"
ROUTINES = {
    "hard_eigenproblems": "syevd",
    "hard_decompositions": "gesdd gelsd",
    "eigen_options": "syev syevd syevr syevx sygv sygvd sygvx",
    "svd_options": "gesdd gesvd gelsd gelss",
}


@pytest.mark.parametrize(
    ("checks", "precision", "bits"),
    [(checks, precision, 32) for precision in "sdcz" for checks in ROUTINES]
    + [("eigen_options", "d", 64), ("svd_options", "c", 64)],
)
def test_lapacks_bounds_hold_on_the_device(checks, precision, bits):
    outcome = check(SPECTRA + f"{checks}(lapack)", precision, bits)
    names = ROUTINES[checks].replace("sy", "he") if precision in "cz" else ROUTINES[checks]
    assert outcome.report["routines"].keys() == {precision + name for name in names.split()}
    # The graded kinds are the library's. So in single precision is a bidiagonal matrix with two tiny values.
    declined = {"hard_eigenproblems": 4, "hard_decompositions": 4 + (precision in "sc")}.get(checks, 0)
    assert outcome.on_device() == outcome.report["routines"].keys()
    reasons = [outcome.reasons(name) for name in outcome.on_device() if outcome.reasons(name)]
    assert reasons == ([{"special_input": declined}] if declined else [])
    assert outcome.stderr == ""


def test_the_checks_pass_on_the_reference_too():
    """So the workspaces that they give are what LAPACK accepts, and they expect nothing that only we do."""
    check(SPECTRA + "eigen_options(lapack.own()), svd_options(lapack.own())", "z")
    check(SPECTRA + "eigen_options(lapack.own()), svd_options(lapack.own())", "d")


def test_past_a_group_of_reflectors():
    outcome = check(SPECTRA + "syev(lapack, 700); svd(lapack, 560, 900); sygv(lapack, 530, 3)")
    assert [outcome.calls(name) for name in ("dsyevd", "dgesdd", "dsygvd")] == [(1, 0)] * 3


def test_vectors_are_formed_in_slabs():
    eigen = check(SPECTRA + "syev(lapack, 1100); syev(lapack, 1100, driver='vr', numbers=(20, 1070))")
    singular = check(SPECTRA + "svd(lapack, 1040, 1040)")
    assert [eigen.calls("dsyevd"), eigen.calls("dsyevr"), singular.calls("dgesdd")] == [(1, 0)] * 3


@pytest.mark.parametrize(("sharing", "is_advised"), [("MAP_PRIVATE", True), ("MAP_SHARED", False)])
def test_a_large_output_that_was_never_touched_gets_huge_pages_if_it_is_private(sharing, is_advised):
    code = f"""
import mmap
m, n, page = 1 << 20, 5, mmap.PAGESIZE
memory = np.frombuffer(mmap.mmap(-1, 8 * m * n + 2 * page, mmap.{sharing}), "B")
for fence in (0, len(memory) - page): OURS.mprotect(ctypes.c_void_p(memory.ctypes.data + fence), page, 0)
a, u, s, vt = lapack.matrix(m, n), memory[page:-page].view("d"), np.zeros(n), lapack.matrix(n, n)
before = a.copy()
assert lapack("gesdd", "S", m, n, a, s, u, m, vt, *lapack.work(m), np.zeros(8 * n, INTEGER)) == 0
assert np.allclose(np.einsum("ki,k,kj", u.reshape(n, m), s, vt), before)
entry = open("/proc/self/smaps").read().split(f"\\n{{u.ctypes.data:x}}-")[1]
assert ("hg" in entry.split("VmFlags:")[1].splitlines()[0].split()) == {is_advised}
"""
    assert check(code).calls("dgesdd") == (1, 0)


def test_a_diagonal_matrix_gives_its_own_elements_and_every_run_the_same_vectors():
    code = """
diagonal = Lapack("d").random.integers(-9, 9, 50)
for job in "NV": assert (syev(Lapack("d"), 50, "diagonal", job=job)[0] == np.sort(diagonal)).all()
for job in "NS": assert (svd(Lapack("d"), 50, 50, "diagonal", job)[::-1] == np.sort(abs(diagonal))).all()
assert (syev(Lapack("d"), 150, "clusters")[1] == syev(Lapack("d"), 150, "clusters")[1]).all()
"""
    outcome = check(SPECTRA + code)
    assert (outcome.calls("dsyevd"), outcome.calls("dgesdd")) == ((4, 0), (2, 0))


@pytest.mark.parametrize("special", ["np.nan", "np.inf"])
def test_what_is_not_finite_and_a_b_that_is_not_definite_get_the_librarys_own_answers(special):
    code = f"""
def eigen(lapack, spoilt, value={special}):
    a, b = hermitian(lapack, "random", 20, "L")[1], definite(lapack, 20, "L")[1]
    (a, b)[spoilt][9, 9] = value
    info, w, z = solve_eigenproblem(lapack, "v", "V", "L", a, form=spoilt or None, b=b)
    return [info], w, z, b
def squares(lapack):
    a, b = lapack.matrix(20, 20), lapack.matrix(20, 2)
    b[3, 1] = {special}
    return *fit(lapack, "gelss", a, b, -1)[1:], a, b
def singular(lapack):
    a, s, unused = lapack.matrix(20, 20), np.zeros(20), lapack.matrix(1, 1)
    a[4, 5] = {special}
    return [lapack("gesdd", "N", 20, 20, a, s, unused, unused, *lapack.work(200), np.zeros(160, INTEGER))], s
for call, *arguments in [(eigen, 0), (eigen, 1), (eigen, 1, -1), (squares,), (singular,)]:
    ours, own = call(Lapack("d"), *arguments), call(Lapack("d", OWN), *arguments)
    assert all(np.array_equal(x, y, equal_nan=True) for x, y in zip(ours, own)), (call, arguments)
"""
    outcome = check(SPECTRA + code)
    reasons = [outcome.reasons(name) for name in ("dsyev", "dsygv", "dgelss", "dgesdd")]
    assert (reasons, outcome.stderr) == ([{"special_input": count} for count in (1, 2, 1, 1)], "")


def test_workspaces_begin_with_their_optimal_sizes_and_a_queried_size_is_enough():
    code = """
def gesdd(lapack, work, size):
    a, u, vt = lapack.matrix(90, 90), lapack.matrix(90, 90), lapack.matrix(90, 90)
    assert lapack("gesdd", "S", 90, 90, a, np.zeros(90), u, vt, work, size, np.zeros(720, INTEGER)) == 0
    return int(work[0])
size = gesdd(lapack, np.zeros(1), -1)
assert size < svd_work(lapack, "gesdd", "S", 90, 90) and gesdd(lapack, *lapack.work(size)) == size
sizes = []
for size, integers in [(-1, -1), (17000, 500)]:
    work, iwork = np.zeros(17000), np.zeros(500, INTEGER)
    assert lapack("syevd", "V", "U", 90, lapack.matrix(90, 90), np.zeros(90), work, size, iwork, integers) == 0
    sizes.append((work[0], iwork[0]))
assert sizes[0] == sizes[1] == (16741, 453)
"""
    outcome = check(SPECTRA + code)
    assert (outcome.calls("dgesdd"), outcome.calls("dsyevd")) == ((1, 0), (1, 0))


@pytest.mark.parametrize("mode", ["device", "cpu"])
@pytest.mark.parametrize(("bits", "name", "integer"), [(32, "{}_64_", "int64"), (64, "scipy_{}_", "int32")])
def test_integers_of_the_other_width_are_converted(bits, name, integer, mode):
    code = f"""
import sys
class Respelt:
    def __getattr__(self, plain): return getattr(OURS, "{name}".format(plain[:-1]))
sys.modules['lapack.library'].INTEGER = sys.modules['lapack.spectra'].INTEGER = np.{integer}
respelt = Lapack("d", Respelt())
syev(respelt, 40), syev(respelt, 40, driver="vr"), syev(respelt, 40, driver="vx", numbers=(3, 9), by_value=True)
svd(respelt, 40, 30), lstsq(respelt, 60, 30, rank=20)
"""
    outcome = check(SPECTRA + code, bits=bits, OFFBLAS_MODE=mode)
    assert outcome.calls("dsyevr") == outcome.calls("dgelsd") == ((1, 0) if mode == "device" else (0, 1))


def test_the_matrix_crosses_the_link_once_each_way():
    report = check(SPECTRA + "syev(lapack, 1024)").report
    assert 0.5 < report["bytes_to_device"] / (8 << 20) < 0.7
    assert 1 < report["bytes_from_device"] / (8 << 20) < 1.01


def test_a_problem_that_does_not_fit_goes_to_the_programs_lapack():
    assert check(SPECTRA + "syev(lapack, 200)", OFFBLAS_MEMORY="1M").reasons("dsyevd") == {"memory_cap": 1}
