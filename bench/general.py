"""general.py PREFIX TABLE [SCALE]: general eigenproblems and their kin, under `offblas run` and beside a peer.

The table `cupy` has second calls beside CuPy's. `plain` has first calls beside those of plain NumPy and SciPy, and
`smaller` has the same at lower orders, as medians of three. SCALE multiplies every order.
"""

import statistics
import sys
from pathlib import Path

from everyday import launchers
from stacks import cells

PROGRAM = Path(__file__).parent / "programs/general_calls.py"
REPEATED = [(kind + routine, n) for n in (2048, 4096) for kind in "dz" for routine in ("eig", "eigvals")]
REPEATED += [("deig", 8192), ("deigvals", 8192)]
FIRST = [("eig", 2500), ("schur", 3000), ("sqrtm", 3000), ("lyapunov", 3000), ("pivoted_qr", 3000)]
FIRST += [("pencil", 2000), ("riccati", 1000)]

# The peer, the turns and the calls.
TABLES = {
    "cupy": ("cupy", 1, REPEATED),
    "plain": ("plain", 1, FIRST),
    "smaller": ("plain", 3, [(name, n // part) for name, n in FIRST for part in (4, 16)]),
}


def main(prefix: str, table: str, scale: str = "1") -> None:
    offblas = launchers(Path(prefix))["run"]
    peer, turns, calls = TABLES[table]
    for name, order in calls:
        n = round(order * float(scale))
        pairs = [
            (cells(offblas, PROGRAM, name, n)[name], cells([], PROGRAM, name, n, peer)[name]) for _ in range(turns)
        ]
        ours, theirs = zip(*pairs, strict=True)
        gain = statistics.median(theirs) / statistics.median(ours)
        figures = (" ".join(f"{seconds:8.4f}" for seconds in sorted(times)) for times in (ours, theirs))
        print(f"{name:10} {n:5}  offblas {next(figures)}  {peer} {next(figures)}  {gain:5.2f}x", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
