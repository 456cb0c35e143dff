"""Each folder includes only from those below it."""

import re

import pytest
from support import SOURCE

LAYERS = ["database", "kernels", "driver", "core", "host_cache", "offload", "netlib_api", "cli", "bench"]


@pytest.mark.parametrize("folder", LAYERS)
def test_includes_only_from_below(folder):
    text = "".join(path.read_text() for path in (SOURCE / folder).rglob("*.[ch]pp"))
    included = set(re.findall(r'#include "([^/"]*)', text))
    assert included
    assert included <= set(LAYERS[: LAYERS.index(folder) + 1])
