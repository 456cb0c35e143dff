"""The offblas command."""

import json
import shutil
import signal
import subprocess
import time

import pytest
from support import OFFBLAS, ON_DEVICE, PRELOAD, REFERENCE, SOURCE, environment, python, run

QUICK = ["tune", "--kernel", "axpy", "--precision", "s"]
SHEET = {
    "version": 1,
    "device": {},
    "kernels": [{"family": "axpy", "precisions": "s", "parameters": {"group_size": 32, "vector_width": 2}}],
}


def user_file(home, contents):
    (home / "offblas").mkdir()
    path = home / "offblas/mine.json"
    path.write_bytes(contents.encode())
    return path


def test_info_names_the_device_the_cpu_blas_and_each_familys_source():
    text = run(OFFBLAS, "info", OFFBLAS_MODE="device").stdout
    assert python("multiply()", **ON_DEVICE).report["device"] in text
    for expected in ["CPU BLAS:", "because", "gemv_fast_rotated", ".json"]:
        assert expected in text


def test_info_says_what_is_missing(tmp_path):
    assert "/etc/OpenCL/vendors" in run(OFFBLAS, "info", OCL_ICD_VENDORS=tmp_path, OCL_ICD_FILENAMES="").stdout
    (tmp_path / "libOpenCL.so.1").write_text("not a library")
    assert "apt install" in run(OFFBLAS, "info", LD_LIBRARY_PATH=tmp_path, status=1).stderr


def test_a_users_file_comes_first_with_crlf_and_a_byte_order_mark_too(tmp_path):
    path = user_file(tmp_path, "\ufeff" + json.dumps(SHEET, indent=2).replace("\n", "\r\n"))
    outcome = run(OFFBLAS, "info", XDG_CONFIG_HOME=tmp_path)
    assert [line.split()[:2] for line in outcome.stdout.splitlines() if str(path) in line] == [["axpy", "s"]]
    assert outcome.stderr == ""


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(json.dumps(SHEET)[:-9], "line 1"), (" " * (5 << 20), "4 MiB"), ("[" * 1000000, "nested"), ("", "end of input")],
    ids=["truncated", "huge", "deep", "empty"],
)
def test_a_damaged_file_gets_one_line_and_is_left_alone(tmp_path, contents, cause):
    path = user_file(tmp_path, contents)
    outcome = python("multiply()", **ON_DEVICE, XDG_CONFIG_HOME=tmp_path)
    (line,) = outcome.stderr.splitlines()
    assert str(path) in line
    assert cause in line
    assert outcome.calls("dgemm") == (1, 0)
    assert cause in run(OFFBLAS, *QUICK, "--output", path, status=1).stderr
    assert path.read_text() == contents


def test_tune_writes_a_file_that_is_used_and_can_be_merged(tmp_path):
    run(OFFBLAS, *QUICK, "--seconds", 3, XDG_CONFIG_HOME=tmp_path)
    run(OFFBLAS, "tune", "--kernel", "link", "--seconds", 1, XDG_CONFIG_HOME=tmp_path)
    (path,) = (tmp_path / "offblas").iterdir()
    sheet = json.loads(path.read_text())
    (entry,) = sheet["kernels"]
    assert min(entry["rate"], sheet["link"]["bytes_per_second"]) > 0
    assert sheet["origin"].keys() == {"kind", "driver", "tool"}
    assert f"user file {path}, measured" in run(OFFBLAS, "info", XDG_CONFIG_HOME=tmp_path).stdout

    sheet["device"] = {"name": "New GPU", "architecture": "new", "vendor": "GenuineIntel", "type": "gpu"}
    path.write_text(json.dumps(sheet))
    database = shutil.copytree(SOURCE / "database/devices", tmp_path / "devices")
    written = run(OFFBLAS, "merge", path, "--database", database).stdout.split()[1::2]
    assert sorted(written) == [
        str(database / name) for name in ["default-intel-gpu.json", "default-new.json", "new-gpu.json"]
    ]
    assert json.loads((database / "default-new.json").read_text())["origin"] == {"kind": "derived", "basis": "New GPU"}


def test_tune_keeps_what_it_has_when_interrupted(tmp_path):
    path = tmp_path / "found.json"
    command = [OFFBLAS, "tune", "--precision", "s", "--kernel", "axpy,copy", "--seconds", "600", "--output", path]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as tuner:
        while not path.exists() and tuner.poll() is None:
            time.sleep(0.1)
        tuner.send_signal(signal.SIGINT)
        assert tuner.wait(timeout=120) == 130
    assert json.loads(path.read_text())["kernels"][0]["rate"] > 0
    assert list(tmp_path.iterdir()) == [path]


def test_bench_times_libraries_side_by_side_and_checks_them(tmp_path):
    libraries = [f"ours={PRELOAD},OFFBLAS_MODE=device", REFERENCE]
    flags = ["--routines", "dgemm,strsm", "--sizes", "70x50x30", "--repetitions", 2, "--json", tmp_path / "b.json"]
    table = run(OFFBLAS, "bench", *libraries, *flags).stdout
    found = json.loads((tmp_path / "b.json").read_text())
    assert [(r["library"], r["correct"]) for r in found["results"]] == [("ours", True)] * 2 + [
        ("libblas.so.3", True)
    ] * 2
    assert found["device"] in table
    assert found["reports"]["ours"]["routines"]["dgemm"]["device_calls"] > 0


def test_bench_catches_a_wrong_library(tmp_path):
    run("cc", "-shared", "-x", "c", "-", "-o", tmp_path / "lazy.so", stdin="void dgemm_(void) {}")
    assert "WRONG" in run(OFFBLAS, "bench", tmp_path / "lazy.so", "--sizes", 40, status=1).stdout


def test_bench_times_resident_data():
    table = run(
        OFFBLAS, "bench", "--resident", "--routines", "sgemm,dgemv,idamin", "--sizes", 300, "--repetitions", 1
    ).stdout
    assert table.count(" ok\n") == 4


def test_info_does_not_send_a_user_of_wsl_to_install_a_driver(tmp_path):
    text = run(OFFBLAS, "info", OCL_ICD_VENDORS=tmp_path, OCL_ICD_FILENAMES="", WSL_DISTRO_NAME="Ubuntu").stdout
    assert "no OpenCL for WSL2" in text
    assert "nvidia-opencl-icd" not in text


def test_info_names_the_library_that_an_old_apptainer_leaves_out(tmp_path):
    def advice():
        settings = {"LD_LIBRARY_PATH": tmp_path, "OCL_ICD_VENDORS": tmp_path, "APPTAINER_CONTAINER": "image.sif"}
        return "Apptainer 1.2.5" in run(OFFBLAS, "info", **settings).stdout

    run("cc", "-x", "c", "-", "-shared", "-o", tmp_path / "libnvidia-opencl.so.1")
    (tmp_path / "libnvidia-nvvm.so.4").write_text("It hides any that the machine has, and does not load.")
    assert advice()
    run("cc", "-x", "c", "-", "-shared", "-o", tmp_path / "libnvidia-nvvm.so.4")
    assert not advice()
