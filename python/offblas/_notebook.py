"""`%load_ext offblas`, and the `%%offblas` cell magic."""

from __future__ import annotations

from typing import Any

from offblas._control import disable, enable
from offblas._profile import profile


def load_ipython_extension(shell: Any) -> None:
    def offblas(_line: str, cell: str) -> None:
        """Run the cell, and show where its BLAS and LAPACK calls ran."""
        with profile(quiet=True) as calls:
            outcome = shell.run_cell(cell)
        shell.display_pub.publish(*shell.display_formatter.format(calls))
        if not outcome.success:
            raise _Shown

    shell.register_magic_function(offblas, "cell")
    enable()


def unload_ipython_extension(_shell: Any) -> None:
    disable()


class _Shown(Exception):
    """Makes the cell count as failed, without a second traceback."""

    def _render_traceback_(self) -> list[str]:
        return []
