// Reading and writing one element whose type is only known at run time.
#pragma once

#include <cstring>
#include <string_view>

#include "core/element.hpp"

namespace offblas {

inline void store(std::byte* place, Element element, Complex64 value) {
  const auto put = [&](auto typed) { std::memcpy(place, &typed, sizeof typed); };
  const auto single = [&] { return static_cast<float>(value.real()); };  // It may raise a flag.
  switch (element) {
    case Element::f16: return put(Half::from(single()));
    case Element::bf16: return put(static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(single()) >> 16));
    case Element::f32: return put(single());
    case Element::f64: return put(value.real());
    case Element::c32: return put(Complex32(value));
    case Element::c64: return put(value);
    case Element::i32: return put(static_cast<std::int32_t>(value.real()));
    case Element::i64: return put(static_cast<std::int64_t>(value.real()));
  }
}

inline Complex64 load(const std::byte* place, Element element) {
  const auto get = [&](auto typed) {
    std::memcpy(&typed, place, sizeof typed);
    using Number = std::conditional_t<std::is_integral_v<decltype(typed)>, double, Wide<decltype(typed)>>;
    return Complex64(static_cast<Number>(typed));
  };
  switch (element) {
    case Element::f16: return get(Half{});
    case Element::bf16: return get(Bfloat{});
    case Element::f32: return get(float{});
    case Element::f64: return get(double{});
    case Element::c32: return get(Complex32{});
    case Element::i32: return get(std::int32_t{});
    case Element::i64: return get(std::int64_t{});
    case Element::c64: break;
  }
  return get(Complex64{});
}

// The letter that each element has in the names of routines.
inline constexpr std::string_view element_letters = "hbsdcz";

constexpr Element element_lettered(char letter) { return static_cast<Element>(element_letters.find(letter)); }

}  // namespace offblas
