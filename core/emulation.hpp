// When double precision is computed from integers, and not by the device's own units for it.
#pragma once

#include <optional>

#include "core/element.hpp"
#include "driver/device_info.hpp"

namespace offblas {

// What a real product's time depends on.
struct ProductSize {
  double rows, cols, depth;

  double flops() const { return 2 * rows * cols * depth; }
  double elements() const { return (rows + cols) * depth + rows * cols; }
};

inline ProductSize real_product(Element element, Index rows, Index cols, Index depth) {
  const Index span = reals_in(element);
  return {static_cast<double>(span * rows), static_cast<double>(cols), static_cast<double>(span * depth)};
}

struct Emulation {
  static constexpr int most_moduli = 32;
  static constexpr int moduli_of_uniform_data = 16;  // Hardly any doubles but small integers take fewer.
  static constexpr int usual_moduli = 22;

  // Each of them a second.
  struct Rates {
    double native_flops;
    double modular_flops;  // These two are for one modulus.
    double elements;

    double seconds_per_modulus(ProductSize size) const {
      return size.flops() / modular_flops + size.elements() / elements;
    }
  };

  // The most with which emulating is faster, or zero if those would serve too few products.
  int moduli_that_pay(ProductSize size) const {
    constexpr double seconds_of_more_launches = 5e-5;
    if (!rates) return most_moduli;
    const double moduli =
        (size.flops() / rates->native_flops - seconds_of_more_launches) / rates->seconds_per_modulus(size);
    return moduli < moduli_of_uniform_data ? 0 : static_cast<int>(std::min<double>(moduli, most_moduli));
  }

  std::optional<Rates> rates;  // Without them, whatever can be emulated is.
  int least_moduli = 1;
};

// Only with instructions that multiply several bytes at once can emulation be the faster.
inline bool multiplies_bytes_fast(const Limits& limits) { return limits.compute_capability >= 61; }

// A compute unit does 4 or 8 flops a cycle on such a GPU, and at least 64 on the others.
inline bool has_slow_fp64(const DeviceInfo& device, double native_flops) {
  return native_flops < 16 * device.cycles_per_second();
}

}  // namespace offblas
