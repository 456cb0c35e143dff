// The exported routines: the table, once for each naming flavour.
#include "netlib_api/entry.hpp"
#include "netlib_api/grouped_batch.hpp"
#include "netlib_api/level1.hpp"
#include "netlib_api/level3.hpp"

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

#define C_ROUTINE(routine, ...) EXPORT(cblas_##routine, routine, cblas, __VA_ARGS__)
#define ROUTINE(routine, ...)                       \
  EXPORT(routine##_, routine, fortran, __VA_ARGS__) \
  C_ROUTINE(routine, __VA_ARGS__)
#define FUNCTION(routine, ...)  \
  ROUTINE(routine, __VA_ARGS__) \
  IF_PLAIN(EXPORT(routine##sub_, routine, fortran_sub, __VA_ARGS__))
#define COMPLEX_FUNCTION(routine, ...)                           \
  EXPORT(routine##_, routine, fortran, __VA_ARGS__)              \
  EXPORT(cblas_##routine##_sub, routine, cblas_sub, __VA_ARGS__) \
  IF_PLAIN(EXPORT(routine##sub_, routine, fortran_sub, __VA_ARGS__))
#define GROUPED_BATCH(routine, T) EXPORT_EXPANDED(SPELT(cblas_##routine), routine, cblas, GroupedBatch<T>)

namespace offblas {

#define FLAVOUR plain
#define SPELT(name) name
#define IF_PLAIN(...) __VA_ARGS__
#include "netlib_api/routines.def"
#undef FLAVOUR
#undef SPELT
#undef IF_PLAIN
#define IF_PLAIN(...)

#define FLAVOUR scipy
#define SPELT(name) scipy_##name
#include "netlib_api/routines.def"
#undef FLAVOUR
#undef SPELT

#define FLAVOUR scipy64
#define SPELT(name) scipy_##name##64_
#include "netlib_api/routines.def"
#undef FLAVOUR
#undef SPELT

#define FLAVOUR plain64
#define SPELT(name) name##64_
#include "netlib_api/routines.def"

}  // namespace offblas
