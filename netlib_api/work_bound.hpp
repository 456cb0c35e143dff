// An upper bound on a call's flops from its sizes alone, which takes a few nanoseconds where describing it
// takes tens.
#pragma once

#include <tuple>

#include "netlib_api/decode.hpp"

namespace offblas {

// No tiny call has more.
inline constexpr double most_tiny_flops = 1 << 19;

template <class Description, class... P>
struct WorkBound {
  static constexpr int sizes = (int{std::is_same_v<P, Size>} + ...);
  static constexpr int matrices = (int{std::is_same_v<P, Leading>} + ...);
  static constexpr bool is_blas =
      std::is_same_v<Description, Product> || std::is_same_v<Description, Triangular>;

  static constexpr bool is_copy =
      std::is_same_v<Description, Map> || std::is_same_v<Description, Rearrangement>;

  // It has no Size, and its length comes first. No copy that is tiny is a long one.
  static constexpr bool is_level_1 = sizes == 0;

  // Level 1 is described as quickly. The work of a batch or a task does not follow from the types of its
  // parameters.
  static constexpr bool exists = !is_level_1 && (is_blas || is_copy);

  static constexpr int loops = is_copy || matrices < 2 ? 2 : 3;
  static constexpr double flops_of_step =
      ((Complex<std::remove_const_t<std::remove_pointer_t<P>>> || ...) ? 8 : 2) * (is_copy ? 2 : 1);

  static constexpr bool may_be_tiny = sizes <= 3;
  static constexpr std::uint32_t tiny_size = is_level_1                 ? 1024
                                             : !exists                  ? 16
                                             : loops == 2 && sizes <= 2 ? 256
                                                                        : 32;

  // Only the low half of a size is read. One with more in its high half is merely kept from the device.
  template <bool in_c>
  static bool is_tiny(Passed<in_c, P>... passed) {
    const auto bits = []<class T>(std::type_identity<T> /*type*/, auto argument) {
      if constexpr (std::is_same_v<T, Size>)
        return static_cast<std::uint32_t>(Decoder(false).integer(argument));
      return 0U;
    };
    if constexpr (is_level_1)
      return bits(std::type_identity<Size>(), std::get<0>(std::tie(passed...))) < tiny_size;
    return (bits(std::type_identity<P>(), passed) | ...) < tiny_size;
  }

  template <bool in_c>
  static double of(Decoder decoder, Passed<in_c, P>... passed) {
    std::array<double, sizes> extents{};
    int count = 0;
    bool is_right = false;
    const auto include = [&]<class T>(std::type_identity<T> /*type*/, auto argument) {
      if constexpr (std::is_same_v<T, Size>) {
        extents[count++] = static_cast<double>(decoder.integer(argument)) + 1;
      } else if constexpr (std::is_same_v<T, Side>) {
        is_right = decoder.decode<Side>(argument, 0) == Side::right;
      }
    };
    (include(std::type_identity<P>(), passed), ...);
    // A general band has its two widths in place of its columns.
    if constexpr (is_blas && sizes > loops) extents[1] = 1;
    double product = flops_of_step;
    for (const double extent : extents) product *= extent;
    // A loop without a size of its own runs over the square operand.
    const double repeated = is_right ? extents.back() : extents.front();
    for (int loop = sizes; loop < loops; ++loop) product *= repeated;
    return product;
  }
};

}  // namespace offblas
