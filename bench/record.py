"""record.py BUILD DIRECTORY [NAME]...: records the traces that test/routing replays, of bench/programs/loops.py.

Each program runs on the CPU, then on the device, and then on the device beside the CPU's spinning threads. The last two
are done with the cache off and on, since `device` mode keeps operands that are not worth it. A trace has the first
run's calls, with the times of like calls in the others. test/routing/trace.hpp gives the format.
"""

import ctypes
import itertools
import os
import shutil
import statistics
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


Twins = dict[str, tuple[list[Call], list[Call]]]  # The calm and the crowded calls of each kind.


def run(recorder: ctypes.CDLL, phase: int, one_round: Round, seconds: float) -> list[Call]:
    with tempfile.NamedTemporaryFile("r") as log:
        recorder.record_phase(phase, os.fsencode(log.name))
        repeat(one_round, seconds)
        recorder.record_phase(CPU, os.fsencode(os.devnull))
        rows = (line.split(";") for line in log)
        return [Call(kind, size, int(callers), float(start), float(end)) for kind, size, callers, start, end in rows]


def by_kind(calls: list[Call]) -> dict[str, list[Call]]:
    kinds = defaultdict(list)
    for call in calls:
        kinds[call.kind].append(call)
    return kinds


def on_the_device(recorder: ctypes.CDLL, one_round: Round) -> Twins:
    start = time.monotonic()
    run(recorder, CALM, one_round, 0)
    time.sleep(max(0, start + SECONDS_OF_SPINNING - time.monotonic()))
    calm, crowded = (by_kind(run(recorder, phase, one_round, SECONDS_OF_A_PHASE)) for phase in (CALM, CROWDED))
    return {kind: (calm[kind], crowded[kind]) for kind in calm.keys() & crowded.keys()}


def the_faster(uploading: Twins, resident: Twins) -> Twins:
    def mean(calls: list[Call]) -> float:
        return statistics.fmean(call.seconds() for call in calls)

    return uploading | {
        kind: twins
        for kind, twins in resident.items()
        if kind in uploading and mean(twins[0]) < mean(uploading[kind][0])
    }


def trace_of(on_cpu: list[Call], twins: Twins) -> Iterator[str]:
    calm, crowded = ({kind: itertools.cycle(each[phase]) for kind, each in twins.items()} for phase in (0, 1))
    calls = [call for call in on_cpu if call.kind in twins][:MOST_CALLS]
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
    programs = {name: PROGRAMS[name]() for name in names or PROGRAMS}
    on_cpu, resident = {}, {}
    for name, one_round in programs.items():
        run(recorder, CPU, one_round, 0)
        on_cpu[name] = run(recorder, CPU, one_round, SECONDS_OF_A_PHASE)
        resident[name] = on_the_device(recorder, one_round)
    os.environ["OFFBLAS_CACHE"] = "off"
    ctypes.CDLL(None).offblas_enable()
    for name, one_round in programs.items():
        twins = resident[name]
        if any(float(call.repeated_bytes) > 0 for call in on_cpu[name]):
            twins = the_faster(on_the_device(recorder, one_round), twins)
        lines = list(trace_of(on_cpu[name], twins))
        (directory / f"{name}.txt").write_text("".join(line + "\n" for line in lines))
        print(f"{name}: {len(lines)} lines", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
