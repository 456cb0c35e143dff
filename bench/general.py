"""general.py PREFIX [SCALE]: general eigenproblems beside CuPy's, and first calls of NumPy and SciPy beside plain ones.

SCALE multiplies every order.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

from everyday import launchers
from stacks import cells

PROGRAM = Path(__file__).parent / "programs/general_calls.py"
BESIDE_CUPY = [(kind + routine, n) for n in (2048, 4096) for kind in "dz" for routine in ("eig", "eigvals")]
BESIDE_CUPY += [("deig", 8192), ("deigvals", 8192)]
BESIDE_PLAIN = [("eig", 2500), ("schur", 3000), ("sqrtm", 3000), ("lyapunov", 3000), ("pivoted_qr", 3000)]
BESIDE_PLAIN += [("pencil", 2000), ("riccati", 1000)]
BESIDE_PLAIN = [(name, n // part) for name, n in BESIDE_PLAIN for part in (1, 4, 16)]


def main(prefix: str, scale: str = "1") -> None:
    offblas = launchers(Path(prefix))["run"]
    for peer, calls in [("cupy", BESIDE_CUPY if find_spec("cupy") else []), ("plain", BESIDE_PLAIN)]:
        for name, order in calls:
            n = round(order * float(scale))
            ours, theirs = cells(offblas, PROGRAM, name, n)[name], cells([], PROGRAM, name, n, peer)[name]
            print(f"{name:10} {n:5}  offblas {ours:7.3f}  {peer} {theirs:7.3f}  {theirs / ours:5.2f}x", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
