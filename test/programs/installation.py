"""What every kind of installation must be able to do."""

import re
import sys

from support import PRELUDE, run


def check_readme_example(prefix, directory):
    (directory / "program.py").write_text(PRELUDE + "multiply()\nprint(open('/proc/self/maps').read())")
    command = [prefix / "bin/offblas", "run", "--report", "--", sys.executable, "program.py"]
    outcome = run(*command, cwd=directory, OFFBLAS_MODE="device")
    assert re.search(r"^dgemm +1 +0 ", outcome.stderr, re.MULTILINE)
    assert set(re.findall(r"/\S*/liboffblas\w*\.so", outcome.stdout)) == {
        f"{prefix}/lib/liboffblas.so",
        f"{prefix}/lib/offblas/liboffblas_engine.so",
    }
    assert "Chosen: " in run(prefix / "bin/offblas", "info", cwd=directory).stdout
