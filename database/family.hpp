// The kernel families, the parameters that each takes, and which combinations of them can run.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "database/identity.hpp"

namespace offblas {

enum class Family : std::uint8_t {
  axpy,
  dot,
  gemv,
  gemv_fast,
  gemv_fast_rotated,
  ger,
  gemm,
  copy,
  transpose,
  pad,
  invert,
  symv,
  emulated_gemm,
  lu_panel,
  qr_panel,
  cholesky_panel,
  two_sided,
  secular,
  held
};

inline constexpr auto family_names = std::to_array<std::string_view>(
    {"axpy", "dot", "gemv", "gemv_fast", "gemv_fast_rotated", "ger", "gemm", "copy", "transpose", "pad",
     "invert", "symv", "emulated_gemm", "lu_panel", "qr_panel", "cholesky_panel", "two_sided", "secular",
     "held"});

constexpr std::string_view name_of(Family family) { return family_names.at(static_cast<size_t>(family)); }

// Throws std::invalid_argument, which lists the names.
Family family_named(std::string_view name);

// A precision is one of these letters. `h` serves both kinds of 16-bit element.
inline constexpr std::string_view precisions = "hsdcz";

constexpr bool is_for_lapack(Family family) { return family >= Family::lu_panel; }

constexpr bool has_a_main_loop(Family family) {
  return family == Family::gemm || family == Family::emulated_gemm;
}

// Whether its rate is in flops, and not in bytes.
constexpr bool counts_flops(Family family) {
  return has_a_main_loop(family) || family == Family::invert || is_for_lapack(family);
}

constexpr std::string_view precisions_of(Family family) {
  if (family == Family::emulated_gemm) return "dz";
  return family == Family::secular ? "sd" : family >= Family::symv ? "sdcz" : precisions;
}

// These shape a launch, and leave the code as it is.
inline constexpr auto launch_parameters =
    std::to_array<std::string_view>({"groups_per_unit", "least_group_rows", "most_groups"});

// A variant of a family, and a value for each of its parameters.
struct Tuning {
  std::string variant = "portable";
  std::map<std::string, int, std::less<>> parameters;

  int operator[](std::string_view name) const { return parameters.at(std::string(name)); }
  auto operator<=>(const Tuning&) const = default;
};

// "mma stages=5 tile_cols=128 ...".
std::string describe(const Tuning& tuning);

// The values that each parameter may take. Nothing else reaches the kernel compiler.
using ParameterSpace = std::map<std::string, std::vector<int>, std::less<>>;

// The variants of a family, by name.
const std::map<std::string, ParameterSpace, std::less<>>& variants_of(Family family);

// Throws std::invalid_argument, with the cause, unless the tuning is complete and within its space.
void check_in_space(Family family, const Tuning& tuning);

// What a tuning asks of a device.
struct Demands {
  int group_size = 1;
  int local_bytes = 0;
  bool consistent = true;
  bool can_grow_memory = false;
};

// Whether a tuning that is within its space is consistent, and within the device's limits.
bool fits(Family family, char precision, const Tuning& tuning, const Limits& limits);

}  // namespace offblas
