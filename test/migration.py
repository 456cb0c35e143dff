"""A page that the kernel is moving, as it does to compact memory, counts as changed and so costs a hit."""

import re
from pathlib import Path


def pages_moved():
    return re.findall(r"pgmigrate_\w+ (\d+)", Path("/proc/vmstat").read_text())


def expect_hits(hits, launch):
    """Returns the outcome of a run with exactly so many. One with fewer is repeated only if pages moved during it."""
    for _ in range(3):
        before = pages_moved()
        outcome = launch()
        if outcome.report["cache"]["hits"] >= hits or pages_moved() == before:
            break
    assert outcome.report["cache"]["hits"] == hits, outcome.report["cache"]
    return outcome
