"""Watching the staging threads of this process."""

import re
import time
from pathlib import Path


def sleeps():
    """Waits until they are all asleep, and returns how often they have been."""
    while True:
        statuses = (path.read_text() for path in Path("/proc/self/task").glob("*/status"))
        ours = [status for status in statuses if "offblas-copy" in status]
        if all("(sleeping)" in status for status in ours):
            return sum(int(re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)", status)[1]) for status in ours)
        time.sleep(0.001)
