"""The report of one block of code, as a table."""

from __future__ import annotations

import contextlib
import html
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from offblas._control import report

_HEADINGS = ("routine", "device calls", "CPU calls", "seconds", "MiB moved", "why on the CPU")
_COUNTS = ("device_calls", "cpu_calls", "nanoseconds", "bytes_moved")


class Profile:
    """What the calls did between two reports. `routines` has the counts, under the JSON report's names."""

    def __init__(self) -> None:
        self.device: str | None = None
        self.routines: dict[str, dict[str, Any]] = {}

    def _take(self, before: dict[str, Any], after: dict[str, Any]) -> None:
        self.device = after["device"]
        for name, now in after["routines"].items():
            earlier = before["routines"].get(name, {})
            counts = {key: now[key] - earlier.get(key, 0) for key in _COUNTS}
            counts["cpu_reasons"] = dict(Counter(now["cpu_reasons"]) - Counter(earlier.get("cpu_reasons")))
            if counts["device_calls"] or counts["cpu_calls"]:
                self.routines[name] = counts

    def _title(self) -> str:
        verdict = "" if self.routines else "; no call was large enough to offload"
        return f"offblas: device {self.device or 'none'}{verdict}"

    def _rows(self) -> Iterator[tuple[str, ...]]:
        yield _HEADINGS
        for name, counts in self.routines.items():
            on_device, on_cpu, nanoseconds, moved = (counts[key] for key in _COUNTS)
            reasons = ", ".join(f"{reason}: {calls}" for reason, calls in counts["cpu_reasons"].items())
            yield name, str(on_device), str(on_cpu), f"{nanoseconds / 1e9:.3f}", f"{moved / 2**20:.1f}", reasons

    def __repr__(self) -> str:
        lines = ("{:<12} {:>12} {:>10} {:>8} {:>10}  {}".format(*row).rstrip() for row in self._rows())
        return "\n".join([self._title(), *lines])

    def _repr_html_(self) -> str:
        rows = ""
        for row in self._rows():
            tag = "th" if row is _HEADINGS else "td"
            rows += "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
        return f"<table><caption>{html.escape(self._title())}</caption>{rows}</table>"


@contextlib.contextmanager
def profile(*, quiet: bool = False) -> Iterator[Profile]:
    """Count the calls that all threads make within the block. Unless it is quiet, print them on stderr at its end."""
    result, before = Profile(), report()
    try:
        yield result
    finally:
        result._take(before, report())
        if not quiet:
            print(result, file=sys.stderr)
