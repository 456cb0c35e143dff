"""Each folder includes only from those below it, and so does each of offload's own."""

import re

import pytest
from support import SOURCE

LAYERS = ["processor", "database", "kernels", "driver", "core", "host_cache", "offload", "netlib_api", "cli", "bench"]
OFFLOAD = ["routing", "front", "run", "engine", "worker"]


def text_of(folder):
    return "".join(path.read_text() for path in (SOURCE / folder).rglob("*.[ch]pp"))


@pytest.mark.parametrize("folder", LAYERS)
def test_includes_only_from_below(folder):
    included = set(re.findall(r'#include "([^/"]*)', text_of(folder)))
    assert included
    assert included <= set(LAYERS[: LAYERS.index(folder) + 1])


@pytest.mark.parametrize(
    "folder", [path for path in (SOURCE / "offload").iterdir() if path.is_dir()], ids=lambda path: path.name
)
def test_a_folder_of_offload_includes_only_from_below(folder):
    included = set(re.findall(r'#include "offload/([^/"]*)', text_of(folder)))
    assert included
    assert included <= set(OFFLOAD[: OFFLOAD.index(folder.name) + 1])


def test_routing_has_no_clock_lock_thread_or_file():
    assert set(re.findall(r"#include <(.*)>", text_of("offload/routing"))) <= {"algorithm", "cmath", "map", "utility"}


def test_only_one_folder_knows_the_processor():
    for folder in LAYERS[1:]:
        assert re.findall("__x86_64__|__aarch64__|R_X86_64|R_AARCH64|intrin.h|__builtin_ia32", text_of(folder)) == []
