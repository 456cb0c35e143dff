// For LD_PRELOAD: the OpenCL function that FAIL_FUNCTION names fails from its FAIL_AT-th call on.
#include <dlfcn.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace {

using Word = std::uintptr_t;
constexpr int out_of_resources = -5;

// Every argument of these functions is a word, and none takes more than fourteen.
template <class... Words>
int call_or_fail(const char* name, Words... words) {
  static std::atomic<long> calls = 0;
  if (std::strcmp(name, std::getenv("FAIL_FUNCTION")) == 0 && ++calls >= std::atol(std::getenv("FAIL_AT")))
    return out_of_resources;
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return reinterpret_cast<int (*)(Words...)>(dlsym(loader, name))(words...);
}

}  // namespace

#define INTERPOSE(name)                                                                                      \
  extern "C" [[gnu::visibility("default")]] int name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, \
                                                     Word h, Word i, Word j, Word k, Word l, Word m,         \
                                                     Word n) {                                               \
    return call_or_fail(#name, a, b, c, d, e, f, g, h, i, j, k, l, m, n);                                    \
  }

INTERPOSE(clBuildProgram)
INTERPOSE(clEnqueueNDRangeKernel)
INTERPOSE(clFlush)
