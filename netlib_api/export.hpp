// Defining an exported routine. FLAVOUR and SPELT come from each_flavour.def, and STANDING from the table.
#pragma once

#include "netlib_api/entry.hpp"
#include "processor/processor.hpp"

namespace offblas {

// How an exported function tells its second half who called. One more argument would have it copy the others.
[[gnu::tls_model("initial-exec")]] inline thread_local const void* last_caller = nullptr;

// A library that checks its own arguments gets a tiny call unread. From C, either way on is a jump.
template <class Callee, auto second_half>
[[gnu::always_inline]] inline auto enter(const Symbol& symbol, const void* caller, auto... arguments) {
  if constexpr (requires { Callee::is_tiny(arguments...); }) {
    const Binding* binding = symbol.find(caller);
    if (Callee::is_tiny(arguments...) && binding != nullptr && binding->forwards_tiny_calls) [[likely]]
      return Callee::forward(*binding, arguments...);
  }
  last_caller = caller;
  return second_half(arguments...);
}

// libblas.so.3, which has only the plain flavour, checks a tiny call here: one more frame would cost as much
// as the checks.
template <class Callee, Flavour flavour>
auto check_and_go_on(Symbol& symbol, auto... arguments) {
  if constexpr (flavour == Flavour::plain &&
                requires { requires Callee::Bound::exists && Callee::Bound::may_be_tiny; }) {
    const Binding* binding = symbol.find(last_caller);
    if (Callee::is_tiny(arguments...) && binding != nullptr && binding->checks_tiny_calls &&
        Callee::is_plain(Decoder(false), arguments...))
      return Callee::forward(*binding, arguments...);
  }
  return Callee::call(arguments..., symbol, last_caller);
}

}  // namespace offblas

// The exported name of a standard routine is its body. That of an extension goes through extension_gate.cpp.
#define NAME_standard(symbol) \
  extern "C" [[gnu::visibility("default"), gnu::alias(#symbol ".body")]] Callee::Signature symbol;
#define NAME_extension(symbol) ASSEMBLED_FUNCTION(#symbol, GATE_ENTRY(symbol));

// A function cannot be defined by its type, but a friend of a class template can take its parameters from
// one. That friend is the routine's body.
#define EXPORT_AS(standing, symbol, routine, interface, ...)                             \
  namespace symbol##_export {                                                            \
    using Callee = __VA_ARGS__;                                                          \
    [[gnu::used]] constinit Symbol state asm(#symbol ".state"){{},                       \
                                                               {},                       \
                                                               {#routine},               \
                                                               Interface::interface,     \
                                                               Flavour::FLAVOUR,         \
                                                               Callee::returns_complex,  \
                                                               Standing::standing};      \
    [[gnu::used, gnu::flatten]] static Callee::Signature body asm(#symbol ".body");      \
    template <class>                                                                     \
    struct Definition;                                                                   \
    template <class Result, class... Arguments>                                          \
    struct Definition<Result(Arguments...)> {                                            \
      [[gnu::noinline, gnu::flatten]] static Result checked(Arguments... arguments) {    \
        return check_and_go_on<Callee, Flavour::FLAVOUR>(state, arguments...);           \
      }                                                                                  \
      friend Result body(Arguments... arguments) {                                       \
        return enter<Callee, checked>(state, __builtin_return_address(0), arguments...); \
      }                                                                                  \
    };                                                                                   \
    template struct Definition<Callee::Signature>;                                       \
    [[maybe_unused]] constexpr Callee::Signature* instantiated = body;                   \
    NAME_##standing(symbol)                                                              \
  }

#define EXPORT_EXPANDED(...) EXPORT_AS(__VA_ARGS__)
#define EXPORT(name, routine, interface, ...)                \
  EXPORT_EXPANDED(STANDING, SPELT(name), routine, interface, \
                  Entry<Interface::interface, describe::__VA_ARGS__>)
