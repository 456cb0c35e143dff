"""`offblas run`."""

import signal
import subprocess
import sys

import pytest
from support import BUILD, OFFBLAS, PRELOAD, PRELUDE, SOURCE, environment, run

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


def test_an_installation_works_after_a_move_to_a_path_with_a_space(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "my tools")
    outcome = numpy_under("--mode", "device", code="multiply()", command=moved / "bin/offblas")
    assert (outcome.calls("dgemm"), outcome.stderr) == ((1, 0), "")


def test_a_prefix_with_a_colon_is_refused_with_the_reason(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "a:b")
    assert "colon" in run(tmp_path / "a:b/bin/offblas", "run", "--", "true", status=1).stderr


def test_a_program_with_address_sanitizer_runs(tmp_path):
    source = """#include <offblas/cblas.h>
int main(void) { double a = 3, c; cblas_dgemm(102, 111, 111, 1, 1, 1, 1, &a, 1, &a, 1, 0, &c, 1); return c != 9; }"""
    run(
        "cc",
        "-fsanitize=address",
        f"-I{SOURCE}/include",
        "-x",
        "c",
        "-",
        "-lblas",
        "-o",
        tmp_path / "main",
        stdin=source,
    )
    outcome = run(OFFBLAS, "run", "--mode", "device", "--", tmp_path / "main", ASAN_OPTIONS="detect_leaks=0")
    assert outcome.calls("dgemm") == (1, 0)
