"""`python -m offblas [OPTIONS] script.py [ARGUMENTS]` runs the script under `offblas run`."""

from offblas._command import run_python

run_python()
