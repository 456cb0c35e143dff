// The programs for products with a short side give right results.
#include <gtest/gtest.h>

#include "cli/resident.hpp"
#include "core/blas/routines.hpp"
#include "database/files.hpp"

namespace offblas {
namespace {

Entry staged_entry() {
  const Tuning tuning{"portable",
                      {{"groups_per_unit", 1},
                       {"item_cols", 8},
                       {"item_rows", 8},
                       {"staged", 1},
                       {"tile_cols", 128},
                       {"tile_depth", 4},
                       {"tile_rows", 128},
                       {"vector_width", 2}}};
  return {Family::gemm, 'd', tuning, 0, {}};
}

// In four blocks, of which the later ones begin where no vector is aligned.
void expect_right(Queue& queue, const Case& wanted, Outline outline, Index cut) {
  ResidentProblem problem(queue.device(), wanted);
  Product op = std::get<Product>(problem.on_device());
  op.outline = outline;
  const auto work = [&] {
    for (const Range rows : {Range{0, cut}, Range{cut, wanted.m}}) {
      for (const Range cols : {Range{0, cut}, Range{cut, wanted.n}}) run(queue, part(op, rows, cols));
    }
  };
  EXPECT_LE(problem.check(queue, work), 1) << wanted.routine << ' ' << wanted.options << ' ' << wanted.m
                                           << 'x' << wanted.n << 'x' << wanted.k << " cut at " << cut;
}

void expect_every_shape_right(Queue& queue, const std::string& routine, Outline outline) {
  for (const char* options : {"NN", "NT", "TN", "TT"}) {
    for (const Index cut : {0, 3}) {
      for (const auto [m, n, k] :
           {std::array<Index, 3>{300, 5, 37}, {7, 515, 18}, {256, 64, 16}, {9, 6, 1031}})
        expect_right(queue, {routine, m, n, k, options}, outline, cut);
    }
  }
}

class Outlines : public testing::TestWithParam<Outline> {};

TEST_P(Outlines, AreRightWithTheDevicesOwnParameters) {
  OpenclDriver driver = chosen_driver(kernel_cache_directory());
  Device device(driver, shipped_sources());
  Queue queue(device, 1 << 28);
  for (const char* routine : {"hgemm", "sgemm", "dgemm", "cgemm", "zgemm"})
    expect_every_shape_right(queue, routine, GetParam());
}

TEST_P(Outlines, AreRightThroughLocalMemory) {
  OpenclDriver driver = chosen_driver(kernel_cache_directory());
  Device device(driver, shipped_sources());
  Queue queue(device, 1 << 28);
  device.impose(staged_entry());
  expect_every_shape_right(queue, "dgemm", GetParam());
  const Tuning& tuning = device.kernels(gemm_program(GetParam()), {Element::f64, Element::f64}).tuning();
  EXPECT_EQ(tuning["in_place"], 1);
  EXPECT_EQ(tuning["tile_rows"], GetParam() == Outline::few_rows ? 64 : 128);
  EXPECT_EQ(tuning["tile_cols"], GetParam() == Outline::few_cols ? 64 : 128);
}

INSTANTIATE_TEST_SUITE_P(Every, Outlines,
                         testing::Values(Outline::thin, Outline::few_rows, Outline::few_cols));

}  // namespace
}  // namespace offblas
