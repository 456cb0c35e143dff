// For LD_AUDIT: makes the machine look as if it had no BLAS but ours.
#include <link.h>

#include <cstring>

#pragma GCC visibility push(default)
extern "C" {

unsigned la_version(unsigned version) { return version; }

char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned /*flag*/) {
  const char* file = std::strrchr(name, '/');
  const bool is_blas =
      file != nullptr && (std::strstr(file, "blas") != nullptr || std::strstr(file, "blis") != nullptr ||
                          std::strstr(file, "mkl") != nullptr);
  return is_blas && std::strstr(name, "/offblas/") == nullptr ? nullptr : const_cast<char*>(name);
}
}
#pragma GCC visibility pop
