// Defining an exported routine. FLAVOUR and SPELT come from each_flavour.def.
#pragma once

#include "netlib_api/entry.hpp"

// A function cannot be defined by its type, but a friend of a class template can take its parameters from
// one. The exported name is an alias of that friend.
#define EXPORT_AS(symbol, routine, interface, ...)                                                   \
  namespace symbol##_export {                                                                        \
    using Callee = __VA_ARGS__;                                                                      \
    constinit Symbol state{                                                                          \
        {}, {}, {#routine}, Interface::interface, Flavour::FLAVOUR, Callee::returns_complex};        \
    [[gnu::used]] static Callee::Signature body asm(#symbol ".body");                                \
    template <class>                                                                                 \
    struct Definition;                                                                               \
    template <class Result, class... Arguments>                                                      \
    struct Definition<Result(Arguments...)> {                                                        \
      friend Result body(Arguments... arguments) {                                                   \
        return Callee::call(arguments..., state, __builtin_return_address(0));                       \
      }                                                                                              \
    };                                                                                               \
    template struct Definition<Callee::Signature>;                                                   \
    [[maybe_unused]] constexpr Callee::Signature* instantiated = body;                               \
    extern "C" [[gnu::visibility("default"), gnu::alias(#symbol ".body")]] Callee::Signature symbol; \
  }

#define EXPORT_EXPANDED(...) EXPORT_AS(__VA_ARGS__)
#define EXPORT(name, routine, interface, ...) \
  EXPORT_EXPANDED(SPELT(name), routine, interface, Entry<Interface::interface, describe::__VA_ARGS__>)
