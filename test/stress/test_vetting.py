"""A device whose driver miscompiles a kernel is found out before any result of that kernel is used."""

import sys

import pytest
from stress.slow_blas import PRODUCT
from stress.test_device_faults import script
from stress.test_files import DRIVERS_CACHE
from stress.test_start import settings  # noqa: F401
from support import ON_DEVICE, SOURCE, run

# The routine, its checked call, the program, and a change to its source.
MISCOMPILATIONS = [
    ("dgemm", "check(lapack, *arguments)", "gemm", "+= column * element", "-= column * element"),
    ("dgetrf", "getrf(lapack, 40, 40)", "held_lu", "held[u][c] -= multiply", "held[u][c] += multiply"),
    ("dgetrf", "getrf(lapack, 5000, 4)", "lu_panel", "divide(lead, pivot)", "lead"),
    ("dpotrf", "potrf(lapack, 40, 'L')", "cholesky_panel", "rest / root", "rest"),
    ("dgeqrf", "geqrf(lapack, 3000, 4)", "tall_held_qr", "held[u][c] -= multiply", "held[u][c] += multiply"),
    ("dgeqrf", "geqrf(lapack, 5000, 4)", "qr_panel", "held[n][u] - multiply", "held[n][u] + multiply"),
    ("dsyevd", "syev(lapack, 40)", "held_tridiagonal", "* scale / length", "* scale"),
    ("dgesdd", "svd(lapack, 40, 40)", "held_bidiagonal", "x[u] - product", "x[u] + product"),
    ("dsyevd", "syev(lapack, 80)", "two_sided", "+ weight * own.v", "- weight * own.v"),
    ("dgesdd", "svd(lapack, 80, 80)", "two_sided_pass", "sums[u] += multiply(held", "sums[u] -= multiply(held"),
    ("dgehrd", "gehrd(lapack, 9)", "two_sided_pass", "h.tau = given_tau", "h.tau = -given_tau"),
    ("dsysv", "sysv(lapack, 40, 2)", "indefinite", "divide(row.first, pivot)", "row.first"),
    ("dgeev", "geev(lapack, 9)", "schur", "x.first - sum", "x.first + sum"),
    ("dgeev", "geev(lapack, 9)", "schur", "rest -= T(i, l)", "rest += T(i, l)"),
    ("dgeqp3", "geqp3(lapack, 9, 9)", "pivoted", "row -= multiply(v", "row += multiply(v"),
]
PORTABLE = {"XDG_CONFIG_HOME": SOURCE / "test/configs/portable"}  # The main loop that is changed above.


def miscompiling(sound, unsound):
    return f"control.sound_code, control.unsound_code = b'{sound}', b'{unsound}'\n"


@pytest.mark.parametrize("case", MISCOMPILATIONS, ids=lambda case: f"{case[0]}-{case[2]}")
def test_the_cpu_takes_every_call(case, tmp_path):
    routine, call, program, *change = case
    code = "from lapack.spectra import syev, svd; from lapack.indefinite import sysv\n"
    code += "from lapack.schur import geev; from lapack.pivoted import geqp3\n"
    code += "from lapack.reflectors import gehrd\n"
    code += "from stress.cases import CASES; check, *arguments = CASES['gemm']\n"
    code += miscompiling(*change) + f"{call}, {call}"
    outcome = script(code, XDG_CACHE_HOME=tmp_path, **DRIVERS_CACHE, **PORTABLE)
    assert outcome.reasons(routine) == {"device_failed": 2}
    assert outcome.stderr.endswith(f"the CPU takes over: its driver has miscompiled {program}\n")
    assert len(outcome.stderr.splitlines()) == 1


def test_batches_are_tried_too(tmp_path):
    code = """
a, c, one = np.ones(8), np.zeros(8), ctypes.c_double(1)
stack = lambda x: (ctypes.c_void_p(x.ctypes.data), 2, 4)
OURS.cblas_dgemm_batch_strided(102, 111, 111, 2, 2, 2, one, *stack(a), *stack(a), one, *stack(c), 2)
assert (c == 2).all()
"""
    outcome = script(
        miscompiling("sums[u][v] += run", "sums[u][v] -= run") + code, XDG_CACHE_HOME=tmp_path, **DRIVERS_CACHE
    )
    assert outcome.reasons("dgemm_batch_strided") == {"device_failed": 1}
    assert outcome.stderr.endswith("its driver has miscompiled batch\n")


@pytest.mark.parametrize(
    ("call", "program", "sound", "unsound"),
    [
        ("inv(a)", "stack_solve", "rest -= multiply", "rest += multiply"),
        ("eigh(a)", "stack_eigen", "d[k + 1] -= turn.sine", "d[k + 1] += turn.sine"),
    ],
    ids=["solve", "eigen"],
)
def test_the_kernels_of_stacks_are_tried_too(call, program, sound, unsound, tmp_path):
    code = miscompiling(sound, unsound) + f"from programs.stacks import *; a = definite(9, 5, 'd'); {call}"
    outcome = run(
        sys.executable,
        "-c",
        "from stress.layer import *\n" + code,
        **ON_DEVICE,
        XDG_CACHE_HOME=tmp_path,
        **DRIVERS_CACHE,
    )
    assert outcome.stderr.endswith(f"its driver has miscompiled {program}\n")
    assert not outcome.on_device()


def test_a_kernel_is_tried_again_with_other_parameters(tmp_path):
    code = "from stress.cases import CASES; check, *arguments = CASES['gemm']; check(lapack, *arguments)"
    caches = {"XDG_CACHE_HOME": tmp_path, **DRIVERS_CACHE}
    assert script(code, **caches, **PORTABLE).calls("dgemm") == (1, 0)
    staged = SOURCE / "test/configs/staged"
    outcome = script(miscompiling(*MISCOMPILATIONS[0][3:]) + code, **caches, XDG_CONFIG_HOME=staged)
    assert outcome.reasons("dgemm") == {"device_failed": 1}


def test_auto_finds_it_out_too_in_every_run(settings):  # noqa: F811
    code = PRODUCT + miscompiling(*MISCOMPILATIONS[0][3:])
    code += "while 'miscompiled' not in open(log).read(): product()\nassert not product()"
    for _ in range(2):
        errors = "log = f'/proc/self/fd/{os.dup2(os.memfd_create(str()), 2)}'\n"
        assert script(errors + code, timeout=120, **settings).calls("dgemm")[0] == 0


@pytest.mark.parametrize(
    ("rows", "cols", "program"), [(40000, 7, "gemm_few_cols"), (7, 40000, "gemm_few_rows"), (40000, 70, "gemm_thin")]
)
def test_a_large_product_with_a_short_side_gets_its_own_program_and_that_is_tried(rows, cols, program, tmp_path):
    code = f"""
a, b, c = lapack.matrix({rows}, 59), lapack.matrix(59, {cols}), lapack.matrix({rows}, {cols})
right = c + np.einsum("ik,kj", a, b)
lapack("gemm", "N", "N", *c.shape, 59, np.ones(1), a, b, np.ones(1), c)
assert np.allclose(c, right, rtol=1e-12, atol=1e-12)
"""
    staged = {"XDG_CONFIG_HOME": SOURCE / "test/configs/staged", **DRIVERS_CACHE}
    assert script(code, XDG_CACHE_HOME=tmp_path / "sound", **staged).calls("dgemm") == (1, 0)
    outcome = script(miscompiling("? *source", "? -*source") + code, XDG_CACHE_HOME=tmp_path / "unsound", **staged)
    assert outcome.reasons("dgemm") == {"device_failed": 1}
    assert outcome.stderr.endswith(f"its driver has miscompiled {program}\n")


def test_an_emulation_is_tried_on_integers_of_every_length(tmp_path):
    code = "from stress.cases import CASES; check, *arguments = CASES['gemm']\n"
    code += miscompiling("low, -63, 127)", "low, -63, 39)") + "check(lapack, *arguments)"
    outcome = script(code, OFFBLAS_FP64="emulated", XDG_CACHE_HOME=tmp_path, **DRIVERS_CACHE)
    assert outcome.reasons("dgemm") == {"device_failed": 1}
    assert outcome.stderr.endswith("its driver has miscompiled emulated_gemm\n")


def test_a_program_that_only_an_odd_edge_needs_is_tried_before_it_serves(tmp_path):
    """The last tile of this product has a single column."""
    code = """
a, b, c = lapack.matrix(300, 200), lapack.matrix(200, 513), lapack.matrix(300, 513)
right = c + np.einsum("ik,kj", a, b)
lapack("gemm", "N", "N", *c.shape, 200, np.ones(1), a, b, np.ones(1), c)
assert np.allclose(c, right, rtol=1e-12, atol=1e-12)
"""
    sound = script(code, XDG_CACHE_HOME=tmp_path / "sound", **DRIVERS_CACHE)
    assert (sound.calls("dgemm"), sound.stderr) == ((1, 0), "")
    code = miscompiling("sums[e] += multiply(as_viewed", "sums[e] -= multiply(as_viewed") + code
    unsound = script(code, XDG_CACHE_HOME=tmp_path / "unsound", **DRIVERS_CACHE)
    assert unsound.stderr.endswith("its driver has miscompiled gemv_fast\n")
