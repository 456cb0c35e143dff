// bin/offblas. The tool proper links the OpenCL loader, and without one could not even say what is missing.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

int main(int /*count*/, char** arguments) {
  if (dlopen("libOpenCL.so.1", RTLD_LAZY) == nullptr) {
    std::fprintf(stderr,
                 "offblas: there is no OpenCL loader, so every call stays on the CPU (%s).\n"
                 "  Install it and your GPU's OpenCL driver: apt install ocl-icd-libopencl1\n",
                 dlerror());
    return 1;
  }
  std::error_code shows_below;
  const auto tool =
      std::filesystem::canonical("/proc/self/exe", shows_below).parent_path() / "../lib/offblas/offblas-tool";
  execv(tool.c_str(), arguments);
  std::perror(tool.c_str());
  return 1;
}
