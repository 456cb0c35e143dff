"""The report has every process, however it ends, and says what a GPU saved or would save."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest
from support import OFFBLAS, ON_DEVICE_FLAGS, PRELOAD, PRELUDE, REFERENCE, SOURCE, python, run

HAS_A_GPU = any(Path("/dev", name).exists() for name in ("nvidiactl", "dri", "kfd", "dxg"))
WORKERS = """
import concurrent.futures, multiprocessing, joblib
def work(_): multiply(100)
if __name__ == "__main__":
    kind = sys.argv[1]
    if kind == "loky": joblib.Parallel(2)(joblib.delayed(work)(i) for i in range(4))
    elif kind == "futures":
        with concurrent.futures.ProcessPoolExecutor(2) as pool: list(pool.map(work, range(4)))
    else:
        with multiprocessing.get_context(kind).Pool(2) as pool: pool.map(work, range(4))
"""
SLOW_PRODUCT = """
import ctypes as c
a, one, pointer = np.ones((500, 500)), c.c_double(1), lambda x: c.c_void_p(x.ctypes.data)
def product(n, out=np.ones((500, 500))):
    c.CDLL(None).cblas_dgemm(102, 111, 111, n, n, n, one, pointer(a), n, pointer(a), n, one, pointer(out), n)
"""


def table(code, *flags, status=0, **variables):
    command = [OFFBLAS, "run", "--report", *flags, "--", sys.executable, "-c", PRELUDE + code]
    return run(*command, status=status, **variables).stderr


def row(text, routine):
    (words,) = [line.split() for line in text.splitlines() if line.startswith(routine + " ")]
    return words


@pytest.fixture(scope="module")
def slow_blas(tmp_path_factory):
    """Its products sleep for 4 ms a row."""
    library = tmp_path_factory.mktemp("slow") / "blas.so"
    source = """
#include <unistd.h>
void sgemm_(char* trans_a, char* trans_b, int* m) { usleep(*m * 4000); }
void dgemm_(char* trans_a, char* trans_b, int* m) { usleep(*m * 4000); }
void cblas_sgemm(int layout, int trans_a, int trans_b, int m) { usleep(m * 4000); }
void cblas_dgemm(int layout, int trans_a, int trans_b, int m) { usleep(m * 4000); }"""
    run("cc", "-x", "c", "-", "-shared", "-fPIC", "-o", library, stdin=source)
    return library


@pytest.mark.parametrize("kind", ["fork", "spawn", "forkserver", "futures", "loky"])
def test_a_file_gets_the_sum_over_pythons_workers(kind, tmp_path):
    (tmp_path / "main.py").write_text(PRELUDE + WORKERS)
    outcome = run(OFFBLAS, "run", "--", sys.executable, tmp_path / "main.py", kind)
    assert (sum(outcome.calls("dgemm")), outcome.stderr) == (4, "")
    assert outcome.report["processes"] > 1


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, 0])
def test_the_counts_outlive_the_process(ending):
    code = f"multiply(256); os.kill(os.getpid(), {int(ending)}); os._exit(0)"
    words = row(table(code, *ON_DEVICE_FLAGS, status=-ending), "dgemm")
    assert (words[1:3], words[4]) == (["1", "0"], "1.5")


def test_a_path_with_the_process_id_gets_a_file_for_each(tmp_path):
    code = PRELUDE + "multiply(20)\nif os.fork(): os.wait()\nelse: multiply(20), multiply(20), os._exit(0)"
    run(OFFBLAS, "run", "--report-file", "%p.json", "--", sys.executable, "-c", code, cwd=tmp_path)
    reports = [json.loads(path.read_text()) for path in tmp_path.iterdir()]
    assert sorted(report["routines"]["dgemm"]["cpu_calls"] for report in reports) == [1, 2]


def test_a_process_that_cannot_reach_the_launcher_reports_for_itself(tmp_path):
    (tmp_path / "theirs").write_text("precious")
    (tmp_path / "link").symlink_to(tmp_path / "theirs")
    outcome = python("multiply(20)", LD_PRELOAD=PRELOAD, OFFBLAS_LEDGER=f"{tmp_path}/link /memfd:offblas-ledger-0")
    assert (outcome.calls("dgemm"), (tmp_path / "theirs").read_text()) == ((0, 1), "precious")


def test_the_time_of_a_nested_call_counts_once(slow_blas):
    code = "from lapack.library import *; Lapack('d')('getrf', 24, 24, Lapack('d').matrix(24, 24), np.ones(24, 'i'))"
    libraries = {"TESTED_LAPACK": REFERENCE.parents[1] / "lapack/liblapack.so.3", "OFFBLAS_CPU_BLAS": slow_blas}
    report = run(sys.executable, "-c", code, LD_PRELOAD=PRELOAD, OFFBLAS_MODE="cpu", **libraries).report
    times = {name: counts["nanoseconds"] for name, counts in report["routines"].items()}
    assert times["dgetrf"] < times["dgemm"] < sum(times.values()) < report["wall_nanoseconds"]


def test_without_a_gpu_it_says_so_and_estimates_what_one_would_save(slow_blas, tmp_path):
    """Where the machine has one, `auto` would not look for its driver this early."""
    flags = ["--cpu-blas", slow_blas, *(ON_DEVICE_FLAGS if HAS_A_GPU else [])]
    text = table(SLOW_PRODUCT + "product(500), product(9), product(9)", *flags, OCL_ICD_VENDORS=tmp_path)
    words = row(text, "dgemm")
    assert (words[6], words[7:]) == ("500x500x500", ["small:", "2", "no_device:", "1"])
    wall = float(re.search(r"The run took (\S+) s", text)[1])
    assert int(words[5].rstrip("%")) == pytest.approx(100 * float(words[3]) / wall, abs=2)
    assert "Nothing was offloaded: there is no GPU" in text
    assert 1.2 < float(re.search(r"Estimate: a fast GPU would save about (\S+) s", text)[1]) < float(words[3])


def test_a_little_work_on_a_machine_with_no_gpu_is_not_blamed():
    reason = "too_little_work" if HAS_A_GPU else "no_device"
    assert python("multiply()", LD_PRELOAD=PRELOAD).reasons("dgemm") == {reason: 1}


def shares(text):
    """Of the run: in calls, in large ones, and what a GPU would save."""
    wall, busy, large = re.search(r"took (\S+) s, (\d+)% of it .* and (\d+)% in calls large", text).groups()
    saving = float(re.search(r"would save about (\S+) s", text)[1])
    return [float(wall) * int(percent) / 100 for percent in (busy, large)] + [saving]


@pytest.mark.parametrize("pool", ["ThreadPool", "Pool"])
def test_calls_side_by_side_count_for_the_time_that_they_span(pool, slow_blas, tmp_path):
    code = f"""
import multiprocessing.pool, time
with multiprocessing.pool.{pool}(4) as pool:
    start = time.monotonic()
    pool.map(product, [500] * 4, 1)
    print(time.monotonic() - start, file=sys.stderr)
time.sleep(1)
"""
    text = table(SLOW_PRODUCT + code, "--cpu-blas", slow_blas, "--mode", "cpu")
    span = float(text.split()[0])
    assert all(1.5 < seconds < span + 0.1 for seconds in [*shares(text), float(row(text, "dgemm")[3])]), text


def test_the_estimate_prices_the_outermost_call_alone(slow_blas):
    code = "from lapack.library import *; Lapack('d')('potrf', 'L', 260, Lapack('d').padded(np.eye(260)))"
    libraries = {"TESTED_LAPACK": REFERENCE.parents[1] / "lapack/liblapack.so.3", "OFFBLAS_CPU_BLAS": slow_blas}
    routines = run(sys.executable, "-c", code, LD_PRELOAD=PRELOAD, OFFBLAS_MODE="cpu", **libraries).report["routines"]
    outer, inner = routines["dpotrf"], routines["dgemm"]
    assert outer["wall_nanoseconds"] > outer["estimated_saving_nanoseconds"] > 0.9 * inner["nanoseconds"] > 0
    assert inner["wall_nanoseconds"] == inner["estimated_saving_nanoseconds"] == 0


def test_the_estimate_takes_off_only_the_part_of_a_start_that_loading_would_not_hide(slow_blas):
    text = table(SLOW_PRODUCT + "import time; time.sleep(0.5); product(500)", "--cpu-blas", slow_blas, "--mode", "cpu")
    assert 0.9 * float(row(text, "dgemm")[3]) < shares(text)[2] <= float(row(text, "dgemm")[3]) + 0.005


def test_a_busy_machine_does_not_raise_the_estimate():
    code = """
import subprocess, time
a = np.ones((600, 600))
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
rivals = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(3)]
start = time.thread_time_ns()
for _ in range(10): a @ a.copy()
print(time.thread_time_ns() - start)
for rival in rivals: rival.kill()
"""
    outcome = python(code, LD_PRELOAD=PRELOAD, OFFBLAS_MODE="cpu", OPENBLAS_NUM_THREADS=1)
    dgemm = outcome.report["routines"]["dgemm"]
    assert 0 < dgemm["estimated_saving_nanoseconds"] < 1.2 * int(outcome.stdout) < dgemm["wall_nanoseconds"]


def test_the_answer_comes_first_and_then_the_rows_by_time_with_the_trivial_ones_folded(slow_blas):
    code = SLOW_PRODUCT + "product(100); a[0] @ a[1]; unit, matrix = c.c_float(1), (pointer(a), 200)\n"
    code += "c.CDLL(None).cblas_sgemm(102, 111, 111, 200, 9, 9, unit, *matrix, *matrix, unit, *matrix)"
    lines = table(code, "--cpu-blas", slow_blas, "--mode", "cpu").splitlines()
    assert lines[1].startswith("The run took")
    assert [line[:12].strip() for line in lines[lines.index("") + 1 :]] == ["routine", "sgemm", "dgemm", "2 others"]


def test_the_table_and_the_file_go_together(tmp_path):
    text = table("multiply()", "--report-file", tmp_path / "both.json")
    assert row(text, "dgemm")[2] == "1"
    assert json.loads((tmp_path / "both.json").read_text())["routines"]["dgemm"]["cpu_calls"] == 1


def test_where_no_device_turns_up_no_call_is_said_to_have_waited_for_one(slow_blas, tmp_path):
    code = SLOW_PRODUCT + "for _ in range(6): product(100)"
    settings = {"OFFBLAS_CPU_BLAS": slow_blas, "OFFBLAS_DEVICE": "gpu", "OCL_ICD_VENDORS": tmp_path}
    assert python(code, LD_PRELOAD=PRELOAD, **settings, OCL_ICD_FILENAMES="").reasons("dgemm") == {"no_device": 6}


def test_time_that_was_not_seen_is_named():
    text = table("import time; multiply(8); time.sleep(0.2)")
    page = re.search(r"could not see into the other \d+% of the run; (\S+) says", text)[1]
    assert (SOURCE / page).exists()
    assert "next to nothing on the calls that were seen" in text
    assert "no BLAS call was seen" in run(OFFBLAS, "run", "--report", "--", "true").stderr


def test_a_call_on_the_device_says_what_it_saved(slow_blas):
    """The CPU's speed comes from one small product, which makes this one 0.5 s for every 128 cubed."""
    code = "a = np.ones((1720, 1720), 'f'); assert (a @ a.copy() == 1720).all()"
    text = table(code, *ON_DEVICE_FLAGS, "--cpu-blas", slow_blas)
    assert float(re.search(r"The device saved about (\S+) s", text)[1]) > 1000


def test_a_missing_opencl_loader_is_named(tmp_path):
    (tmp_path / "libOpenCL.so.1").write_text("not a library")
    assert "OpenCL could not be loaded" in table("multiply()", *ON_DEVICE_FLAGS, LD_LIBRARY_PATH=tmp_path)
