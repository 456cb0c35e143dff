"""stacks.py PREFIX [SCALE]: NumPy's calls on stacks, plain and under `offblas run`, beside CuPy's and PyTorch's.

Each stack has 256 MB times SCALE. A figure is the best of three calls from host arrays, but a plain one is a single
call on an eighth of the stack, scaled up.
"""

import math
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from everyday import launchers

PROGRAM = Path(__file__).parent / "programs/stack_calls.py"


def cells(launcher: list[str], *script: object) -> dict[str, float]:
    """From the lines that it prints, each a name and its seconds."""
    lines = subprocess.check_output([*launcher, sys.executable, *map(str, script)], text=True)
    return {name: float(seconds) for name, seconds in (line.split(": ") for line in lines.splitlines())}


def main(prefix: str, scale: str = "1") -> None:
    offblas = launchers(Path(prefix))["run"]
    ours = cells(offblas, PROGRAM, "numpy", float(scale), 3)
    plain = {name: 8 * seconds for name, seconds in cells([], PROGRAM, "numpy", float(scale) / 8, 1).items()}
    peers = {name: cells([], PROGRAM, name, float(scale), 3) for name in ("cupy", "torch") if find_spec(name)}
    print(f"{'seconds':20}", *(f"{name:>8}" for name in ("plain", "offblas", *peers)))
    for name in ours:
        print(f"{name:20}", *(f"{column[name]:8.4f}" for column in (plain, ours, *peers.values())))
    if peers:
        gains = [min(peer[name] for peer in peers.values()) / ours[name] for name in ours if "complex" not in name]
        print(f"over the better peer: {math.prod(gains) ** (1 / len(gains)):.2f}x, and at least {min(gains):.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
