"""record.py BUILD DIRECTORY [NAME]...: records the traces that test/routing replays, of bench/programs/loops.py.

Each program runs on the CPU, then on the device, and then on the device beside the CPU's spinning threads. A trace
has the first run's calls, with the times of like calls in the others. test/routing/trace.hpp gives the format.
"""

import ctypes
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from programs.loops import PROGRAMS, Round, repeat

CPU, CALM, CROWDED = range(3)
SECONDS_OF_A_PHASE = 0.25
SECONDS_OF_SPINNING = 0.12
MOST_CALLS = 200


@dataclass
class Call:
    kind: str
    repeated_bytes: str
    callers: int
    start: float
    end: float

    def seconds(self) -> float:
        """Of its side's time, which it shares with other callers."""
        return (self.end - self.start) / self.callers


def run(recorder: ctypes.CDLL, phase: int, one_round: Round, seconds: float) -> list[Call]:
    with tempfile.NamedTemporaryFile("r") as log:
        recorder.record_phase(phase, os.fsencode(log.name))
        repeat(one_round, seconds)
        recorder.record_phase(CPU, os.fsencode(os.devnull))
        rows = (line.split(";") for line in log)
        return [Call(kind, size, int(callers), float(start), float(end)) for kind, size, callers, start, end in rows]


def by_kind(calls: list[Call]) -> dict[str, Iterator[Call]]:
    kinds = defaultdict(list)
    for call in calls:
        kinds[call.kind].append(call)
    return {kind: itertools.cycle(each) for kind, each in kinds.items()}


def trace_of(recorder: ctypes.CDLL, one_round: Round) -> Iterator[str]:
    run(recorder, CPU, one_round, 0)
    on_cpu = run(recorder, CPU, one_round, SECONDS_OF_A_PHASE)
    start = time.monotonic()
    run(recorder, CALM, one_round, 0)
    time.sleep(max(0, start + SECONDS_OF_SPINNING - time.monotonic()))
    calm, crowded = (by_kind(run(recorder, phase, one_round, SECONDS_OF_A_PHASE)) for phase in (CALM, CROWDED))
    calls = [call for call in on_cpu if call.kind in calm and call.kind in crowded][:MOST_CALLS]
    kinds = list(dict.fromkeys(call.kind for call in calls))
    yield from (f"kind {kind}" for kind in kinds)
    for before, call in itertools.pairwise(calls[:1] + calls):
        twin = next(calm[call.kind])
        times = max(0, call.start - before.end), call.seconds(), twin.seconds(), next(crowded[call.kind]).seconds()
        microseconds = " ".join(str(round(1e6 * seconds)) for seconds in times)
        yield f"call {kinds.index(call.kind)} {call.callers} {twin.repeated_bytes} {microseconds}"


def main(build: Path, directory: Path, names: list[str]) -> None:
    if "RECORDER" not in os.environ:
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(build / "lib", copy, symlinks=True, dirs_exist_ok=True)
            engine = Path(copy, "offblas/liboffblas_engine.so")
            engine.rename(engine.with_name("real_engine.so"))
            shutil.copy(build / "bench/librecorder.so", engine)
            settings = {"LD_PRELOAD": f"{copy}/liboffblas.so", "OFFBLAS_MODE": "device", "OFFBLAS_MIN_FLOPS": "1e6"}
            subprocess.check_call([sys.executable, *sys.argv], env=os.environ | settings | {"RECORDER": str(engine)})
        return
    recorder = ctypes.CDLL(os.environ["RECORDER"])
    for name in names or PROGRAMS:
        lines = list(trace_of(recorder, PROGRAMS[name]()))
        (directory / f"{name}.txt").write_text("".join(line + "\n" for line in lines))
        print(f"{name}: {len(lines)} lines", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
