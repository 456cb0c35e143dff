"""Watching a process that is not a child."""

import time
from pathlib import Path


def is_running(process):
    try:
        return "(zombie)" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


def wait_for_end(process, seconds=20):
    limit = time.monotonic() + seconds
    while is_running(process):
        assert time.monotonic() < limit, f"process {process} goes on"
        time.sleep(0.005)
