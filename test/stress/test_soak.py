"""Eight threads of mixed calls. SOAK gives soak.py's arguments, such as "300 1500 sdcz"."""

import os
import sys

from stress.test_device_faults import SETTINGS
from support import SOURCE, run


def test_mixed_calls_from_eight_threads_are_all_right():
    settings = {name: SETTINGS[name] for name in ("OFFBLAS_MODE", "TESTED_LAPACK", "OPENBLAS_NUM_THREADS")}
    outcome = run(
        sys.executable, SOURCE / "test/stress/soak.py", *os.environ.get("SOAK", "4 500 d").split(), **settings
    )
    print(outcome.stdout, outcome.report)
    assert all(counts["device_calls"] > 0 == counts["cpu_calls"] for counts in outcome.report["routines"].values())
    assert outcome.report["cache"]["hits"] > 0 == outcome.report["cache"]["mismatches"]
    assert outcome.stderr == ""
