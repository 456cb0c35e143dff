"""tidy.py BUILD: runs clang-tidy on every C++ source, and fails if it finds anything.

Nearly all of its time goes on the system's headers. So the sources of a folder that are compiled alike are joined
into one unit, as in CMake's unity builds, and no two of them may give one name to different things.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def units(build: Path) -> list[tuple[list[str], list[Path]]]:
    """Each one's flags and sources, the largest first. They are the same whether or not the build is a unity build."""
    sources = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        _, *flags, _, output, _, _ = shlex.split(entry["command"])
        parts = re.findall('#include "(.*)"', source.read_text()) if source.parent.name == "Unity" else [source]
        for part in map(Path, parts):
            if not part.is_relative_to(build):
                sources[(output.split(".dir/")[0], *flags)].append(part)
    joined = [(flags, sorted(each)) for (_, *flags), each in sources.items()]
    return sorted(joined, key=lambda unit: -len(unit[1]))


def findings(unit: Path, flags: list[str], sources: list[Path]) -> str:
    lines = [(f"{source}:{at}", line) for source in sources for at, line in enumerate(source.open(), 1)]
    unit.write_text("".join(line for _, line in lines))
    command = ["clang-tidy-14", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(unit), "--", *flags]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    text = re.sub(re.escape(str(unit)) + r":(\d+)", lambda place: lines[int(place[1]) - 1][0], done.stdout)
    return f"{text}clang-tidy failed on {sources[0]} or its neighbours\n" if done.returncode != 0 else ""


def main(build: Path) -> int:
    (build / "tidy").mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = [pool.submit(findings, build / f"tidy/{at}.cpp", *unit) for at, unit in enumerate(units(build))]
    text = "".join(run.result() for run in runs)
    print(text, end="")
    return 1 if text else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
