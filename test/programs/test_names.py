"""Names that other libraries have too: extensions with other arguments, and thread controls."""

import sys

import pytest
from support import LIBBLAS, PRELOAD, REFERENCE, run

# More arguments than registers, of both kinds, and a result. No extension of ours could read them.
FOREIGN = """
double NAME(long a, long b, long c, long d, long e, long f, long g, long h, double p, double q, double r, double s,
            double t, double u, double v, double w, double x) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + p + 2 * q + 3 * r + 4 * s + 5 * t + 6 * u + 7 * v
         + 8 * w + 9 * x;
}"""
CALLER = """
double NAME();
int main(void) {
  for (int turn = 0; turn < 2; ++turn)
    if (NAME(1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 1., 2., 3., 4., 5., 6., 7., 8., 9.) != 204 + 285) return 1;
}"""
A_BLAS = "void dgemm_() {}\n"


def openblas(version):
    return A_BLAS + f'const char* openblas_get_config() {{ return "OpenBLAS {version} DYNAMIC_ARCH"; }}\n'


def build(directory, library, program, *options):
    command = ["cc", "-x", "c", "-", "-x", "none", "-Wl,--no-as-needed"]
    run(*command, *options, "-shared", "-fPIC", "-o", directory / "theirs.so", stdin=library)
    run(*command, directory / "theirs.so", *options, "-o", directory / "main", stdin=program)
    return directory / "main"


@pytest.mark.parametrize(
    ("name", "marks", "links"),
    [
        ("domatcopy_", A_BLAS + "void bli_info_get_version_str() {}", []),
        ("daxpby_", "", ["-l:libopenblas.so.0"]),
        ("dgemmt_", openblas("0.3.22"), []),
        ("cblas_zgemmt", openblas("0.3.23.dev"), []),
        ("dsum_", "", []),
        ("cblas_sgemm_batch", A_BLAS, []),
    ],
    ids=["AOCL", "PSBLAS", "OpenBLAS_0.3.22", "OpenBLAS_0.3.23", "unrelated", "unknown_BLAS"],
)
def test_an_extension_of_an_unknown_signature_gets_its_call_untouched(name, marks, links, tmp_path):
    program = build(tmp_path, marks + FOREIGN, CALLER, f"-DNAME={name}", *links)
    assert run(program, LD_PRELOAD=PRELOAD, OFFBLAS_MODE="device").report is None


GEMMT = """
void dgemmt_();
int main(void) {
  double a = 3, c = 0, one = 1;
  int n = 1;
  dgemmt_("L", "N", "N", &n, &n, &one, &a, &n, &a, &n, &one, &c, &n);
  return c != 9;
}"""


@pytest.mark.parametrize(
    "marks",
    [openblas("0.3.24"), A_BLAS + "void MKL_Get_Version() {}", A_BLAS + "void bli_info_get_version_str() {}"],
    ids=["OpenBLAS", "MKL", "BLIS"],
)
def test_an_extension_of_a_known_signature_runs_on_the_device(marks, tmp_path):
    program = build(tmp_path, marks + "void dgemmt_() {}", GEMMT)
    assert run(program, LD_PRELOAD=PRELOAD, OFFBLAS_MODE="device").calls("dgemmt") == (1, 0)


@pytest.mark.parametrize("gemm", ["dgemm_64_", "scipy_dgemm_", "scipy_dgemm_64_"])
def test_a_name_that_a_private_library_has_not_renamed_is_still_ours(gemm, tmp_path):
    library = tmp_path / "private.so"
    source = f"void {gemm}() {{}} void dgemmt_() {{ __builtin_trap(); }}"
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", library, stdin=source)
    main = f'#include <dlfcn.h>\n__attribute__((constructor)) void load() {{ dlopen("{library}", RTLD_NOW); }}\n'
    run("cc", "-x", "c", "-", "-x", "none", PRELOAD, "-o", tmp_path / "main", stdin=main + GEMMT)
    assert run(tmp_path / "main", LD_PRELOAD=PRELOAD, OFFBLAS_MODE="device").calls("dgemmt") == (1, 0)


def test_libblas_does_not_forward_to_an_extension_of_another_signature(tmp_path):
    build(tmp_path, openblas("0.3.22") + "void dgemmt_() { __builtin_trap(); }", GEMMT)
    run("cc", "-x", "c", "-", "-x", "none", LIBBLAS, "-o", tmp_path / "main", stdin=GEMMT)
    outcome = run(tmp_path / "main", LD_LIBRARY_PATH=LIBBLAS.parent, OFFBLAS_CPU_BLAS=tmp_path / "theirs.so")
    assert outcome.calls("dgemmt") == (0, 1)


@pytest.mark.parametrize(
    ("behind", "own_name"),
    [("libopenblas.so.0", "openblas_get_num_threads"), ("libblis.so.4", "bli_thread_get_num_threads"), (REFERENCE, "")],
)
def test_libblas_has_the_thread_controls_of_the_library_behind_it(behind, own_name):
    code = f"""
import ctypes
ours, theirs = ctypes.CDLL("{LIBBLAS}"), ctypes.CDLL("{behind}")
for count, (set, get) in enumerate([(ours.openblas_set_num_threads, ours.openblas_get_num_threads),
        (ours.bli_thread_set_num_threads, ours.bli_thread_get_num_threads),
        (ours.MKL_Set_Num_Threads, ours.MKL_Get_Max_Threads)], 3):
    set(count)
    print(get(), theirs["{own_name}"]() if "{own_name}" else 1)
"""
    expected = "3 3 4 4 5 5" if own_name else "1 1 1 1 1 1"
    assert run(sys.executable, "-c", code, OFFBLAS_CPU_BLAS=behind).stdout.split() == expected.split()
