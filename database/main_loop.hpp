// The main loops of GEMM, in one table. Each is a variant of the families gemm and emulated_gemm.
#pragma once

#include <span>

#include "database/family.hpp"

namespace offblas {

struct MainLoop {
  std::string_view name;
  std::array<std::string_view, 3> files;
  bool takes_narrow;  // 16-bit elements as they are.
  ParameterSpace (*space)();
  Demands (*demands)(char precision, int sum_bytes, const Tuning&, const Limits&);
  int (*round_depth)(char precision, const Tuning&);  // The packed columns that one round of it covers.
  bool (*reads_in_place)(const Tuning&);              // Whether it can do without packing.
};

std::span<const MainLoop> main_loops();
const MainLoop& main_loop_of(const Tuning& tuning);

}  // namespace offblas
