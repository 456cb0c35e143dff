// For Python: calling a routine whose arguments may point at an unmapped page.
#include "test/guarded_call.hpp"

#include <utility>

// It is given all the words that any routine takes.
extern "C" [[gnu::visibility("default")]] bool survives(void* routine, const std::size_t* words) {
  const auto call = [&]<std::size_t... at>(std::index_sequence<at...>) {
    reinterpret_cast<void (*)(decltype(at)...)>(routine)(words[at]...);
  };
  return offblas::test::survives([&] { call(std::make_index_sequence<32>()); });
}
