"""Every program, with the parameters that ship for each kind of GPU, through that GPU's compiler.

scripts/compile-for-gpus installs the compilers and runs this. None of them needs a GPU.
"""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BUILD, run

CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-O2", "-w", "-cl-fp32-correctly-rounded-divide-sqrt"]


def compile_each(vendor, architecture, directory, compile_one):
    """PROGRAMS is a pattern for the names, such as gemm_d."""
    run(BUILD / "test/drivers/write_sources", directory, vendor, architecture)
    sources = [path for path in directory.iterdir() if re.search(os.environ.get("PROGRAMS", ""), path.stem)]
    assert sources
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compilations = {source.stem: pool.submit(compile_one, source) for source in sources}
    assert {name: each.exception() for name, each in compilations.items() if each.exception()} == {}


@pytest.mark.parametrize("capability", [75, 80, 86, 89, 90, 100, 120])
def test_nvidia(capability, tmp_path):
    """clang stands in for the front end, which is in the driver. Its latest target's code serves the later ones."""
    (ptxas,) = (BUILD / "compilers").rglob("ptxas")

    def compile_one(source):
        target = ["--target=nvptx64-nvidia-nvcl", "-Dasm=__asm__", f"-march=sm_{min(capability, 86)}"]
        library = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc"]
        code = run(*CLANG, *target, *library, "-S", source, "-o", "-").stdout
        code = re.sub(r"\.version .*\n\.target .*", f".version 8.8\n.target sm_{capability}", code)
        source.with_suffix(".ptx").write_text(code)
        run(ptxas, f"--gpu-name=sm_{capability}", source.with_suffix(".ptx"), "-o", source.with_suffix(".cubin"))

    compile_each("NVIDIA", f"sm_{capability}", tmp_path, compile_one)


@pytest.mark.parametrize(("processor", "architecture"), [("gfx90a", "cdna"), ("gfx1100", "rdna")])
def test_amd(processor, architecture, tmp_path):
    """Debian's library of built-in functions is older than gfx1100, which gets that of its predecessor."""
    root = "/usr/lib/x86_64-linux-gnu"
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"--rocm-path={root}"]
    if processor == "gfx1100":
        switches = ["daz_opt_off", "unsafe_math_off", "finite_only_off", "correctly_rounded_sqrt_on"]
        switches += ["wavefrontsize64_off", "isa_version_1030", "abi_version_400"]
        target.append("-nogpulib")
        for part in ["opencl", "ocml", "ockl", *(f"oclc_{switch}" for switch in switches)]:
            target += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", f"{root}/amdgcn/bitcode/{part}.bc"]
    compile_each("AMD", architecture, tmp_path, lambda source: run(*CLANG, *target, "-c", source, cwd=tmp_path))


@pytest.mark.parametrize(("device", "has_fp64"), [("skl", True), ("tgllp", False), ("dg2", False), ("pvc", True)])
def test_intel(device, has_fp64, tmp_path):
    def compile_one(source):
        if has_fp64 or source.stem[-1] not in "dz":
            run("ocloc", "compile", "-file", source, "-device", device, cwd=tmp_path)

    compile_each("Intel", "", tmp_path, compile_one)
