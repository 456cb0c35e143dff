"""Runs Debian's netlib testers against a libblas.so.3, and reads their verdicts from their output.

The testers exit with 0 whatever they find, so a run without its closing line counts as broken.
As a command, this runs LAPACK's suite: see --help.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

SYSTEM = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
# The testers give these singular or extreme matrices, which are for the program's own LAPACK.
DECLINING = ["gecon", "pocon", "trcon", "sycon", "hecon", "sytrf", "hetrf", "sysv", "hesv", "sytri", "hetri", "gels"]
# And these are given graded matrices.
DECLINING += [kind + driver for kind in ("sy", "he") for driver in ("ev", "evd", "evr", "evx", "gv", "gvd", "gvx")]
DECLINING += ["gesvd", "gesdd", "gelsd", "gelss", "gehrd", "geev", "geevx", "gees", "geesx"]
# And these are given matrices near the ends of the range, or equations that are nearly singular.
DECLINING += ["hseqr", "trsyl", "geqp3", "gelsy", "pstrf"]


@dataclass
class Job:
    name: str
    program: Path
    script: str = ""


@dataclass
class Verdict:
    passed: int = 0
    failed: int = 0
    faults: list[str] = field(default_factory=list)  # Anything worse than a missed threshold.
    misses: list[str] = field(default_factory=list)
    device_calls: Counter[str] = field(default_factory=Counter)
    cpu_reasons: Counter[str] = field(default_factory=Counter)
    emulated_calls: int = 0


def with_larger_sizes(script: str) -> str:
    """The level 3 testers stop at 9 as shipped, and accept 65 at most."""
    sizes = r"(?m)^\d+(\s+NUMBER OF VALUES OF N\s*\n)[\d ]+(VALUES OF N)"
    larger, count = re.subn(sizes, r"6\g<1>0 1 2 9 33 65 \g<2>", script)
    if count != 1:
        raise ValueError("the tester's input has changed its form")
    return larger


def blas_job(root: Path, interface: str, precision: str, level: int) -> Job:
    in_c = interface == "cblas"
    program = root / "blas" / (f"x{precision}cblat{level}" if in_c else f"xblat{level}{precision}")
    name = f"{interface}.{precision}{level}"
    if level == 1:
        return Job(name, program)
    script = (root / "blas" / (f"{precision}in{level}" if in_c else f"{precision}blat{level}.in")).read_text()
    return Job(name, program, with_larger_sizes(script) if level == 3 else script)


def lapack_jobs(root: Path) -> list[Job]:
    jobs = [("d.mixed", "xlintstds", "dstest"), ("z.mixed", "xlintstzc", "zctest")]
    for p in "sdcz":
        jobs += [(f"{p}.lin", f"xlintst{p}", f"{p}test"), (f"{p}.rfp", f"xlintstrf{p}", f"{p}test_rfp")]
        common = ["nep", "sep", "se2", "svd", "glm", "gqr", "gsv", "csd", "lse"]
        own = ["ec", "ed", "gg", "gd", "sb", "sg", "bal", "bak", "gbal", "gbak", "bb"]
        jobs += [(f"{p}.{t}", f"xeigtst{p}", t if t in common else p + t) for t in common + own]
    folder = root / "lapack"
    return [Job(name, folder / program, (folder / f"{script}.in").read_text()) for name, program, script in jobs]


def lines_with(pattern: str, text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if re.search(pattern, line)]


def read_blas_output(text: str, level_one: bool) -> Verdict:
    verdict = Verdict(passed=len(lines_with("PASSED THE|- PASS -", text)))
    verdict.faults = lines_with("FAIL|FATAL|SUSPECT|NOT DETECTED|XERBLA WAS CALLED", text)
    if not (verdict.passed if level_one else "END OF TESTS" in text):
        verdict.faults.append("it did not finish")
    return verdict


def read_lapack_output(text: str) -> Verdict:
    verdict = Verdict(passed=sum(map(int, re.findall(r"\(\s*(\d+) tests run\)", text))))
    for failed, total in re.findall(r"(\d+) out of\s+(\d+) tests failed", text):
        verdict.failed += int(failed)
        verdict.passed += int(total) - int(failed)
    verdict.misses = lines_with(r"tests failed|Failure in|ratio =|result +\d+ is|test\( *\d+\) *=", text)
    verdict.faults = lines_with(r"(?i:illegal)|of the error exits \*|XERBLA was|INFO *=|error messages", text)
    if not re.search("End of tests|otal number of examples tested", text):
        verdict.faults.append("it did not finish")
    return verdict


def run_job(job: Job, libblas: Path, root: Path, settings: dict[str, str], timeout: float | None = None) -> Verdict:
    """Uses reference LAPACK, whose every BLAS call reaches `libblas`, and reference BLAS as the CPU BLAS."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (work / "libblas.so.3").symlink_to(libblas.resolve())
        (work / "liblapack.so.3").symlink_to(root / "lapack/liblapack.so.3")
        environment = {
            **os.environ,
            "LD_LIBRARY_PATH": name + os.pathsep + os.environ.get("LD_LIBRARY_PATH", "/"),
            "OFFBLAS_CPU_BLAS": str(root / "blas/libblas.so.3"),
            "OFFBLAS_REPORT": str(work / "report.json"),
            "OFFBLAS_MODE": "device",
            "GFORTRAN_UNBUFFERED_PRECONNECTED": "y",
            **settings,
        }
        with (work / "console.out").open("w") as console:
            try:
                status = subprocess.run(
                    [job.program], input=job.script, text=True, stdout=console, stderr=console,
                    cwd=work, env=environment, timeout=timeout, check=False,
                ).returncode  # fmt: skip
                ending = [f"it exited with {status}"] if status else []
            except subprocess.TimeoutExpired:
                ending = ["it ran out of time"]
        text = "".join(path.read_text(errors="replace") for path in sorted(work.glob("*.out")))
        is_blas = job.program.parent.name == "blas"
        verdict = read_blas_output(text, not job.script) if is_blas else read_lapack_output(text)
        verdict.faults += ending + lines_with("^offblas:", text)
        if (work / "report.json").exists():
            for routine, counts in json.loads((work / "report.json").read_text())["routines"].items():
                verdict.device_calls[routine] += counts["device_calls"]
                verdict.emulated_calls += counts["emulated_calls"]
                declined = counts["cpu_reasons"].pop("special_input", 0) if routine[1:] in DECLINING else 0
                verdict.cpu_reasons.update(counts["cpu_reasons"], **({"declined": declined} if declined else {}))
        return verdict


def raise_stack_limit() -> None:
    """The eigenvalue testers keep their matrices on the stack."""
    _, hard = resource.getrlimit(resource.RLIMIT_STACK)
    wanted = 256 << 20
    resource.setrlimit(resource.RLIMIT_STACK, (wanted if hard < 0 else min(wanted, hard), hard))


TAKEN_OVER = {
    "lin": "getrf getrs gesv getri potrf potrs posv potri trtrs trtri geqrf orgqr ormqr gelsd gelss "
    "gecon pocon trcon sytrf sytrs sysv sycon gels geqrt geqp3 gelsy pstrf",
    "nep": "gehrd orghr hseqr",
    "ed": "geev geevx gees geesx",
    "ec": "trsyl",
    "sep": "syev syevd syevr syevx",
    "sg": "sygv sygvd sygvx",
    "svd": "gesvd gesdd",
}


def taken_over(precision: str, names: str, verdict: Verdict) -> list[str]:
    """Prints the device calls of each LAPACK routine, and returns those that had none."""
    names = re.sub(r"\bsy", "he", names.replace("or", "un")) if precision in "cz" else names
    calls = {name: verdict.device_calls[precision + name] for name in names.split()}
    print("    on the device:", ", ".join(f"{name} {count}" for name, count in calls.items()))
    return [name for name, count in calls.items() if count == 0]


def main() -> int:
    parser = argparse.ArgumentParser(description="Run LAPACK's test suite over offblas.")
    parser.add_argument("libblas", type=Path, help="the libblas.so.3 to test")
    parser.add_argument("--preload", action="store_true", help="it is liboffblas.so, with its LAPACK routines")
    parser.add_argument(
        "--lapack-only", action="store_true", help="every LAPACK call is on the device, and no BLAS call"
    )
    parser.add_argument("--emulated", action="store_true", help="double precision is emulated")
    parser.add_argument("--min-flops", default="1e4", help="smaller calls stay on the CPU (default: 1e4)")
    parser.add_argument("--only", default="", help="a pattern for the jobs' names, such as ^d.lin")
    parser.add_argument("--root", type=Path, default=SYSTEM, help="the folder that holds blas/ and lapack/")
    parser.add_argument("--jobs", type=int, default=1, help="how many testers run at once")
    parser.add_argument("--timeout", type=float, help="seconds for each tester")
    parser.add_argument("--most-misses", type=int, default=135, help="outside real double precision")
    options = parser.parse_args()

    raise_stack_limit()
    root = options.root.resolve()
    jobs = [job for job in lapack_jobs(root) if re.search(options.only, job.name)]
    settings = {"OFFBLAS_MIN_FLOPS": options.min_flops}
    if options.preload:
        settings["LD_PRELOAD"] = str(options.libblas.resolve())
        options.libblas = root / "blas/libblas.so.3"
    if options.lapack_only:
        settings = {"OFFBLAS_MIN_FLOPS": "0", "LD_PRELOAD": f"{options.libblas} {settings['LD_PRELOAD']}"}
    if options.emulated:
        settings["OFFBLAS_FP64"] = "emulated"
    total = Verdict()
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = pool.map(lambda job: run_job(job, options.libblas, root, settings, options.timeout), jobs)
        for job, verdict in zip(jobs, verdicts, strict=True):
            calls = verdict.device_calls.total() if verdict.device_calls else "unknown"  # A killed job has no report.
            print(f"{job.name:8} {verdict.passed:7} passed {verdict.failed:3} missed {calls:9} device calls")
            print("".join(f"    {line}\n" for line in verdict.faults + verdict.misses), end="", flush=True)
            if options.preload and job.name[2:] in TAKEN_OVER:
                tiny = " sytri" if options.lapack_only and job.name[2:] == "lin" else ""  # Larger ones go to sytri2.
                total.faults += taken_over(job.name[0], TAKEN_OVER[job.name[2:]] + tiny, verdict)
            total.passed += verdict.passed
            total.failed += verdict.failed
            total.emulated_calls += verdict.emulated_calls
            total.faults += verdict.faults + (verdict.misses if job.name[0] == "d" and verdict.failed else [])
            total.device_calls += verdict.device_calls
            total.cpu_reasons += verdict.cpu_reasons
    print(f"in all: {total.passed} passed, {total.failed} missed their threshold, {len(total.faults)} faults")
    print(f"device calls: {total.device_calls.total()}, {total.emulated_calls} of them emulated")
    print(f"CPU calls: {dict(total.cpu_reasons)}")
    wanted_calls = total.emulated_calls if options.emulated else total.device_calls.total()
    ran_on_device = wanted_calls > 0 and set(total.cpu_reasons) <= {"small", "operands_overlap", "declined"}
    return 0 if ran_on_device and not total.faults and total.failed <= options.most_misses else 1


if __name__ == "__main__":
    sys.exit(main())
