"""The tarball and the .deb, and the files by which other builds find an installation."""

import shlex

import pytest
from installation import check_readme_example
from support import BUILD, REFERENCE, SOURCE, python, run

EXAMPLE = SOURCE / "test/programs/example.c"
MULTIARCH = REFERENCE.parents[1].name
GROUP = f"libblas.so.3-{MULTIARCH}"
OURS = "/usr/lib/offblas/libblas.so.3"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory)
    return directory


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("unpacked")
    (tarball,) = packages.glob("*.tar.gz")
    run("tar", "-xf", tarball, "-C", prefix, "--strip-components", 1)
    return prefix


def check_linked_example(program):
    outcome = run(program, OFFBLAS_MODE="device")
    assert outcome.stdout.startswith("7 10 15 22\n")
    assert outcome.calls("dgemm") == (1, 0)


def test_the_tarball_runs_the_readmes_example(unpacked, tmp_path):
    check_readme_example(unpacked, tmp_path)


def test_pkg_config_links_a_program(unpacked, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "offblas", PKG_CONFIG_PATH=unpacked / "lib/pkgconfig").stdout
    assert str(unpacked) in flags
    run("cc", EXAMPLE, *shlex.split(flags), "-o", tmp_path / "example")
    check_linked_example(tmp_path / "example")
    assert "OFFBLAS_CBLAS_H" in run("cc", "-E", "-dM", *shlex.split(flags), "-", stdin="#include <cblas.h>").stdout


def test_cmake_links_a_program(unpacked, tmp_path):
    version = run(unpacked / "bin/offblas", "run", "--version").stdout.split()[-1]
    (tmp_path / "CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.22)
project(example C)
find_package(offblas {version} REQUIRED)
add_executable(example "{EXAMPLE}")
target_link_libraries(example PRIVATE offblas::blas)
install(TARGETS example DESTINATION bin)
""")
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={unpacked}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    run("cmake", "--install", "build", "--prefix", tmp_path, cwd=tmp_path)
    check_linked_example(tmp_path / "bin/example")


class Root:
    """A directory for dpkg to treat as the system, with the reference BLAS as its one alternative."""

    def __init__(self, path):
        self.path = path
        for directory in "var/lib/dpkg/alternatives", "var/log", "etc/alternatives", f".{REFERENCE.parent}":
            (path / directory).mkdir(parents=True)
        (path / f".{REFERENCE}").touch()
        self.alternatives("--install", f"/usr/lib/{MULTIARCH}/libblas.so.3", GROUP, REFERENCE, 10)

    def dpkg(self, *arguments):
        forced = "--force-not-root,script-chrootless,depends,bad-path"
        run("dpkg", f"--root={self.path}", f"--log={self.path}/var/log/dpkg.log", forced, *arguments)

    def alternatives(self, *arguments):
        return run("update-alternatives", "--root", self.path, *arguments).stdout.splitlines()


@pytest.fixture
def deb(packages):
    (path,) = packages.glob("*.deb")
    return path


@pytest.fixture
def root(deb, tmp_path):
    root = Root(tmp_path / "root")
    root.dpkg("--install", deb)
    return root


def test_the_deb_runs_the_readmes_example(root, tmp_path):
    check_readme_example(root.path / "usr", tmp_path)


def test_the_deb_offers_its_library_without_taking_over(root):
    assert {f"Alternative: {OURS}", f"Value: {REFERENCE}"} <= set(root.alternatives("--query", GROUP))


def test_the_choice_of_our_library_survives_an_upgrade_and_ends_with_removal(root, deb):
    root.alternatives("--set", GROUP, OURS)
    root.dpkg("--install", deb)
    assert f"Value: {OURS}" in root.alternatives("--query", GROUP)
    root.dpkg("--remove", "offblas")
    assert root.alternatives("--list", GROUP) == [str(REFERENCE)]
    assert f"Value: {REFERENCE}" in root.alternatives("--query", GROUP)
    assert not list(root.path.glob("usr/**/*offblas*"))


def test_the_library_finds_its_engine_through_an_alternatives_link(root, tmp_path):
    (tmp_path / "libblas.so.3").symlink_to(root.path / f".{OURS}")
    assert python("multiply()", LD_LIBRARY_PATH=tmp_path, OFFBLAS_MODE="device").calls("dgemm") == (1, 0)
