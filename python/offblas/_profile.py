"""The report of one block of code, as a table."""

from __future__ import annotations

import contextlib
import html
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, Dict

from offblas._control import report

_HEADINGS = ("routine", "device calls", "CPU calls", "seconds", "MiB moved", "share", "typical size", "why on the CPU")
_COUNTS = ("device_calls", "cpu_calls", "nanoseconds", "wall_nanoseconds", "bytes_moved")
_OF_LOOPS = ("device_matrices", "cpu_matrices")
_LEAST_SHARE_OF_A_ROW = 0.01  # Of the time in calls, as in the report at exit.

Counts = Dict[str, Any]


def _typical_size(earlier: Counts, now: Counts) -> list[int]:
    before = {tuple(size["example"]): size["nanoseconds"] for size in earlier.get("sizes", [])}
    size = max(now["sizes"], key=lambda each: each["nanoseconds"] - before.get(tuple(each["example"]), 0))
    return list(size["example"])


def _sum(routines: list[Counts]) -> Counts:
    total: Counts = {key: sum(counts[key] for counts in routines) for key in _COUNTS}
    total["cpu_reasons"] = sum((Counter(counts["cpu_reasons"]) for counts in routines), Counter())
    return {**total, "typical_size": []}


class Profile:
    """What the calls did between two reports. `routines` has the counts, under the JSON report's names."""

    def __init__(self) -> None:
        self.device: str | None = None
        self.wall_nanoseconds = 0
        self.routines: dict[str, Counts] = {}

    def _take(self, before: Counts, after: Counts) -> None:
        self.device = after["device"]
        self.wall_nanoseconds = after["wall_nanoseconds"] - before["wall_nanoseconds"]
        for name, now in after["routines"].items():
            earlier = before["routines"].get(name, {})
            counts = {key: now[key] - earlier.get(key, 0) for key in _COUNTS}
            counts.update({key: now[key] - earlier.get(key, 0) for key in _OF_LOOPS if key in now})
            counts["cpu_reasons"] = dict(Counter(now["cpu_reasons"]) - Counter(earlier.get("cpu_reasons")))
            if now["sizes"] and (counts["device_calls"] or counts["cpu_calls"]):
                self.routines[name] = {**counts, "typical_size": _typical_size(earlier, now)}

    def _title(self) -> str:
        verdict = "" if self.routines else "; no call was large enough to offload"
        return f"offblas: device {self.device or 'none'}{verdict}"

    def _row(self, name: str, counts: Counts) -> tuple[str, ...]:
        return (
            name,
            str(counts["device_calls"]),
            str(counts["cpu_calls"]),
            f"{counts['wall_nanoseconds'] / 1e9:.3f}",
            f"{counts['bytes_moved'] / 2**20:.1f}",
            f"{counts['wall_nanoseconds'] / max(self.wall_nanoseconds, 1):.0%}",
            "x".join(map(str, counts["typical_size"])),
            "  ".join(f"{reason}: {calls}" for reason, calls in counts["cpu_reasons"].items()),
        )

    def _rows(self) -> Iterator[tuple[str, ...]]:
        yield _HEADINGS
        least = _LEAST_SHARE_OF_A_ROW * sum(counts["wall_nanoseconds"] for counts in self.routines.values())
        others = []
        for name, counts in sorted(self.routines.items(), key=lambda item: -item[1]["wall_nanoseconds"]):
            if counts["device_calls"] or counts["wall_nanoseconds"] >= least:
                yield self._row(name, counts)
            else:
                others.append(counts)
        if others:
            yield self._row("1 other" if len(others) == 1 else f"{len(others)} others", _sum(others))

    def __repr__(self) -> str:
        lines = (
            f"{name} {calls:>{24 - len(name)}}" + " {:>10} {:>8} {:>10} {:>6}  {:<18}  {}".format(*rest).rstrip()
            for name, calls, *rest in self._rows()
        )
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
