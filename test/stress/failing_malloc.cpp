// For LD_PRELOAD: the engine's allocations fail when they are told to.
#include <dlfcn.h>
#include <link.h>

#include "test/stress/control.hpp"

extern "C" {

[[gnu::visibility("default")]] Control* control = nullptr;  // layer.py sets it.

[[gnu::visibility("default")]] char offblas_allocates_by_malloc;

void* __libc_malloc(size_t bytes);

[[gnu::visibility("default")]] void* malloc(size_t bytes) {
  dl_find_object caller{};
  const bool counts = control != nullptr && std::strcmp(control->function.data(), "malloc") == 0 &&
                      _dl_find_object(__builtin_return_address(0), &caller) == 0 &&
                      std::strstr(caller.dlfo_link_map->l_name, "liboffblas_engine") != nullptr;
  return counts && ++control->calls >= control->first ? nullptr : __libc_malloc(bytes);
}
}
