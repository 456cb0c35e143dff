"""Our processes keep out of the memory that a program may need. These tests need user namespaces."""

import sys

import pytest
from stress.slow_blas import PRODUCT, settings_in
from stress.test_worker import RINGS, WORKERS
from support import OFFBLAS, ON_DEVICE_FLAGS, PRELUDE, run

LAYER = "from stress.layer import control\n"


def machine_with(mebibytes, directory):
    """The start of a command for which the machine seems to have so much memory left."""
    (directory / "meminfo").write_text(f"MemAvailable: {mebibytes << 10} kB\n")
    mount = f'mount --bind {directory}/meminfo /proc/meminfo && exec "$@"'
    return "unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"


def test_auto_starts_no_helper_where_little_is_left(tmp_path):
    code = LAYER + PRODUCT + "for _ in range(3): assert not product(1)\nassert control.workers == 0"
    outcome = run(*machine_with(900, tmp_path), sys.executable, "-c", code, **settings_in(tmp_path))
    assert outcome.reasons("dgemm")["memory_cap"] > 0


@pytest.mark.parametrize(("mebibytes", "has_compilers"), [(1100, False), (2100, True)])
def test_the_worker_compiles_by_itself_where_only_it_fits(mebibytes, has_compilers, tmp_path):
    code = LAYER + PRODUCT + "until(lambda: product(1)); print(control.workers > 1)"
    outcome = run(*machine_with(mebibytes, tmp_path), sys.executable, "-c", code, **settings_in(tmp_path))
    assert (outcome.calls("dgemm")[0], outcome.stdout) == (1, f"{has_compilers}\n")


def test_a_spare_ends_as_memory_runs_short(tmp_path):
    code = f"""
from stress.processes import wait_for_end
spare = workers()[0]
await_rings(True)
with open("{tmp_path}/meminfo", "a") as figures: figures.write("MemAvailable: 900000 kB\\n")
wait_for_end(spare, 30), await_rings(False)
multiply()
"""
    command = OFFBLAS, "run", *ON_DEVICE_FLAGS, "--", sys.executable, "-c", PRELUDE + WORKERS + RINGS + code
    assert run(*machine_with(9000, tmp_path), *command, timeout=60).calls("dgemm") == (1, 0)
