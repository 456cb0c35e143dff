"""The OFFBLAS_ variables and the report."""

import json
import re
import shutil
import sys

import pytest
from support import OFFBLAS, ON_DEVICE, PRELOAD, REFERENCE, SOURCE, python, run


def test_words_are_taken_in_either_case_and_with_spaces():
    outcome = python(
        "multiply()", LD_PRELOAD=PRELOAD, OFFBLAS_MODE=" Device\t", OFFBLAS_CACHE="OFF ", OFFBLAS_MEMORY=" 1.5 gib"
    )
    assert (outcome.calls("dgemm"), outcome.stderr) == ((1, 0), "")


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("OFFBLAS_MEMORY", "lots", "512M"),
        ("OFFBLAS_MEMORY", "8", "unit"),
        ("OFFBLAS_MIN_FLOPS", "-1", "1e4"),
        ("OFFBLAS_CACHE", "on\nand on", "verify"),
        ("OFFBLAS_DEVICE", "no such card", "offblas info"),
        ("OFFBLAS_DEVICE", "17", "offblas info"),
        ("OFFBLAS_FP64", "fast", "emulated"),
        ("OFFBLAS_CPU_BLAS", "/no/such/library.so", "path"),
        ("OFFBLAS_CPU_BLAS", PRELOAD, "another"),
        ("OFFBLAS_MOOD", "device", "OFFBLAS_MODE"),
    ],
)
def test_a_bad_setting_gets_one_line_and_its_default(name, value, allowed):
    outcome = python("multiply(); multiply()", **ON_DEVICE | {name: value})
    (line,) = outcome.stderr.splitlines()
    assert name in line
    assert allowed in line
    assert outcome.calls("dgemm") == (2, 0)


def test_min_flops_divides_the_calls():
    outcome = python("multiply(17); multiply(18)", **ON_DEVICE | {"OFFBLAS_MIN_FLOPS": "1e4"})
    assert (outcome.calls("dgemm"), outcome.reasons("dgemm")) == ((1, 1), {"small": 1})


def test_a_device_is_chosen_by_index_or_by_part_of_its_name():
    name = python("multiply()", **ON_DEVICE, OFFBLAS_DEVICE="0").report["device"]
    assert python("multiply()", **ON_DEVICE, OFFBLAS_DEVICE=name[2:-1].swapcase()).report["device"] == name


def test_a_cap_with_no_room_for_a_tile_leaves_calls_to_the_cpu():
    assert python("multiply()", **ON_DEVICE, OFFBLAS_MEMORY="0").reasons("dgemm") == {"memory_cap": 1}


def test_reference_cblas_coming_back_through_dgemm_counts_once():
    outcome = python("multiply(20)", LD_PRELOAD=PRELOAD, LD_LIBRARY_PATH=REFERENCE.parent)
    assert outcome.calls("dgemm") == (0, 1)


def test_the_report_has_its_fields_and_the_process_id_in_its_name(tmp_path):
    outcome = python(
        "multiply(); os.chdir('/'); print(os.getpid())", cwd=tmp_path, **ON_DEVICE, OFFBLAS_REPORT="r-%p.json"
    )
    report = json.loads((tmp_path / f"r-{outcome.stdout.strip()}.json").read_text())
    assert report["version"] == 1
    dgemm = report["routines"]["dgemm"]
    times = {dgemm.pop(name + "nanoseconds") for name in ("", "wall_", "large_wall_")}
    assert 0 < min(times) == max(times) <= report["busy_nanoseconds"] < report["wall_nanoseconds"]
    assert dgemm.pop("bytes_moved") == report["bytes_to_device"] + report["bytes_from_device"]
    assert [(size["example"], size["calls"]) for size in dgemm.pop("sizes")] == [([300, 300, 300], 1)]
    savings = {"saved_nanoseconds": 0, "estimated_saving_nanoseconds": 0}
    assert dgemm == {"device_calls": 1, "emulated_calls": 0, "cpu_calls": 0, "cpu_reasons": {}, **savings}
    assert report["processes"] == 1
    assert report["cache"] == {"hits": 0, "misses": 0, "mismatches": 0, "resident_bytes": 0, "obstacle": None}
    assert report["bytes_to_device"] >= report["bytes_from_device"] >= 300 * 300 * 8


def test_a_process_that_made_no_call_writes_and_says_nothing():
    outcome = run("true", LD_PRELOAD=PRELOAD, OFFBLAS_MODE="nonsense")
    assert (outcome.report, outcome.stderr) == (None, "")


def with_tuning_file(directory, text, **settings):
    (directory / "offblas").mkdir()
    (directory / "offblas/mine.json").write_text(text)
    return run(OFFBLAS, "info", XDG_CONFIG_HOME=directory, **settings)


def test_a_tuning_file_of_the_first_release_opens_whole(tmp_path):
    released = SOURCE / "test/programs/tuning_version_1.json"
    run(OFFBLAS, "merge", released, "--database", shutil.copytree(SOURCE / "database/devices", tmp_path / "devices"))
    old = json.loads(released.read_text())
    (new,) = [
        sheet
        for sheet in (json.loads(path.read_text()) for path in (tmp_path / "devices").iterdir())
        if sheet["device"] == old["device"]
    ]
    assert old["link"].items() <= new["link"].items()
    assert all(any(entry.items() <= kept.items() for kept in new["kernels"]) for entry in old["kernels"])


def test_a_tuning_files_words_may_have_spaces_around_them(tmp_path):
    text = """{"version": 1, "device": {"type": " CPU "}, "origin": {"kind": " reasoned "},
      "kernels": [{"family": " axpy",
      "precisions": "sd ", "variant": "\\tportable ", "parameters": {"group_size": 64, "vector_width": 1}}]}"""
    outcome = with_tuning_file(tmp_path, text, OFFBLAS_DEVICE="cpu")
    assert re.search(r"axpy +sd +user file", outcome.stdout), outcome.stderr


def test_a_device_type_that_does_not_exist_gets_its_line(tmp_path):
    (line,) = with_tuning_file(tmp_path, '{"version": 1, "device": {"type": "gup"}, "kernels": []}').stderr.splitlines()
    assert '"gup"' in line


@pytest.mark.parametrize(
    ("word", "stream"), [("1", "stderr"), ("True", "stderr"), ("stdout", "stdout"), ("0", ""), ("off", "")]
)
def test_a_word_for_the_report_is_no_file_name(word, stream, tmp_path):
    outcome = python("multiply()", cwd=tmp_path, LD_PRELOAD=PRELOAD, OFFBLAS_REPORT=word)
    assert [name for name in ("stdout", "stderr") if "dgemm" in getattr(outcome, name)] == [stream][: len(stream)]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("launcher", ["LD_PRELOAD={PRELOAD}", "{OFFBLAS} run --"])
@pytest.mark.parametrize(("path", "number"), [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7), ("log", 1)])
def test_a_report_joins_a_log_that_the_program_has_open(launcher, path, number, tmp_path):
    program = f"{sys.executable} -c 'import numpy, os; os.write({number}, b\"today\\n\")'"
    start = launcher.format(PRELOAD=PRELOAD, OFFBLAS=OFFBLAS)
    run("sh", "-c", f"echo yesterday >log; OFFBLAS_REPORT={path} {start} {program} {number}>>log", cwd=tmp_path)
    *lines, report = (tmp_path / "log").read_text().split("\n", 2)
    assert (lines, json.loads(report)["version"]) == (["yesterday", "today"], 1)


def test_a_long_list_in_the_tuning_directory_is_refused(tmp_path):
    """A parser that took quadratic time would need hours."""
    (tmp_path / "offblas").mkdir()
    (tmp_path / "offblas/list.json").write_text(json.dumps([{}] * 1_000_000))
    outcome = python("multiply()", **ON_DEVICE, XDG_CONFIG_HOME=tmp_path)
    assert (outcome.calls("dgemm"), "it is not a tuning file" in outcome.stderr) == ((1, 0), True)
