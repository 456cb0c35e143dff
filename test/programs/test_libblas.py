"""libblas.so.3 in place of the system's, and R and Octave under both fronts."""

import re
import sys
from pathlib import Path

import pytest
from support import BUILD, LIBBLAS, ON_DEVICE, PRELOAD, REFERENCE, SOURCE, python, run

HERE = Path(__file__).parent
# OpenBLAS's LAPACK would factor with no BLAS call that can be seen.
SWAPPED_PATH = f"{LIBBLAS.parent}:{REFERENCE.parents[1] / 'lapack'}"
SWAPPED = {
    "LD_LIBRARY_PATH": SWAPPED_PATH,
    "R_LD_LIBRARY_PATH": f"{SWAPPED_PATH}:/usr/lib/R/lib",
    "OFFBLAS_MODE": "device",
}
FRONTS = pytest.mark.parametrize("front", [ON_DEVICE, SWAPPED], ids=["preload", "swapped"])
EXAMPLES = {
    "c": ("7 10 15 22\nDGEMM 10\n1\n", ""),
    "f90": ("  7 10 15 22 30\n", "offblas: argument 1 of DGEMM has an illegal value\n"),
}


def exported(library):
    return {line.split()[-1] for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()}


def test_every_symbol_of_the_reference_is_exported():
    assert len(exported(REFERENCE)) >= 324
    assert exported(REFERENCE) <= exported(LIBBLAS)


def test_the_headers_declare_every_c_function():
    text = "".join(path.read_text() for path in (SOURCE / "include/offblas").iterdir())
    assert set(re.findall(r"\b(cblas_\w+)\(", text)) == {
        name for name in exported(LIBBLAS) if name.startswith("cblas_")
    }


@pytest.mark.parametrize("front", [PRELOAD, LIBBLAS])
def test_a_front_needs_only_libc_and_libm_and_exports_no_cxx(front):
    assert set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", front).stdout)) == {"libc.so.6", "libm.so.6"}
    assert not [name for name in exported(front) if name.startswith("_Z")]
    assert "_GLOBAL__sub_I" not in run("nm", front).stdout
    assert ("xerbla_" in exported(front)) == (front == LIBBLAS)


def test_numpy_runs_on_it():
    code = """
multiply()
a = random.random((200, 200))
assert np.allclose(np.einsum("ik,kj", np.linalg.inv(a), a), np.eye(200))
"""
    outcome = python(code, **SWAPPED)
    assert min(outcome.calls("dgemm")[0], outcome.calls("dtrsm")[0]) > 0


def test_with_both_fronts_a_call_counts_once():
    assert python("multiply(); multiply(9)", **SWAPPED, LD_PRELOAD=PRELOAD, OFFBLAS_MIN_FLOPS=1e4).calls("dgemm") == (
        1,
        1,
    )


@FRONTS
def test_r_multiplies_on_the_device(front):
    code = "a <- matrix(runif(90000), 300); b <- t(a) + 1; stopifnot(all.equal((a %*% b)[5, ], colSums(a[5, ] * b)))"
    assert run("Rscript", "-e", code, **front).calls("dgemm") == (1, 0)


@FRONTS
def test_octave_multiplies_on_the_device(front):
    code = "a = rand(300); b = rand(300); c = a * b; assert(c(5, :), sum(a(5, :)' .* b), 1e-11)"
    assert run("octave-cli", "--norc", "--no-history", "--eval", code, **front).calls("dgemm") == (1, 0)


@pytest.fixture(scope="module", params=EXAMPLES)
def example(request, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    compiler = {"c": "cc", "f90": "gfortran"}[request.param]
    linking = [f"-L{prefix}/lib/offblas", "-lblas", "-Wl,-rpath,$ORIGIN/lib/offblas"]
    run(
        compiler,
        "-Wall",
        "-Werror",
        HERE / f"example.{request.param}",
        f"-I{prefix}/include",
        *linking,
        "-o",
        prefix / "example",
    )
    return prefix, EXAMPLES[request.param]


def test_a_program_links_against_the_installed_library(example):
    prefix, expected = example
    outcome = run(prefix / "example", OFFBLAS_MODE="device")
    assert (outcome.stdout, outcome.stderr) == expected
    assert outcome.calls("dgemm") == (1, 0)  # Bad and empty calls count as neither.


def test_a_program_runs_where_no_other_blas_can_be_found(example, tmp_path):
    prefix, expected = example
    outcome = run(
        prefix / "example",
        LD_AUDIT=BUILD / "test/programs/libhide_blas.so",
        LD_DEBUG="files",
        LD_DEBUG_OUTPUT=tmp_path / "log",
    )
    assert (outcome.stdout, outcome.stderr) == expected
    assert outcome.calls("dgemm") == (0, 1)
    started = re.findall(r"calling init: (\S+)", "".join(path.read_text() for path in tmp_path.glob("log.*")))
    assert [Path(path).parent.name for path in started if re.search(r"lib(open)?bl[ai]s\.", path)] == ["offblas"]


@pytest.mark.parametrize("size", [8, 40])
def test_with_no_report_a_small_call_is_forwarded_only_if_it_is_valid_and_has_work(size, tmp_path):
    stand_in = '#include <unistd.h>\nvoid dgemm_() { write(1, "F", 1); }\nvoid cblas_dgemm() { write(1, "C", 1); }'
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", tmp_path / "blas.so", stdin=stand_in)
    code = f"""
import ctypes as c
blas, n, x = c.CDLL("{LIBBLAS}"), {size}, (c.c_double * {size**2})()
for m, alpha, lda in [(n, 1, n), (n, 1, n - 1), (0, 1, n), (n, 0, n), (n, 1, n)]:
    m, n_, lda, alpha, one = c.c_int(m), c.c_int(n), c.c_int(lda), c.c_double(alpha), c.c_double(1)
    blas.dgemm_(b"N", b"N", *map(c.byref, (m, n_, n_, alpha, x, lda, x, n_, one, x, n_)))
    blas.cblas_dgemm(102, 111, 111, m, n_, n_, alpha, x, lda, x, n_, one, x, n_)
"""
    outcome = run(sys.executable, "-c", code, OFFBLAS_REPORT="", OFFBLAS_CPU_BLAS=tmp_path / "blas.so")
    assert outcome.stdout == "FCFC"
    assert re.findall(r"argument (\d+)", outcome.stderr) == ["8", "9"]


def test_under_the_preload_plain_names_with_64_bit_integers_are_recognised(tmp_path):
    wide = REFERENCE.parents[1] / "blas64/libblas64.so.3"
    source = """
#include <stdio.h>
long idamax_(long*, double*, long*);
double cblas_ddot(long, double*, long, double*, long);
int main(void) {
  double x[] = {1, 3, 2};
  long three = 3, one = 1, negative = 3 - (1L << 32); /* Its low half is 3. */
  printf("%ld %ld", idamax_(&three, x, &one), idamax_(&negative, x, &one));
  printf(" %g %g", cblas_ddot(three, x, 1, x, -1), cblas_ddot(negative, x, 1, x, 1));
}"""
    run("cc", "-x", "c", "-", "-x", "none", wide, "-o", tmp_path / "wide", stdin=source)
    outcome = run(tmp_path / "wide", LD_PRELOAD=PRELOAD, OFFBLAS_MODE="device")
    assert outcome.stdout == "2 0 13 0"
    assert outcome.calls("idamax") == outcome.calls("ddot") == (1, 0)


def test_under_the_preload_a_bad_call_is_the_programs_own_librarys_to_report(tmp_path):
    run("gfortran", HERE / "example.f90", REFERENCE, f"-Wl,-rpath,{REFERENCE.parent}", "-o", tmp_path / "example")
    plain, preloaded = run(tmp_path / "example"), run(tmp_path / "example", **ON_DEVICE)
    assert "DGEMM" in plain.stdout + plain.stderr
    assert (preloaded.stdout, preloaded.stderr) == (plain.stdout, plain.stderr)
    assert preloaded.calls("dgemm") == (1, 0)


@pytest.mark.parametrize("front", [PRELOAD, LIBBLAS], ids=["preload", "libblas"])
def test_imatcopy_needs_no_memory(front):
    code = f"""
import ctypes, resource
ours, cases = ctypes.CDLL("{front}"), []
for trans, rows, cols, lda, ldb in [(b"T", 700, 500, 700, 500), (b"C", 600, 600, 603, 601), (b"R", 500, 700, 500, 509),
                                    (b"T", 500, 700, 520, 701), (b"N", 700, 500, 730, 700)]:
    a = random.random(2 * 730 * 730).view("D")
    matrix, right = a[: lda * cols].reshape(cols, lda)[:, :rows], a.copy()
    matrix = 2j * (matrix.conj() if trans in b"CR" else matrix)
    matrix = matrix.T if trans in b"TC" else matrix
    right[: ldb * len(matrix)].reshape(-1, ldb)[:, : matrix.shape[1]] = matrix
    cases.append((trans, *(ctypes.byref(ctypes.c_int(size)) for size in (rows, cols, lda, ldb)), a, right))
alpha, usual = np.array([2j]), resource.getrlimit(resource.RLIMIT_AS)
def call(trans, rows, cols, lda, ldb, a, right):
    ours.zimatcopy_(b"C", trans, rows, cols, *(ctypes.c_void_p(x.ctypes.data) for x in (alpha, a)), lda, ldb)
call(*cases[0][:-2], cases[0][-2].copy(), None)
ctypes.CDLL(None).malloc_trim(0)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (1 << 20), usual[1]))
assert not ctypes.CDLL(None).malloc(16 * 500 * 700)
for case in cases: call(*case)
resource.setrlimit(resource.RLIMIT_AS, usual)
assert all((a == right).all() for *_, a, right in cases)
"""
    assert python(code, OFFBLAS_MODE="device", MALLOC_MMAP_THRESHOLD_=65536, MALLOC_ARENA_MAX=1).stderr == ""
