"""HPL and ScaLAPACK on two ranks, with a PoCL device for each."""

import json
import re
from pathlib import Path

import pytest
from support import BUILD, OFFBLAS, ON_DEVICE_FLAGS, REFERENCE, Outcome, run

LAUNCHERS = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"],
    "mpich": ["mpirun.mpich"],
}
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread", "OFFBLAS_DEVICE": "pthread", "OPENBLAS_NUM_THREADS": 1}


def write_input(path, example, values):
    """These inputs have a line for each setting: its value, then a label."""
    text = Path(example).read_text()
    for label, value in values.items():
        text, count = re.subn(rf"^[\d \t]+(?={label}\s*$)", f"{value} ", text, flags=re.MULTILINE)
        assert count == 1, label
    path.write_text(text)


def on_two_ranks(mpi, program, directory, report, reports, prefix=()):
    ranks = [*prefix, OFFBLAS, "run", *ON_DEVICE_FLAGS, "--report-file", directory / report, "--", program]
    output = run(*LAUNCHERS[mpi], "-np", 2, *ranks, cwd=directory, **TWO_DEVICES).stdout
    assert sorted(path.name for path in directory.glob("report*")) == reports
    outcomes = [Outcome("", "", json.loads((directory / name).read_text())) for name in reports]
    assert [outcome.report["rank"] for outcome in outcomes] == [0, 1]
    assert outcomes[0].report["device_index"] != outcomes[1].report["device_index"]
    for outcome in outcomes:
        assert outcome.on_device() >= {"dgemm", "dtrsm"}
    return output


def test_hpl_passes_its_residual_check(tmp_path):
    write_input(tmp_path / "hpccinf.txt", "/usr/share/doc/hpcc/examples/_hpccinf.txt", {"Ns": 500, "Ps": 1, "Qs": 2})
    on_two_ranks("openmpi", "hpcc", tmp_path, "report.%r.json", ["report.0.json", "report.1.json"])
    results = (tmp_path / "hpccoutf.txt").read_text()
    assert re.search(r"^\|\|Ax-b\|\|.* PASSED$", results, re.MULTILINE)
    assert "\nSuccess=1\n" in results
    assert "FAILED" not in results


@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_scalapacks_lu_passes_its_residual_checks(mpi, tmp_path):
    tests = REFERENCE.parents[1] / f"scalapack/{mpi}-tests"
    settings = {
        "number of problems sizes": 2,
        "values of M": "300 257",
        "values of N": "300 257",
        "number of NB's": 1,
        "values of NB": 48,
        "number of NRHS's": 1,
        "values of NRHS": 3,
        "Number of NBRHS's": 1,
        "values of NBRHS": 3,
        "number of process grids .*": 2,
        "values of P": "1 2",
        "values of Q": "2 1",
    }
    write_input(tmp_path / "LU.dat", tests / "LU.dat", settings)
    mended = ["env", f"LD_PRELOAD={BUILD / 'test/programs/libmend_pdlacon.so'}"]
    output = on_two_ranks(mpi, tests / "xdlu", tmp_path, "report.json", ["report.json", "report.json.1"], mended)
    assert " 4 tests completed and passed residual checks" in output
    assert " 0 tests completed and failed residual checks" in output
