"""`offblas run`."""

import signal
import subprocess
import sys

import pytest
from support import BUILD, OFFBLAS, PRELOAD, PRELUDE, environment, run

BOTH_WAYS = pytest.mark.parametrize("flags", [[], ["--report"]], ids=["plain", "reporting"])


def numpy_under(*flags, code, command=OFFBLAS, **variables):
    return run(command, "run", *flags, "--", sys.executable, "-c", PRELUDE + code, **variables)


def test_flags_are_the_settings():
    outcome = numpy_under("--mode", "device", "--min-flops", "1e4", code="multiply(17); multiply(18)")
    assert outcome.calls("dgemm") == (1, 1)


def test_a_bad_flag_or_a_missing_program_is_named():
    assert "auto, device or cpu" in run(OFFBLAS, "run", "--mode", "fast", "--", "true", status=105).stderr
    assert "-- PROGRAM" in run(OFFBLAS, "run", "true", status=106).stderr
    assert "no-such-program" in run(OFFBLAS, "run", "--", "no-such-program", status=127).stderr


@BOTH_WAYS
def test_arguments_input_status_and_other_preloads_pass_through(flags):
    script = 'printf "[%s]" "$@" "$LD_PRELOAD"; cat; exit 42'
    command = ["sh", "-c", script, "sh", "--help", "", "a b", "--"]
    outcome = run(OFFBLAS, "run", *flags, "--", *command, stdin="in", status=42, LD_PRELOAD="libm.so.6")
    assert outcome.stdout == f"[--help][][a b][--][libm.so.6:{PRELOAD.resolve()}]in"


@BOTH_WAYS
def test_a_signal_reaches_the_program_and_its_death_shows(flags):
    code = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print(flush=True)
signal.sigwait([signal.SIGUSR1])
os.kill(os.getpid(), signal.SIGTERM)
"""
    command = [OFFBLAS, "run", *flags, "--", sys.executable, "-c", code]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        program.send_signal(signal.SIGUSR1)
        assert program.wait(timeout=120) == -signal.SIGTERM


def test_the_report_adds_up_every_process():
    code = "multiply(256)\nif os.fork(): os.wait()\nelse: multiply(256)"
    text = numpy_under("--report", "--mode", "device", "--min-flops", "10", code=code).stderr
    (row,) = [line.split() for line in text.splitlines() if line.startswith("dgemm")]
    assert "2 processes" in text
    assert row[1:3] + row[4:] == ["1", "1", "1.5", "forked:", "1"]
    assert float(row[3]) > 0


def test_the_report_says_why_nothing_happened(tmp_path):
    assert "no BLAS call was seen" in run(OFFBLAS, "run", "--report", "--", "true").stderr
    assert "too small" in numpy_under("--report", code="multiply(8)").stderr
    (tmp_path / "libOpenCL.so.1").write_text("not a library")
    assert "OpenCL could not be loaded" in numpy_under("--report", code="multiply()", LD_LIBRARY_PATH=tmp_path).stderr


def test_an_installation_works_after_a_move_to_a_path_with_a_space(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "my tools")
    outcome = numpy_under("--mode", "device", code="multiply()", command=moved / "bin/offblas")
    assert (outcome.calls("dgemm"), outcome.stderr) == ((1, 0), "")
