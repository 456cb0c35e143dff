// The program's LAPACK, for the steps of a call that are left to it.
#pragma once

#include <tuple>

#include "core/lapack/own_lapack.hpp"
#include "netlib_api/dispatch.hpp"

namespace offblas {

// Its inner calls stay on the CPU. The binding must outlast it.
inline OwnLapack own_lapack(const Binding& binding) {
  const auto find = [](const void* bound, const char* routine) {
    const auto& own = *static_cast<const Binding*>(bound);
    return own.lapack.find(symbol_name(routine, Interface::lapack, own.flavour).data());
  };
  const auto call = [](void* function, const OwnLapack::Arguments& arguments) {
    const InsideCpuBlas inside;
    std::apply([&](auto... words) { reinterpret_cast<void (*)(decltype(words)...)>(function)(words...); },
               arguments);
  };
  return {&binding, find, call};
}

}  // namespace offblas
