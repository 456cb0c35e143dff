// Each constraint mirrors what its kernel assumes.
#include "database/main_loop.hpp"

#include <algorithm>

namespace offblas {
namespace {

bool is_double(char precision) { return precision == 'd' || precision == 'z'; }

namespace portable {

// More sums than this spill from the registers of any device.
constexpr int most_sum_bytes = 1536;

ParameterSpace space() {
  return {{"tile_rows", {8, 16, 32, 64, 128, 256}},
          {"tile_cols", {4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256}},
          {"tile_depth", {2, 4, 8, 16, 32}},
          {"item_rows", {2, 4, 8, 16, 32}},
          {"item_cols", {2, 4, 6, 8, 12, 16}},
          {"vector_width", {2, 4, 8, 16}},
          {"staged", {0, 1}}};
}

int group_size(const Tuning& t) {
  return t["tile_rows"] / t["item_rows"] * (t["tile_cols"] / t["item_cols"]);
}

bool reads_in_place(const Tuning& t) {
  const int moved_at_once = group_size(t) * t["vector_width"];
  return t["staged"] != 0 && group_size(t) % t["tile_depth"] == 0 && moved_at_once % t["tile_rows"] == 0 &&
         moved_at_once % t["tile_cols"] == 0;
}

Demands demands(char precision, int sum_bytes, const Tuning& t, const Limits& /*limits*/) {
  const bool staged = t["staged"] != 0;
  return {
      group_size(t),
      staged ? 2 * (t["tile_rows"] + t["tile_cols"]) * t["tile_depth"] * (is_double(precision) ? 8 : 4) : 0,
      t["tile_rows"] % t["item_rows"] == 0 && t["tile_cols"] % t["item_cols"] == 0 &&
          t["item_rows"] % t["vector_width"] == 0 && (!staged || t["item_cols"] % t["vector_width"] == 0) &&
          t["item_rows"] * t["item_cols"] * sum_bytes <= most_sum_bytes};
}

int round_depth(char /*precision*/, const Tuning& t) { return t["tile_depth"]; }

}  // namespace portable

namespace mma {

int step_depth(char precision) { return precision == 'h' ? 16 : 4; }

ParameterSpace space() {
  return {{"tile_rows", {64, 128, 256}},  {"tile_cols", {64, 128, 256}}, {"stage_depth", {4, 8, 16, 32}},
          {"stages", {2, 3, 4, 5, 6, 7}}, {"warp_rows", {32, 64}},       {"warp_cols", {32, 64}}};
}

Demands demands(char precision, int sum_bytes, const Tuning& t, const Limits& limits) {
  const int packed = precision == 'h' ? 2 : 8;
  const int skew = precision == 'h' ? 8 : 4;
  return {32 * (t["tile_rows"] / t["warp_rows"]) * (t["tile_cols"] / t["warp_cols"]),
          t["stages"] * t["stage_depth"] * (t["tile_rows"] + t["tile_cols"] + 2 * skew) * packed,
          limits.compute_capability >= 80 && (precision == 'h' || is_double(precision)) &&
              t["stage_depth"] >= step_depth(precision) &&
              t["warp_rows"] * t["warp_cols"] / 32 * sum_bytes <= 512,
          true};
}

int round_depth(char precision, const Tuning& t) {
  return std::max(t["stage_depth"], 2 * step_depth(precision));
}

bool reads_in_place(const Tuning& /*t*/) { return true; }

}  // namespace mma

constexpr auto table = std::to_array<MainLoop>({
    {"portable",
     {"gemm_portable.cl"},
     false,
     portable::space,
     portable::demands,
     portable::round_depth,
     portable::reads_in_place},
    {"mma",
     {"grown_memory.cl", "mma_fragments.cl", "gemm_mma.cl"},
     true,
     mma::space,
     mma::demands,
     mma::round_depth,
     mma::reads_in_place},
});

}  // namespace

std::span<const MainLoop> main_loops() { return table; }

const MainLoop& main_loop_of(const Tuning& tuning) {
  return *std::ranges::find(table, tuning.variant, &MainLoop::name);
}

}  // namespace offblas
