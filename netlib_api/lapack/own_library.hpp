// The program's LAPACK, for the steps of a call that are left to it.
#pragma once

#include <tuple>

#include "core/lapack/own_lapack.hpp"
#include "netlib_api/dispatch.hpp"

namespace offblas {

enum class InnerCalls : std::uint8_t { kept_on_the_cpu, routed };

// The binding must outlast it.
template <InnerCalls inner_calls = InnerCalls::kept_on_the_cpu>
OwnLapack own_lapack(const Binding& binding) {
  const auto find = [](const void* bound, const char* routine) {
    const auto& own = *static_cast<const Binding*>(bound);
    return own.lapack.find(symbol_name(routine, Interface::lapack, own.flavour).data());
  };
  const auto call = [](void* function, const OwnLapack::Arguments& arguments) {
    const auto go = [&](auto... words) {
      reinterpret_cast<void (*)(decltype(words)...)>(function)(words...);
    };
    if (inner_calls == InnerCalls::routed) return std::apply(go, arguments);
    const InsideCpuBlas inside;
    std::apply(go, arguments);
  };
  return {&binding, find, call};
}

}  // namespace offblas
