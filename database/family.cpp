// The parameter spaces and their constraints. Each constraint mirrors what its kernel assumes.
#include "database/family.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "database/main_loop.hpp"

namespace offblas {
namespace {

using Variants = std::map<std::string, ParameterSpace, std::less<>>;

std::map<Family, Variants> make_variants() {
  using Parameter = ParameterSpace::value_type;
  const Parameter group_size{"group_size", {1, 8, 16, 32, 64, 128, 256, 512, 1024}};
  const Parameter vector_width{"vector_width", {1, 2, 4, 8, 16}};
  const Parameter groups_per_unit{"groups_per_unit", {1, 2, 4, 8, 16, 32, 64}};
  const Parameter item_cols{"item_cols", {1, 2, 4, 8, 16, 32}};
  const Parameter tile_size{"tile_size", {8, 16, 32, 64}};
  const auto portable = [](const ParameterSpace& space) { return Variants{{"portable", space}}; };
  const ParameterSpace panel{{"group_size", {32, 64, 128, 256}},
                             {"row_lanes", {8, 16, 32, 64}},
                             {"panel_cols", {16, 32, 64}},
                             {"least_group_rows", {64, 128, 256}},
                             {"most_groups", {32, 64, 128}}};
  Variants of_gemm;
  for (const MainLoop& loop : main_loops())
    (of_gemm[std::string(loop.name)] = loop.space()).insert(groups_per_unit);
  return {
      {Family::axpy, portable({group_size, vector_width})},
      {Family::dot, portable({group_size, vector_width, groups_per_unit})},
      {Family::gemv, portable({group_size, groups_per_unit})},
      {Family::gemv_fast,
       portable({group_size, vector_width, groups_per_unit, {"unroll", {1, 2, 4, 8, 16}}})},
      {Family::gemv_fast_rotated,
       portable({group_size, vector_width, groups_per_unit, {"group_rows", {1, 2, 4, 8}}})},
      {Family::ger, portable({group_size, vector_width, {"item_cols", {1, 2, 4, 8}}})},
      {Family::gemm, of_gemm},
      {Family::emulated_gemm, of_gemm},
      {Family::copy, portable({group_size, vector_width})},
      {Family::transpose, portable({tile_size, item_cols})},
      {Family::pad, portable({tile_size, item_cols})},
      {Family::invert, portable({{"block_size", {16, 32, 64, 128, 256}}, {"item_cols", {1, 2, 4, 8, 16}}})},
      {Family::symv, portable({{"tile_size", {16, 32, 64, 128, 256}},
                               {"row_lanes", {1, 4, 8, 16, 32, 64}},
                               {"item_cols", {1, 2, 4, 8, 16, 32, 64}}})},
      {Family::two_sided,
       portable({group_size, {"row_lanes", {8, 16, 32, 64, 128}}, {"panel_depth", {16, 32, 64, 128}}})},
      {Family::secular, portable({group_size})},
      {Family::held, portable({{"group_size", {1, 64, 128, 256, 512}}, {"item_cols", {2, 4, 8, 16}}})},
      {Family::lu_panel, portable(panel)},
      {Family::qr_panel, portable(panel)},
      {Family::cholesky_panel, portable({{"panel_cols", {16, 32}}, {"unrolled_rows", {0, 1}}})},
  };
}

struct Sizes {
  int stored;  // An element in memory.
  int value;   // A sum.
  int real;    // A sum's real part.
};

Sizes sizes_of(char precision) {
  switch (precision) {
    case 'h': return {2, 4, 4};
    case 's': return {4, 4, 4};
    case 'd': return {8, 8, 8};
    case 'c': return {8, 8, 4};
    default: return {16, 16, 8};
  }
}

// The rest of a work-group lies along the columns.
Demands panel_demands(const Tuning& t, int local_bytes) {
  const int group_size = t["group_size"];
  return {group_size, local_bytes,
          std::max({t["row_lanes"], t["panel_cols"], t["most_groups"]}) <= group_size &&
              group_size / t["row_lanes"] <= std::min(t["panel_cols"], 8) &&
              group_size / t["panel_cols"] <= t["row_lanes"]};
}

Demands demands_of(Family family, char precision, const Tuning& t, const Limits& limits) {
  const Sizes sizes = sizes_of(precision);
  const auto with_runs = [&](int local_bytes_each) {
    // Device copies of operands align their columns to 64 bytes.
    return Demands{t["group_size"], t["group_size"] * local_bytes_each,
                   t["vector_width"] * sizes.stored <= 64};
  };
  switch (family) {
    case Family::gemv: return {t["group_size"]};
    case Family::dot: return with_runs(32);
    case Family::gemv_fast_rotated: return with_runs(t["group_rows"] * sizes.value);
    case Family::gemm: return main_loop_of(t).demands(precision, sizes.real, t, limits);
    case Family::emulated_gemm: return main_loop_of(t).demands(precision, sizeof(std::int32_t), t, limits);
    case Family::transpose:
    case Family::pad:
      return {t["tile_size"] * t["tile_size"] / t["item_cols"],
              t["tile_size"] * (t["tile_size"] + 1) * sizes.value, t["item_cols"] <= t["tile_size"]};
    case Family::invert:  // Substitution also keeps a corner of 8 x 8.
      return {t["block_size"],
              std::max(t["block_size"] * t["item_cols"] + 8 * 8, 2 * t["block_size"]) * sizes.value + 4};
    case Family::symv: {
      const int col_lanes = t["tile_size"] / t["item_cols"];
      const int round_cols =
          std::min(t["tile_size"], col_lanes * std::max(1, 16 * t["row_lanes"] / t["tile_size"]));
      return {t["row_lanes"] * col_lanes,
              (std::max(round_cols * (t["row_lanes"] + 1), col_lanes * t["tile_size"]) + t["tile_size"]) *
                  sizes.value,
              std::max(t["item_cols"], t["row_lanes"]) <= t["tile_size"]};
    }
    case Family::two_sided:
      return {t["group_size"],
              std::max(t["group_size"] * (sizes.value + 2 * sizes.real),
                       (t["group_size"] + 2 * t["panel_depth"] + t["row_lanes"] + 17) * sizes.value),
              std::max(t["row_lanes"], t["panel_depth"]) <= t["group_size"] &&
                  t["group_size"] / t["panel_depth"] <= t["row_lanes"]};
    case Family::secular: return {t["group_size"]};
    case Family::held:  // Its sums, and the weights of a reduction.
      return {t["group_size"], (std::max(t["item_cols"], 4) * (t["group_size"] + 18) + 132) * sizes.value};
    case Family::lu_panel: return panel_demands(t, 16 * t["group_size"] + 2 * t["panel_cols"] * sizes.value);
    case Family::qr_panel: return panel_demands(t, t["panel_cols"] * (t["row_lanes"] + 4) * sizes.value);
    case Family::cholesky_panel:
      return {2 * t["panel_cols"], t["panel_cols"] * (t["panel_cols"] + 2) * sizes.value};
    default: return with_runs(0);
  }
}

// What a kernel can have by way of kernels/grown_memory.cl.
std::int64_t grown_local_bytes(const Limits& limits) {
  return limits.compute_capability >= 120  ? 99 << 10
         : limits.compute_capability >= 90 ? 227 << 10
                                           : limits.local_bytes;
}

std::string names_in(const auto& map) {
  std::vector<std::string_view> names;
  names.reserve(map.size());
  for (const auto& entry : map) names.push_back(entry.first);
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

Family family_named(std::string_view name) {
  const auto* found = std::ranges::find(family_names, name);
  if (found == family_names.end()) {
    throw std::invalid_argument(fmt::format("unknown family {:?}; the families are {}", name.substr(0, 40),
                                            fmt::join(family_names, ", ")));
  }
  return static_cast<Family>(found - family_names.begin());
}

std::string describe(const Tuning& tuning) {
  std::string text = tuning.variant;
  for (const auto& [name, value] : tuning.parameters) text += fmt::format(" {}={}", name, value);
  return text;
}

const Variants& variants_of(Family family) {
  static const auto* variants =
      new std::map(make_variants());  // Never destroyed: BLAS is called during exit.
  return variants->at(family);
}

void check_in_space(Family family, const Tuning& tuning) {
  const Variants& variants = variants_of(family);
  const auto variant = variants.find(tuning.variant);
  if (variant == variants.end()) {
    throw std::invalid_argument(
        fmt::format("the variants of {} are {}", name_of(family), names_in(variants)));
  }
  const ParameterSpace& space = variant->second;
  if (names_in(tuning.parameters) != names_in(space) || tuning.parameters.size() != space.size()) {
    throw std::invalid_argument(fmt::format("the parameters of {} are {}", name_of(family), names_in(space)));
  }
  for (const auto& [name, values] : space) {
    if (std::ranges::count(values, tuning[name]) == 0) {
      throw std::invalid_argument(fmt::format("{} of {} is {}, not one of {}", name, name_of(family),
                                              tuning[name], fmt::join(values, ", ")));
    }
  }
}

bool fits(Family family, char precision, const Tuning& tuning, const Limits& limits) {
  const Demands demands = demands_of(family, precision, tuning, limits);
  // Strictly less: NVIDIA's driver keeps a few bytes of local memory for itself.
  return demands.consistent && demands.group_size <= limits.group_size &&
         demands.local_bytes < (demands.can_grow_memory ? grown_local_bytes(limits) : limits.local_bytes);
}

}  // namespace offblas
