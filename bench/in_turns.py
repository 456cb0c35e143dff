"""in_turns.py OFFBLAS CASES COMMAND...: times each case of a LAPACK benchmark with and without offblas, in turns.

A host's speed drifts, so two processes take short turns, and the figure is the median of the turns' own ratios. The
one that waits is stopped, since the threads of its BLAS would spin.
"""

import json
import signal
import statistics
import subprocess
import sys
import time

LEAST_TURNS, MOST_TURNS, CASE_SECONDS = 4, 16, 0.6


def take_turn(process: "subprocess.Popen[str]", case: str) -> float:
    assert process.stdin
    assert process.stdout
    process.send_signal(signal.SIGCONT)
    print(case, file=process.stdin, flush=True)
    seconds: float = json.loads(process.stdout.readline())[case]
    process.send_signal(signal.SIGSTOP)
    return seconds


def compare(plain: "subprocess.Popen[str]", auto: "subprocess.Popen[str]", case: str) -> dict[str, float]:
    for _ in range(2):  # For the router to learn from.
        take_turn(auto, case)
    turns: list[tuple[float, float]] = []
    end = time.monotonic() + CASE_SECONDS
    while len(turns) < LEAST_TURNS or (len(turns) < MOST_TURNS and time.monotonic() < end):
        turns.append((take_turn(plain, case), take_turn(auto, case)))
    low, ratio, high = statistics.quantiles(ours / alone for alone, ours in turns)
    alone = statistics.median(alone for alone, _ in turns)
    return {"alone": round(alone, 7), "auto": round(ratio, 3), "noise": round(high - low, 3)}


def main(offblas: str, cases: str, *command: str) -> None:
    plain, auto = (
        subprocess.Popen(
            [*prefix, *command, "--cases", "-", "--seconds", "0.005"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for prefix in ([], [offblas, "run", "--"])
    )
    try:
        for case in cases.split(","):
            print(json.dumps({"case": case, **compare(plain, auto, case)}), flush=True)
    finally:
        plain.kill()
        auto.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
