// The types that a matrix can hold, at run time and at compile time.
#pragma once

#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "driver/handles.hpp"

namespace offblas {

// kernels/element.cl numbers these alike. No program is built for the integers, which are pivots and counts.
enum class Element : std::uint8_t { f16, bf16, f32, f64, c32, c64, i32, i64 };

constexpr Index size_of(Element element) {
  switch (element) {
    case Element::f16:
    case Element::bf16: return 2;
    case Element::i32:
    case Element::f32: return 4;
    case Element::i64:
    case Element::f64:
    case Element::c32: return 8;
    case Element::c64: break;
  }
  return 16;
}

constexpr bool is_complex(Element element) { return element == Element::c32 || element == Element::c64; }
constexpr bool is_integer(Element element) { return element >= Element::i32; }
constexpr Index reals_in(Element element) { return is_complex(element) ? 2 : 1; }
constexpr bool is_double(Element element) { return element == Element::f64 || element == Element::c64; }
constexpr bool is_narrow(Element element) { return element < Element::f32; }
constexpr double epsilon_of(Element element) { return is_double(element) ? 0x1p-52 : 0x1p-23; }

constexpr Element real_part_of(Element element) {
  return element == Element::c32 ? Element::f32 : element == Element::c64 ? Element::f64 : element;
}

constexpr Element complex_form_of(Element element) {
  return is_double(element) ? Element::c64 : Element::c32;
}

// The type that sums of `element` are kept in.
constexpr Element widened(Element element) { return is_narrow(element) ? Element::f32 : element; }

// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;

  // Rounds to nearest, ties to even.
  static Half from(float value) {
    const auto sign = static_cast<std::uint16_t>(std::signbit(value) ? 0x8000 : 0);
    const float magnitude = std::fabs(value);
    std::uint32_t word = 0;
    if (std::isnan(value)) {
      word = 0x7e00;
    } else if (magnitude >= 65520) {
      word = 0x7c00;
    } else if (magnitude < 0x1p-14F) {  // Adding a half lets the FPU round at the subnormals' spacing.
      word = std::bit_cast<std::uint32_t>(magnitude + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
    } else {
      const std::uint32_t rebiased = std::bit_cast<std::uint32_t>(magnitude) - (112U << 23);
      word = (rebiased + 0xfff + (rebiased >> 13 & 1)) >> 13;
    }
    return {static_cast<std::uint16_t>(sign | word)};
  }

  explicit operator float() const {
    const std::uint32_t word = bits & 0x7fffU;
    const float magnitude = word >= 0x7c00  ? std::bit_cast<float>(word << 13 | 0x7f800000)
                            : word >= 0x400 ? std::bit_cast<float>((word << 13) + (112U << 23))
                                            : static_cast<float>(word) * 0x1p-24F;
    return bits & 0x8000 ? -magnitude : magnitude;
  }
};

// The upper half of a float. Only ever an input.
struct Bfloat {
  std::uint16_t bits;

  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

using Complex32 = std::complex<float>;
using Complex64 = std::complex<double>;

template <class T>
inline constexpr Element element_of = std::is_same_v<T, Half>           ? Element::f16
                                      : std::is_same_v<T, Bfloat>       ? Element::bf16
                                      : std::is_same_v<T, float>        ? Element::f32
                                      : std::is_same_v<T, double>       ? Element::f64
                                      : std::is_same_v<T, Complex32>    ? Element::c32
                                      : std::is_same_v<T, std::int32_t> ? Element::i32
                                                                        : Element::c64;

template <class T>
concept Complex = std::is_same_v<T, Complex32> || std::is_same_v<T, Complex64>;

template <class T>
using Wide = std::conditional_t<is_narrow(element_of<T>), float, T>;

template <class T>
using RealOf = std::conditional_t<is_double(element_of<T>), double, float>;

template <class T>
T narrowed(Wide<T> value) {
  if constexpr (std::is_same_v<T, Half>) {
    return Half::from(value);
  } else {
    return value;
  }
}

}  // namespace offblas
