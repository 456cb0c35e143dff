// bin/offblas. It serves `run` itself, and hands the other commands to the tool proper. That links the OpenCL
// loader, and without one could not even say what is missing.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>

#include "cli/run.hpp"

int main(int count, char** arguments) try {
  const auto libraries = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib";
  if (count > 1 && std::string_view(arguments[1]) == "run") {
    return offblas::run_program(libraries / "liboffblas.so", count - 1, arguments + 1);
  }
  if (dlopen("libOpenCL.so.1", RTLD_LAZY) == nullptr) {
    std::fprintf(stderr,
                 "offblas: there is no OpenCL loader, so every call stays on the CPU (%s).\n"
                 "  Install it and your GPU's OpenCL driver: apt install ocl-icd-libopencl1\n",
                 dlerror());
    return 1;
  }
  const auto tool = libraries / "offblas/offblas-tool";
  execv(tool.c_str(), arguments);
  throw std::system_error(errno, std::generic_category(), tool.string());
} catch (const std::exception& error) {
  std::fprintf(stderr, "offblas: %s\n", error.what());
  return 1;
}
