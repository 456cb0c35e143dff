"""large.py PREFIX [SCALE [CAP]]: calls on the whole device, within a memory cap, and on two workers that share it."""

import sys
from pathlib import Path

from stacks import cells

PROGRAM = Path(__file__).parent / "programs/large_calls.py"


def main(prefix: str, scale: str = "1", cap: str = "2G") -> None:
    ways = {"whole": [], "capped": ["--memory", cap], "two workers": ["--device", "gpu,gpu"]}
    launcher = [f"{prefix}/bin/offblas", "run", "--mode", "device", "--min-flops", "1e6"]
    print(f"{'seconds':8}", *(f"{way:>12}" for way in ways))
    for name in ("dgesv", "dposv", "dgeqrf", "dgelsd", "dgemm"):
        times = [cells([*launcher, *flags, "--"], PROGRAM, scale, name)[name] for flags in ways.values()]
        print(f"{name:8}", *(f"{seconds:12.3f}" for seconds in times), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
