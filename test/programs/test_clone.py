"""Installing from a clone of the repository's last commit."""

import os
import shutil

from installation import check_readme_example
from support import SOURCE, run


def test_an_installation_from_a_clone_outlives_it(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", SOURCE.as_uri(), clone)
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", "-DBUILD_TESTING=OFF", cwd=clone)
    run("cmake", "--build", "build", "--parallel", len(os.sched_getaffinity(0)), cwd=clone, timeout=3000)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    shutil.rmtree(clone)
    check_readme_example(prefix, tmp_path)
