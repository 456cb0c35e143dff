"""The control interface, from C and from the Python package."""

import json
import shutil
import sys

import pytest
from support import LIBBLAS, OFFBLAS, ON_DEVICE_FLAGS, PRELOAD, PRELUDE, REFERENCE, SOURCE, python, run

ENABLE = "import offblas; offblas.enable(mode='device', min_flops=1e4)\n"
CALLS = "def calls(name, key='device_calls'): return offblas.report()['routines'].get(name, {}).get(key, 0)\n"


def session(code, package, **settings):
    outcome = python(CALLS + code, **package | settings)
    assert outcome.stderr == ""
    return outcome


def test_it_needs_no_numpy_and_covers_one_that_is_imported_later(package):
    code = ENABLE + "import sys; assert 'numpy' not in sys.modules\n" + PRELUDE + CALLS
    run(sys.executable, "-c", code + "multiply(); assert calls('dgemm') == 1", **package)


def test_settings_can_change_and_small_calls_are_not_counted(package):
    code = """
multiply(20); assert calls("dgemm") == 1
offblas.enable(mode="device", min_flops=1e6); multiply(20), multiply(8), multiply(100); assert calls("dgemm") == 2
offblas.enable(mode="device"); multiply(8); assert calls("dgemm") == 3
offblas.enable(mode="device", memory="1M"); multiply(400); assert offblas.report()["memory_cap_bytes"] == 1 << 20
offblas.enable(mode="cpu"); multiply(); assert (calls("dgemm"), calls("dgemm", "cpu_calls")) == (4, 0)
try: offblas.enable(mode="fast")
except ValueError as error: print(error)
"""
    assert session(ENABLE + code, package).stdout == "mode must be one of auto, device, cpu, not 'fast'\n"


@pytest.mark.parametrize("mode", ["auto", "device"])
def test_with_no_gpu_it_warns_once_and_the_program_runs_as_before(mode, package, tmp_path):
    code = f"""
import offblas, warnings
warnings.simplefilter("always")
a = random.random((300, 300)); plain = a @ a.copy()
offblas.enable(mode="{mode}"), offblas.enable(mode="{mode}")
assert (a @ a.copy() == plain).all() and offblas.report()["routines"]["dgemm"]["cpu_reasons"] == {{"no_device": 1}}
"""
    (line,) = python(code, **package, OCL_ICD_VENDORS=tmp_path, OCL_ICD_FILENAMES="").stderr.splitlines()
    assert line.endswith("leaves every call on the CPU: there is no GPU; `offblas info` says what is missing")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_worker_processes_are_covered(method, package, tmp_path):
    code = f"""
import multiprocessing, offblas
def work(_): return multiply().size and calls("dgemm")
if __name__ == "__main__":
    {ENABLE}
    with multiprocessing.get_context("{method}").Pool(1) as pool: print(pool.map(work, [0]))
"""
    (tmp_path / "program.py").write_text(PRELUDE + CALLS + code)
    assert run(sys.executable, tmp_path / "program.py", **package).stdout == "[1]\n"


@pytest.mark.parametrize("launcher", [[], [OFFBLAS, "run", *ON_DEVICE_FLAGS, "--"]], ids=["enabled", "launched"])
def test_a_profile_has_the_calls_of_its_block(launcher, package):
    code = "multiply()\nwith offblas.profile() as calls: multiply(), multiply(), np.linalg.eigvalsh(np.eye(99))\n"
    code += "print(calls.routines['dgemm']['device_calls'])"
    start = "import offblas\n" if launcher else ENABLE
    outcome = run(*launcher, sys.executable, "-c", PRELUDE + start + code, **package)
    headings, *rows = outcome.stderr.splitlines()[1:]
    assert outcome.stdout == "2\n"
    assert headings in run(OFFBLAS, "run", "--report", "--", sys.executable, "-c", PRELUDE + "multiply()").stderr
    found = sorted(words[:3] + words[6:] for words in map(str.split, rows))
    assert found == [["dgemm", "2", "0", "300x300x300"], ["numpy.eigvalsh", "1", "0", "99x99"]]


def test_a_device_that_is_not_there_is_named_each_time(package):
    code = ENABLE + "offblas.enable(mode='device', device='tpu'); offblas.enable(mode='device', device='xpu:9')"
    lines = python(code, **package).stderr.splitlines()
    assert [line.split(": ")[1] for line in lines] == ["ignoring OFFBLAS_DEVICE=tpu", "ignoring OFFBLAS_DEVICE=xpu:9"]


def test_the_module_runs_a_script_under_the_launcher_and_leaves_it_in_control(package, tmp_path):
    code = "multiply(); import offblas; offblas.disable(); multiply(); print(*sys.argv[1:]); sys.exit(3)"
    (tmp_path / "script.py").write_text(PRELUDE + code)
    options = ["--mode", "device", f"--report-file={tmp_path}/report.json"]
    outcome = run(
        sys.executable, "-m", "offblas", *options, "script.py", "--mode", "x", cwd=tmp_path, status=3, **package
    )
    counts = json.loads((tmp_path / "report.json").read_text())["routines"]["dgemm"]
    assert (outcome.stdout, counts["device_calls"], counts["cpu_reasons"]) == ("--mode x\n", 1, {"cpu_mode": 1})


def test_the_example_notebook_shows_the_table_and_a_failed_cell_still_fails(package, tmp_path):
    shutil.copy(SOURCE / "examples/notebook.ipynb", tmp_path)
    code = """
import json, nbclient, nbformat
notebook = nbformat.read("notebook.ipynb", 4)
notebook.cells.append(nbformat.v4.new_code_cell("%%offblas\\n1 / 0"))
try: nbclient.execute(notebook)
except nbclient.exceptions.CellExecutionError: print(json.dumps([cell.get("outputs") for cell in notebook.cells]))
"""
    outcome = run(sys.executable, "-c", code, cwd=tmp_path, **package, OFFBLAS_MODE="device", HOME=tmp_path)
    *_, (table,), _, (verdict,), failure = json.loads(outcome.stdout)
    for routine in ("numpy.matmul", "numpy.solve", "numpy.eigh"):
        assert f"<td>{routine}</td><td>1</td><td>0</td>" in table["data"]["text/html"]
    assert (verdict["data"]["text/plain"], failure[0]["ename"]) == ("True", "ZeroDivisionError")


def test_a_notebooks_kernel_keeps_its_residency(package, tmp_path):
    cell = ENABLE + "import numpy as np; a = np.ones((700, 700))\nfor _ in range(9): a @ a[0].copy()\n"
    cell += "cache = offblas.report()['cache']; assert cache['hits'] > 0 and not cache['obstacle'], cache"
    code = "import nbclient; from nbformat.v4 import *\n"
    code += f"nbclient.execute(new_notebook(cells=[new_code_cell({cell!r})]))"
    run(sys.executable, "-c", code, cwd=tmp_path, **package, HOME=tmp_path)


# As Docker's default profile does, the filter answers userfaultfd with EPERM.
WITHOUT_TRACKING = """
import ctypes, struct
userfaultfd = {"x86_64": 323, "aarch64": 282}[os.uname().machine]
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, userfaultfd), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
filter = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = lambda *arguments: ctypes.CDLL(None).prctl(*arguments, ctypes.c_long(0), ctypes.c_long(0))
assert prctl(38, 1, 0) == prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(filter))) == 0
a, x = random.random((700, 700)), random.random(700)
def hits_in(turns):
    before = offblas.report()["cache"]["hits"]
    for _ in range(turns): assert np.allclose(a @ x, np.einsum("ij,j", a, x), rtol=1e-12, atol=0)
    return offblas.report()["cache"]["hits"] - before
"""


def test_a_constant_array_stays_on_the_device_without_tracking_and_only_while_it_is_promised(package):
    code = """
import time
assert hits_in(4) == 0 and "userfaultfd" in offblas.report()["cache"]["obstacle"]
for _ in range(3):
    with offblas.constant(a.T):
        assert not a.flags.writeable and hits_in(6) >= 3
    a[350, 351] += 1
with offblas.constant(a):
    with offblas.constant(a): hits_in(3)
    assert not a.flags.writeable and hits_in(2) == 2
while offblas.report()["cache"]["resident_bytes"] > 0: time.sleep(0.05)
assert a.flags.writeable and hits_in(3) == 0 and calls("dgemv", "cpu_calls") == 0
class Tensor: __array_interface__ = a.__array_interface__
foreign = np.asarray(Tensor())
with offblas.constant(foreign): assert hits_in(4) > 0
assert foreign.flags.writeable
for wrong, error in (a[:, :9], ValueError), ([1], TypeError):
    try: offblas.constant(wrong).__enter__()
    except error: print("refused")
"""
    assert session(WITHOUT_TRACKING + ENABLE + code, package, timeout=120).stdout == "refused\n" * 2


def test_a_cache_that_is_off_keeps_no_promised_array(package):
    code = "with offblas.constant(a): assert hits_in(5) == 0"
    session(WITHOUT_TRACKING + ENABLE + code, package, OFFBLAS_CACHE="off")


@pytest.mark.parametrize(("cache", "change"), [("auto", "view *= 2"), ("verify", "view[350, 351] = 9")])
def test_a_broken_promise_that_is_seen_gives_the_right_result(cache, change, package):
    code = f"view = a[:]\nwith offblas.constant(a):\n    assert hits_in(4) > 0; {change}; assert hits_in(4) == 0"
    outcome = python(WITHOUT_TRACKING + ENABLE + code, **package, OFFBLAS_CACHE=cache)
    assert outcome.stderr == "offblas: an operand has changed although the program promised that it would not\n"


C_PROGRAM = """
#include <dlfcn.h>
#include <offblas/control.h>
#include <stdio.h>
#include <stdlib.h>
#define CONTROL(name) ((__typeof__(name)*)dlsym(dlopen(OFFBLAS, RTLD_NOW), #name))
double ddot_(const int*, const double*, const int*, const double*, const int*);
double (*const volatile in_a_table)() = ddot_;
int main(void) {
  const double x[] = {1, 2};
  const int two = 2, one = 1;
  if (CONTROL(offblas_enable)() != NULL) return 1;
  double sum = ddot_(&two, x, &one, x, &one) + in_a_table(&two, x, &one, x, &one);
  if (CONTROL(offblas_keep)(x, 16) != 0 || CONTROL(offblas_release)(x, 8) != -1) return 2;
  if (CONTROL(offblas_release)(x, 16) != 0 || CONTROL(offblas_release)(x, 16) != -1) return 3;
  CONTROL(offblas_disable)();
  sum += ddot_(&two, x, &one, x, &one);
  char* report = CONTROL(offblas_report)();
  fputs(report, stdout);
  free(report);
  return sum != 15;
}"""


@pytest.mark.parametrize(
    ("ours", "theirs", "flags"),
    [
        (PRELOAD, REFERENCE, ["-Wl,-z,lazy"]),
        (PRELOAD, REFERENCE, ["-Wl,-z,now,-z,relro"]),
        (PRELOAD, REFERENCE, ["-fno-plt", "-Wl,-z,relro"]),
        (LIBBLAS, LIBBLAS, []),
    ],
    ids=["lazy", "sealed", "no_plt", "libblas"],
)
def test_a_c_program_takes_its_own_imports_over(ours, theirs, flags, tmp_path):
    linking = ["-x", "none", theirs, f"-Wl,-rpath,{theirs.parent}", *flags, "-o", tmp_path / "main"]
    run("cc", f"-I{SOURCE}/include", f'-DOFFBLAS="{ours}"', "-x", "c", "-", *linking, stdin=C_PROGRAM)
    report = json.loads(run(tmp_path / "main", OFFBLAS_MODE="device", OFFBLAS_REPORT="").stdout)
    assert (report["routines"]["ddot"]["device_calls"], report["routines"]["ddot"]["cpu_calls"]) == (2, 0)


def test_a_call_goes_back_to_the_library_that_its_slot_was_bound_to(package, tmp_path):
    """Another BLAS has joined the global scope since, as PyTorch's does."""
    run("cc", "-x", "c", "-", "-shared", "-o", tmp_path / "later.so", stdin="void cblas_dgemm() { __builtin_trap(); }")
    code = f"import ctypes; ctypes.CDLL('{tmp_path}/later.so', ctypes.RTLD_GLOBAL)\n" + ENABLE
    session(code + "multiply(8), multiply(), offblas.disable(), multiply(); assert calls('dgemm') == 1", package)


def test_prepare_raises_with_the_cause(package):
    code = "import offblas\ntry: offblas.prepare('d')\nexcept RuntimeError as error: print(error)"
    assert "there is no GPU" in session(code, package, OCL_ICD_VENDORS="/dev/null").stdout
