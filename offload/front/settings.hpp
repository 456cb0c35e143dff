// The OFFBLAS_ variables. Part of the front, so libc is all that it may use.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "core/element.hpp"
#include "offload/front/ranks.hpp"

namespace offblas {

enum class Mode : std::uint8_t { automatic, device, cpu };
enum class CacheMode : std::uint8_t { automatic, off, verify };
enum class Fp64Mode : std::uint8_t { automatic, native, emulated };
enum class NumpyMode : std::uint8_t { automatic, off };

struct Settings {
  using Text = std::array<char, 4096>;  // Ends in a zero; empty if not set.

  Mode mode{};
  CacheMode cache{};
  Fp64Mode fp64{};
  NumpyMode numpy{};
  double min_flops = 0;
  std::optional<Index> memory;
  Text device{};
  Text cpu_blas{};
  Text report{};
  std::array<char, 128> ledger{};  // From `offblas run`.
  Ranks ranks;
  char* const* environment = nullptr;  // As it was when these were read.
  const Settings* earlier = nullptr;   // Those that the process read before, which it may come back to.
};

// Applies one NAME=VALUE. For a bad one, returns what is allowed, and leaves the settings alone.
const char* apply_setting(Settings& settings, std::string_view name, std::string_view value);

// Applies the environment, with one line on stderr for each bad variable.
void read_settings(Settings& settings);

// Whether the environment is still the one that they were read from.
bool is_current(const Settings& settings);

// False if a worker would surely find none: the settings ask for a GPU, and the kernel offers none.
bool may_have_a_device(const Settings& settings);

}  // namespace offblas
