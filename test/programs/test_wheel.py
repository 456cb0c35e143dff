"""The wheel and the tarball of scripts/package, and pip's own build from a git URL. Needs micromamba."""

import platform
import re
import sys

import pytest
from installation import check_readme_example
from support import ON_DEVICE_FLAGS, SOURCE, run
from workloads import HERE, check_in_process

PACKAGES = SOURCE / "build/packages"


@pytest.fixture(scope="module")
def wheel():
    run(SOURCE / "scripts/package", timeout=3000)
    (path,) = PACKAGES.glob(f"*-py3-none-manylinux_2_28_{platform.machine()}.whl")
    return path


def check_installation(source, directory):
    python = directory / "venv/bin/python"
    run(sys.executable, "-m", "venv", directory / "venv")
    run(python, "-m", "pip", "install", source, "-r", HERE / "requirements.txt", timeout=3000)
    check_in_process(python, cwd=directory, PYTHONPATH="", OFFBLAS_REPORT="")
    example = re.search(r"\$ cat program.py\n(.*?)\$", (SOURCE / "README.md").read_text(), re.DOTALL)[1]
    stack = "assert (np.linalg.inv(2 * np.tile(np.eye(8), (5000, 1, 1))) == np.eye(8) / 2).all()"
    flags = [*ON_DEVICE_FLAGS, "--", python, "-c", example.replace("5000", "500") + stack]
    outcome = run(directory / "venv/bin/offblas", "run", *flags, cwd=directory, PYTHONPATH="")
    assert outcome.on_device() >= {"dgemm", "numpy.solve", "numpy.inv"}
    assert "Chosen: " in run(directory / "venv/bin/offblas", "info").stdout


def test_the_wheel_works_in_a_new_environment(wheel, tmp_path):
    check_installation(wheel, tmp_path)
    (worker,) = tmp_path.glob("venv/**/offblas-worker")
    assert f"{worker.parent}/opencl/libOpenCL.so.1" in run("ldd", worker).stdout


def test_a_git_url_works_in_a_new_environment(tmp_path):
    check_installation(f"git+file://{SOURCE}", tmp_path)


def test_the_wheel_needs_no_newer_glibc_than_its_name_says(wheel):
    shown = " ".join(run(SOURCE / "build/release/python/bin/auditwheel", "show", wheel).stdout.split())
    assert int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', shown)[1]) <= 28


@pytest.mark.usefixtures("wheel")
def test_the_tarball_works_and_needs_no_newer_glibc_either(tmp_path):
    (tarball,) = PACKAGES.glob("*.tar.gz")
    run("tar", "-xf", tarball, "-C", tmp_path, "--strip-components", 1)
    check_readme_example(tmp_path, tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    needs = run("objdump", "-p", *files).stdout
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 28
    assert "libstdc++" not in needs
