"""Eight threads of mixed calls, all checked and all on the device."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from stress.test_device_faults import SETTINGS
from support import SOURCE, run


def soak(*arguments):
    settings = {name: value for name, value in SETTINGS.items() if name != "XDG_CONFIG_HOME"}
    outcome = run(sys.executable, SOURCE / "test/stress/soak.py", *arguments, timeout=1200, **settings)
    print(outcome.stdout, outcome.report)
    assert all(counts["device_calls"] > 0 == counts["cpu_calls"] for counts in outcome.report["routines"].values())
    assert outcome.report["cache"]["hits"] > 0 == outcome.report["cache"]["mismatches"]
    assert outcome.stderr == ""
    rounds = [json.loads(line) for line in outcome.stdout.splitlines()]
    assert {(held["events"], held["descriptors"]) for held in rounds} == {(0, rounds[0]["descriptors"])}
    return rounds


def test_mixed_calls_are_all_right():
    soak(4, 500, "d")


def test_memory_is_flat_for_five_minutes_beside_another_process():
    for rounds in ThreadPoolExecutor(2).map(lambda largest: soak(300, largest, "sdcz"), [1500, 500]):
        for name, slack in {"heap_bytes": 1.02, "resident_bytes": 1.1, "mean_buffer_bytes": 1.25}.items():
            assert rounds[-1][name] <= slack * max(held[name] for held in rounds[:2]), name
