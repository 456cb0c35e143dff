// Which kernels an operation launches on a GPU, and how many times.
#include <gtest/gtest.h>

#include "core/blas/routines.hpp"
#include "driver/idle_driver.hpp"

namespace offblas {
namespace {

constexpr std::array kernel_names{"gemm",          "pad",           "sum_slices", "by_definition",
                                  "batch",         "axpy_in_order", "measure",    "clear_extents",
                                  "choose_moduli", "pack_residues", "rebuild"};

struct Counter final : IdleDriver {
  using IdleDriver::IdleDriver;

  std::vector<BuiltKernel> build(const std::string& /*label*/, const std::string& /*source*/) override {
    std::vector<BuiltKernel> kernels;
    kernels.reserve(kernel_names.size());
    for (const char* name : kernel_names)
      kernels.push_back({name, static_cast<KernelId>(kernels.size()), 64});
    return kernels;
  }

  void send(const Command& command) override {
    if (const auto* launch = std::get_if<Launch>(&command))
      ++counts[kernel_names.at(static_cast<size_t>(launch->kernel))];
  }

  std::map<std::string, int> counts;
};

DeviceInfo card(Index compute_units) {
  return {.identity = {"", "sm_89", "NVIDIA", "gpu"},
          .limits = {1024, 48 << 10, 89},
          .compute_units = compute_units,
          .megahertz = 2000,
          .largest_buffer = Index{1} << 34};
}

std::map<std::string, int> launches(Index compute_units, const Operation& op,
                                    const std::optional<Emulation>& emulation = {}) {
  Counter driver(card(compute_units));
  Device device(driver, shipped_sources());
  Queue queue(device, Index{1} << 34);
  queue.emulation(Element::f64) = emulation;
  run(queue, op);
  return driver.counts;
}

View matrix(Index rows, Index cols) { return column_major(BufferId{1}, Element::f64, rows, cols, rows); }

Product product_of(Index rows, Index cols, Index depth, bool skips_zeros = false) {
  return product({one, matrix(rows, depth), skipping_zeros(matrix(depth, cols), skips_zeros)}, zero,
                 matrix(rows, cols));
}

// One compute unit is taken to do four billion flops in a second, and these have 137 billion.
TEST(Watchdog, ASlowCardGetsLongWorkInManyLaunches) {
  auto counts = launches(1, product_of(4096, 4096, 4096, true));
  EXPECT_GE(counts["gemm"], 35);
  EXPECT_GE(counts["by_definition"], 35);
  View members = matrix(64, 64 << 18);
  members.storage.member_cols = 64;
  EXPECT_GE(launches(1, Batch{{one, members, members}, zero, members, 1 << 18})["batch"], 35);
  EXPECT_EQ(launches(128, product_of(4096, 4096, 4096))["gemm"], 1);
}

TEST(Watchdog, NoWorkItemGetsALongChain) {
  EXPECT_GE(launches(128, product_of(2, 2, 1 << 22, true))["by_definition"], 4);
  View total = matrix(1 << 22, 1);
  total.storage.row_stride = 0;
  EXPECT_EQ(launches(128, Map{matrix(1 << 22, 1), total, one, one})["axpy_in_order"], 4);
}

TEST(Packing, IsLeftOutForAFactorThatIsUsedLittle) {
  EXPECT_EQ(launches(128, outlined(product_of(256, 256, 1 << 16)))["pad"], 0);
  EXPECT_EQ(launches(128, outlined(product_of(1 << 16, 64, 1024)))["pad"], 1);
  EXPECT_EQ(launches(128, outlined(product_of(64, 1 << 16, 1024)))["pad"], 1);
  EXPECT_EQ(launches(128, outlined(product_of(2048, 2048, 512)))["pad"], 2);
  EXPECT_EQ(launches(128, outlined(product_of(256, 256, 1 << 16, true)))["pad"], 2);  // It looks for Inf.
}

TEST(Emulation, IsChosenByTheRatesForEachShape) {
  const Emulation with_slow_doubles{Emulation::Rates{1e12, 3e14, 2e11}};
  const Emulation with_fast_doubles{Emulation::Rates{5e13, 6e14, 8e11}};
  EXPECT_EQ(launches(128, product_of(2048, 2048, 2048), with_slow_doubles)["rebuild"], 1);
  EXPECT_EQ(launches(128, product_of(2048, 2048, 2048), with_fast_doubles)["rebuild"], 0);
  EXPECT_EQ(launches(128, product_of(128, 128, 128), with_slow_doubles)["rebuild"], 0);
  EXPECT_EQ(launches(128, product_of(4096, 4096, 16), with_slow_doubles)["rebuild"], 0);
  EXPECT_TRUE(has_slow_fp64(card(128), 1e12));
  EXPECT_FALSE(has_slow_fp64(card(132), 2e13));
}

}  // namespace
}  // namespace offblas
