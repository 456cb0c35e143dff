"""in_turns.py OFFBLAS CASES COMMAND...: times each case of a LAPACK benchmark with and without offblas, in turns.

A host's speed drifts, so two processes take short turns, and a pair's ratio is the median of its turns' own. The
one that waits is stopped, since the threads of its BLAS would spin. Even two plain processes differ by several percent
for as long as they live. So the figure is the median of several pairs, and its noise is their interquartile range.
"""

import json
import signal
import statistics
import subprocess
import sys
import time

PAIRS = 7
LEAST_TURNS, MOST_TURNS, CASE_SECONDS = 2, 16, 0.2


def take_turn(process: "subprocess.Popen[str]", case: str) -> float:
    assert process.stdin
    assert process.stdout
    process.send_signal(signal.SIGCONT)
    print(case, file=process.stdin, flush=True)
    seconds: float = json.loads(process.stdout.readline())[case]
    process.send_signal(signal.SIGSTOP)
    return seconds


def compare(plain: "subprocess.Popen[str]", auto: "subprocess.Popen[str]", case: str) -> tuple[float, float]:
    """The plain process's seconds, and the ratio of the other's to them."""
    for _ in range(2):  # For the router to learn from.
        take_turn(auto, case)
    turns: list[tuple[float, float]] = []
    end = time.monotonic() + CASE_SECONDS
    while len(turns) < LEAST_TURNS or (len(turns) < MOST_TURNS and time.monotonic() < end):
        turns.append((take_turn(plain, case), take_turn(auto, case)))
    return statistics.median(alone for alone, _ in turns), statistics.median(ours / alone for alone, ours in turns)


def compare_in_a_new_pair(offblas: str, cases: list[str], command: tuple[str, ...]) -> list[tuple[float, float]]:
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
        return [compare(plain, auto, case) for case in cases]
    finally:
        plain.kill()
        auto.kill()


def main(offblas: str, cases: str, *command: str) -> None:
    pairs = [compare_in_a_new_pair(offblas, cases.split(","), command) for _ in range(PAIRS)]
    for case, *results in zip(cases.split(","), *pairs, strict=True):
        low, ratio, high = statistics.quantiles(ratio for _, ratio in results)
        alone = round(statistics.median(alone for alone, _ in results), 7)
        print(json.dumps({"case": case, "alone": alone, "auto": round(ratio, 3), "noise": round(high - low, 3)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
