"""The `offblas` command, and `python -m offblas`."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from typing import NoReturn

from offblas._native import COMMAND


def _become(arguments: list[str]) -> NoReturn:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(COMMAND, [str(COMMAND), *arguments])


def prepare(precision: str | None = None) -> None:
    """Compile and check the device's kernels now, so that no later call waits for them.

    `precision` narrows that to some of h, s, d, c and z, as in "s,d". Raises RuntimeError if there is no usable GPU.
    """
    options = ["--precision", precision] if precision else []
    done = subprocess.run([str(COMMAND), "prepare", *options], stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip())


def main() -> NoReturn:
    _become(sys.argv[1:])


def run_python() -> NoReturn:
    """The options of `offblas run` come first, and Python's own arguments follow."""
    arguments, count = sys.argv[1:], 0
    while count < len(arguments) and arguments[count].startswith("--") and arguments[count] != "--":
        count += 1 if arguments[count] in ("--report", "--help", "--version") or "=" in arguments[count] else 2
    rest = arguments[count + (arguments[count : count + 1] == ["--"]) :]
    _become(["run", *arguments[:count], "--", sys.executable, *rest])
