"""tidy.py BUILD: runs clang-tidy on every C++ source, and fails if it finds anything.

Nearly all of its time goes on the system's headers. So sources are joined into a few units, as in CMake's unity builds,
and no two sources of a unit may give one name to different things.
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


# Flags that change nothing that clang-tidy sees.
IDLE_FLAGS = re.compile(r"-O.|-fPI[CE]|-D\w+_EXPORTS")


def unit_of(source: Path, target: str, flags: list[str]) -> str:
    """The fronts and the tests go by their targets, and the rest by the libraries that they use."""
    folder = source.relative_to(ROOT).parts[0]
    if "-fno-exceptions" in flags or folder == "test":
        return target
    return "tools" if folder in ("bench", "cli") else "engine"


def units(build: Path) -> list[tuple[list[str], list[Path]]]:
    """Each one's flags and sources, the largest first. They are the same whether or not the build is a unity build."""
    joined: dict[str, tuple[set[str], set[Path]]] = defaultdict(lambda: (set(), set()))
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        _, *flags, _, output, _, _ = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        parts = re.findall('#include "(.*)"', source.read_text()) if source.parent.name == "Unity" else [source]
        for part in map(Path, parts):
            if not part.is_relative_to(build):
                all_flags, sources = joined[unit_of(part, output.split(".dir/")[0], flags)]
                all_flags.update(flag for flag in flags if not IDLE_FLAGS.fullmatch(flag))
                sources.add(part)
    return sorted(
        ((sorted(flags), sorted(sources)) for flags, sources in joined.values()), key=lambda unit: -len(unit[1])
    )


def findings(unit: Path, flags: list[str], sources: list[Path]) -> str:
    lines = [(f"{source}:{at}", line) for source in sources for at, line in enumerate(source.open(), 1)]
    code = "".join(line for _, line in lines)
    unit.write_text(re.sub(r"int main\(", lambda main: f"int main_{main.start()}(", code) if sources[1:] else code)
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
