// A handler is taken for a driver's if it lies in a library that was not loaded before.
#include "offload/engine/signal_handlers.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <vector>

namespace offblas {
namespace {

// By their addresses. Nothing may throw while the loader holds its lock.
std::vector<ElfW(Addr)> loaded_libraries() {
  std::vector<ElfW(Addr)> bases;
  bases.reserve(1 << 14);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* into) {
        auto& list = *static_cast<decltype(bases)*>(into);
        list.push_back(info->dlpi_addr);
        return list.size() < list.capacity() ? 0 : 1;
      },
      &bases);
  return bases;
}

}  // namespace

void keeping_signal_handlers(const std::function<void()>& start) {
  std::array<struct sigaction, NSIG> before{};
  for (int number = 1; number < NSIG; ++number) sigaction(number, nullptr, &before.at(number));
  const auto known = loaded_libraries();
  const auto restore = [&] {
    for (int number = 1; number < NSIG; ++number) {
      struct sigaction now {};
      if (sigaction(number, nullptr, &now) != 0 || now.sa_handler == before.at(number).sa_handler) continue;
      // The program runs on meanwhile, and a handler that it has just installed must stay.
      Dl_info place{};
      link_map* library = nullptr;
      if (dladdr1(reinterpret_cast<void*>(now.sa_handler), &place, reinterpret_cast<void**>(&library),
                  RTLD_DL_LINKMAP) != 0 &&
          std::ranges::count(known, library->l_addr) == 0) {
        sigaction(number, &before.at(number), nullptr);
      }
    }
  };
  try {
    start();
  } catch (...) {
    restore();
    throw;
  }
  restore();
}

}  // namespace offblas
