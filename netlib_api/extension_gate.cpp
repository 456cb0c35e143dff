// The way into an extension. Until we know whose it is, the call's arguments may be anything, so it is
// written in assembly: it keeps the argument registers and the stack as they came, and ends in a jump.
#include "netlib_api/binding.hpp"
#include "processor/processor.hpp"

namespace offblas {

[[gnu::used]] void* destination(Symbol& symbol, void* ours, const void* caller) asm("offblas_destination");

void* destination(Symbol& symbol, void* ours, const void* caller) {
  const auto choose = [&](const Binding& binding) { return binding.passes_through ? binding.next : ours; };
  const Binding* known = symbol.find(caller);
  return known != nullptr ? choose(*known) : choose(symbol.bind(caller));
}

}  // namespace offblas

ASSEMBLED_FUNCTION("offblas_extension_gate", ".hidden offblas_extension_gate;" GATE_BODY);
