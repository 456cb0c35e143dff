"""Turning offblas on never changes which library a call reaches."""

import pytest
from support import PRELOAD, run

# A library answers with its own number. The number of a library with 64-bit integers is 64.
LIBRARY = """
void dgetrf_(int* m, int* n, double* a, int* lda, int* pivots, int* info) { *info = NUMBER; }
int isamax_(const long* n) { return NUMBER == 64 ? *n > 0 : 2; }
"""
PLUG_IN = """
void dgetrf_();
void tail_call(long* n, double* a, long* info) { dgetrf_(n, n, a, n, info, info); }
int ask(void) { long n = 2, info = 0; double a[4]; dgetrf_(&n, &n, a, &n, &info, &info); return info; }
"""
HOST = """
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char** words) {
  BEFORE;
  void* plug_in = dlopen("./plug_in.so", FLAGS);
  if (count > 1) ((const char* (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "offblas_enable"))();
  AFTER;
  long n = 2, info = 0;
  double a[4];
  ((void (*)())dlsym(plug_in, "tail_call"))(&n, a, &info);
  printf("%d %ld", ((int (*)(void))dlsym(plug_in, "ask"))(), info);
}
"""
GLOBAL = 'dlopen("./lib1.so", RTLD_NOW | RTLD_GLOBAL)'


def compile_library(directory, name, source, *options):
    command = ["cc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-x", "none", "-Wl,-z,lazy,--no-as-needed,-rpath,."]
    run(*command, "-L.", *options, "-o", name, stdin=source, cwd=directory)


def answers(directory, flags, before="", after="", more=""):
    """Plain, and after enable."""
    macros = [f"-DFLAGS={flags}", f"-DBEFORE={before}", f"-DAFTER={after}", "-DNUMBER=3"]
    run("cc", "-rdynamic", *macros, "-x", "c", "-", "-o", "host", stdin=HOST + more, cwd=directory)
    return [run("./host", *words, cwd=directory, OFFBLAS_REPORT="").stdout for words in ([], [PRELOAD])]


@pytest.fixture(params=[2, 64])
def own(request, tmp_path):
    """The number of the library that the plug-in is linked with."""
    for number in (1, request.param):
        compile_library(tmp_path, f"lib{number}.so", LIBRARY, f"-DNUMBER={number}")
    compile_library(tmp_path, "plug_in.so", PLUG_IN, f"-l{request.param}")
    return request.param


@pytest.mark.parametrize("binding", ["RTLD_LAZY", "RTLD_NOW"])
@pytest.mark.parametrize("is_deep", [False, True])
@pytest.mark.parametrize("rival", ["none", "global", "in the program"])
def test_a_plug_in_keeps_its_library_unless_the_loader_would_give_it_another(own, binding, is_deep, rival, tmp_path):
    flags = binding + " | RTLD_DEEPBIND" * is_deep
    found = answers(tmp_path, flags, GLOBAL * (rival == "global"), more=LIBRARY * (rival == "in the program"))
    right = own if is_deep or rival == "none" else 1 if rival == "global" else 3
    assert found == [f"{right} {right}"] * 2


def test_a_library_that_joins_the_global_scope_later_takes_no_bound_slot(own, tmp_path):
    assert answers(tmp_path, "RTLD_NOW", after=GLOBAL) == [f"{own} {own}"] * 2


def test_a_helper_gets_the_library_of_the_plug_in_that_it_came_with(own, tmp_path):
    compile_library(tmp_path, "libhelper.so", PLUG_IN, "-l1")
    compile_library(tmp_path, "plug_in.so", "", "-lhelper", f"-l{own}")
    assert [each.split()[0] for each in answers(tmp_path, "RTLD_LAZY")] == [str(own)] * 2
