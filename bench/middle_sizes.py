"""middle_sizes.py PREFIX: NumPy's calls at orders 250 to 2000, plain and under `offblas run`, beside CuPy's."""

import sys
from importlib.util import find_spec
from pathlib import Path

from everyday import launchers
from stacks import cells

PROGRAM = Path(__file__).parent / "programs/middle_calls.py"


def main(prefix: str) -> None:
    columns = {
        "plain": cells([], PROGRAM, "numpy"),
        "offblas": cells(launchers(Path(prefix))["run"], PROGRAM, "numpy"),
    }
    if find_spec("cupy"):
        columns["cupy"] = cells([], PROGRAM, "cupy")
    print(f"{'ms':20}", *(f"{name:>8}" for name in columns))
    for name in columns["plain"]:
        print(f"{name:20}", *(f"{1e3 * column[name]:8.2f}" for column in columns.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
