// The decisions that are made before a call reaches the device.
#include <gtest/gtest.h>

#include "core/device.hpp"
#include "driver/choice.hpp"
#include "host_cache/resident/reuse.hpp"
#include "netlib_api/operands.hpp"
#include "offload/engine/background_job.hpp"
#include "offload/front/settings.hpp"
#include "offload/run/overlap.hpp"
#include "offload/run/sharing.hpp"
#include "offload/run/task_run.hpp"
#include "offload/run/workload.hpp"

namespace offblas {
namespace {

TEST(Settings, SizesTakeBinaryUnits) {
  const auto bytes = [](const char* text) {
    Settings settings;
    return apply_setting(settings, "OFFBLAS_MEMORY", text) == nullptr ? settings.memory.value_or(-2) : -1;
  };
  EXPECT_EQ(bytes("512M"), 512 << 20);
  EXPECT_EQ(bytes(" 8g "), Index{8} << 30);
  EXPECT_EQ(bytes("1.5GiB"), Index{3} << 29);
  EXPECT_EQ(bytes("64 kb"), 65536);
  EXPECT_EQ(bytes("1000000"), 1000000);
  EXPECT_EQ(bytes("1e300T"), Index{1} << 60);
  for (const char* bad : {"G", "-1G", "1,5G", "1iB", "nan", "inf", "8G8", "8", "512"})
    EXPECT_EQ(bytes(bad), -1) << bad;
}

DeviceInfo device(const char* name, const char* type, Index gibibytes, bool shares_host_memory) {
  return {.reported_name = name,
          .identity = {.type = type},
          .memory_bytes = gibibytes << 30,
          .shares_host_memory = shares_host_memory};
}

TEST(DeviceChoice, IsTheBestGpuOfAnyPlatformUnlessAnotherIsNamed) {
  const std::vector devices{device("Xeon", "cpu", 128, true), device("Iris", "gpu", 64, true),
                            device("RTX 4090", "gpu", 24, false)};
  EXPECT_EQ(choose_device(devices, "", false).index, 2);
  EXPECT_EQ(choose_device(devices, "1", false).index, 1);
  EXPECT_EQ(choose_device(devices, "CPU", false).index, 0);
  EXPECT_EQ(choose_device(devices, "iRIS", false).index, 1);
  EXPECT_EQ(choose_device(devices, "4090", false).index, 2);
  EXPECT_FALSE(choose_device(devices, "4090", false).unmatched);
  EXPECT_TRUE(choose_device(devices, "4", false).unmatched);
  EXPECT_EQ(choose_device(devices, "4", false).index, 2);
  EXPECT_EQ(choose_device({devices[0]}, "", false).index, std::nullopt);
  EXPECT_EQ(choose_device({devices[0]}, "", true).index, 0);
}

TEST(DeviceChoice, TakesTheNamesThatOtherLibrariesHaveForAVendorsGpus) {
  std::vector devices{device("Radeon", "gpu", 64, false), device("T4", "gpu", 16, false),
                      device("L4", "gpu", 24, false)};
  devices[0].identity.vendor = "AMD";
  devices[1].identity.vendor = devices[2].identity.vendor = "NVIDIA";
  EXPECT_EQ(choose_device(devices, "CUDA", false).index, 2);
  EXPECT_EQ(choose_device(devices, "cuda:0", false).index, 1);
  EXPECT_EQ(choose_device(devices, "gpu:1", false).index, 1);
  EXPECT_FALSE(choose_device(devices, "rocm", false).unmatched);
  for (const char* absent : {"cuda:2", "cuda:x", "xpu"})
    EXPECT_TRUE(choose_device(devices, absent, false).unmatched) << absent;
}

TEST(DeviceChoice, TakesAListOrAllThatAreAlike) {
  const std::vector devices{device("Iris (Xe, 96 EU)", "gpu", 64, true), device("A100", "gpu", 40, false),
                            device("H100", "gpu", 80, false)};
  const auto listed = [&](const char* wanted, Turn turn = {}) {
    return choose_device(devices, wanted, false, turn).listed;
  };
  using List = std::vector<size_t>;
  EXPECT_EQ(listed("0,2"), (List{0, 2}));
  EXPECT_EQ(listed(" h100 , 1,"), (List{2, 1}));
  EXPECT_EQ(listed("ALL"), (List{2, 1}));
  EXPECT_EQ(listed("all", {1, 2}), List{});
  EXPECT_EQ(choose_device(devices, "0,1", false, {1, 2}).index, 1);
  EXPECT_EQ(choose_device(devices, "xe, 96", false).index, 0);
  for (const char* bad : {"0,3", "0,,1", ",,"}) {
    EXPECT_TRUE(choose_device(devices, bad, false).unmatched) << bad;
    EXPECT_EQ(listed(bad), List{}) << bad;
  }
}

TEST(Room, ForEigenvectorsIsThreeAndAHalfMatricesAndForSingularOnesFive) {
  for (const Element element : {Element::f32, Element::f64, Element::c64}) {
    for (Index n = 5000; n < 40000; n += 137) {
      const auto matrix = [&](int number, Index cols) {
        return column_major(static_cast<BufferId>(number), cols == 1 ? real_part_of(element) : element, n,
                            cols, n);
      };
      const auto room = [&](Index halves) {
        const Index bytes = halves * n * n * size_of(element) / 2;
        return Room{bytes, bytes, bytes, bytes};
      };
      EXPECT_TRUE(fits(Eigen{hermitian(lower(matrix(1, n))), matrix(2, 1), matrix(3, n)}, room(7))) << n;
      EXPECT_TRUE(fits(Svd{matrix(1, n), matrix(2, 1), matrix(3, n), matrix(4, n)}, room(10))) << n;
    }
  }
}

TEST(Sharing, GoesBySpeedAndOnlyWhereItGains) {
  const auto of_order = [](Index n, const std::vector<DeviceRates>& devices) {
    const auto matrix = [&](int number) {
      return column_major(static_cast<BufferId>(number), Element::f64, n, n, n);
    };
    return share(product({one, matrix(1), matrix(2)}, zero, matrix(3)), devices);
  };
  const DeviceRates slow{1e-4, 2e10, 1e12, 1e12};
  const DeviceRates fast{1e-4, 2e10, 1e12, 3e12};
  const Sharing large = of_order(16000, {fast, slow});
  ASSERT_EQ(large.count, 2);
  EXPECT_EQ(std::get<Product>(large.parts[0]).c.window.cols, (Range{0, 12000}));
  EXPECT_EQ(std::get<Product>(large.parts[1]).c.window.cols, (Range{12000, 16000}));
  EXPECT_EQ(of_order(500, {fast, fast}).count, 1);
}

TEST(DeviceChoice, RanksTakeTurnsOverTheCardsAndKnowWhoSharesThem) {
  const std::vector devices{device("Xeon", "cpu", 128, true), device("A100", "gpu", 40, false),
                            device("Iris", "gpu", 64, true), device("A100", "gpu", 40, false)};
  const auto of_rank = [&](int rank, const char* wanted) {
    const DeviceChoice choice = choose_device(devices, wanted, false, {rank, 3});
    return std::pair(static_cast<int>(choice.index.value_or(-1)), choice.sharers);
  };
  EXPECT_EQ(of_rank(0, ""), std::pair(1, 2));
  EXPECT_EQ(of_rank(1, ""), std::pair(3, 1));
  EXPECT_EQ(of_rank(2, ""), std::pair(1, 2));
  EXPECT_EQ(of_rank(1, "a100"), std::pair(3, 1));
  EXPECT_EQ(of_rank(1, "1"), std::pair(1, 3));
}

TEST(DeviceChoice, RanksShareTheBestCardSoonerThanTakeAFarWeakerOne) {
  std::vector devices{device("T400", "gpu", 4, false), device("A100", "gpu", 40, false),
                      device("P40", "gpu", 24, false)};
  devices[0].compute_units = 6, devices[1].compute_units = 108, devices[2].compute_units = 30;
  for (DeviceInfo& each : devices) each.megahertz = 1400;
  for (int rank = 0; rank < 3; ++rank) {
    const DeviceChoice choice = choose_device(devices, "", false, {rank, 3});
    EXPECT_EQ(choice.index, 1);
    EXPECT_EQ(choice.reserves, (std::vector<size_t>{2, 0}));
  }
}

TEST(Ranks, ComeFromTheInnermostLauncher) {
  static std::map<std::string, const char*> variables;
  const auto ranks = [](const decltype(variables)& more) {
    variables.insert(more.begin(), more.end());
    const Ranks found =
        read_ranks([](const char* name) { return variables.contains(name) ? variables[name] : nullptr; });
    return std::array{found.global.value_or(-1), found.local, found.local_count};
  };
  // A batch script is no step of a job.
  EXPECT_EQ(ranks({{"SLURM_PROCID", "10"}, {"SLURM_LOCALID", "2"}, {"SLURM_NODEID", "2"}}),
            (std::array{-1, 0, 1}));
  EXPECT_EQ(ranks({{"SLURM_STEP_TASKS_PER_NODE", "4(x2),3,1"}}), (std::array{10, 2, 3}));
  EXPECT_EQ(ranks({{"PMI_RANK", "7"}, {"MPI_LOCALRANKID", "1"}, {"MPI_LOCALNRANKS", "6"}}),
            (std::array{7, 1, 6}));
  EXPECT_EQ(ranks({{"OMPI_COMM_WORLD_RANK", "5"},
                   {"OMPI_COMM_WORLD_LOCAL_RANK", "0"},
                   {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}}),
            (std::array{5, 0, 2}));
}

TEST(DeviceChoice, WithoutFp64LeavesDoublePrecisionToTheCpu) {
  const DeviceInfo single = device("Iris", "gpu", 8, true);
  EXPECT_TRUE(supports(single, {Element::c32, Element::c32}));
  EXPECT_TRUE(supports(single, {Element::f16, Element::f32}));
  EXPECT_FALSE(supports(single, {Element::f32, Element::f64}));
  EXPECT_FALSE(supports(single, {Element::c64, Element::c64}));
}

TEST(Overlap, IsSharedElementsAndNotASharedArray) {
  std::array<double, 100> a{};
  const auto block_at = [&](Index row, Index col) {
    return unchecked_matrix(&a.at(row + 10 * col), 5, 5, 10);
  };
  EXPECT_FALSE(operands_overlap(product({one, block_at(5, 0), block_at(0, 5)}, one, block_at(5, 5))));
  EXPECT_TRUE(operands_overlap(product({one, block_at(5, 0), block_at(1, 5)}, one, block_at(5, 5))));
  const auto copy = [](const View& from, const View& to) { return operands_overlap(Map{from, to, one}); };
  EXPECT_FALSE(copy(vector(&a[10], 9, 10), vector(&a[1], 9, 1)));
  EXPECT_TRUE(copy(vector(&a[0], 9, 11), vector(&a[30], 9, -1)));
  EXPECT_TRUE(copy(vector(&a[0], 9, 1), vector(&a[1], 9, 1)));
  EXPECT_FALSE(copy(vector(&a[0], 9, 1), vector(&a[0], 9, 1)));
}

// The calls of a millisecond after which 8 MiB are due, when every `period`th rewrites them.
int calls_until_due(Reuse& reuse, std::vector<double>& matrix, int period) {
  const Pattern operand(vector(matrix.data(), std::ssize(matrix), 1));
  for (int call = 1; call <= 1000; ++call) {
    if (call % period == 0) std::ranges::fill(matrix, call);
    if (!reuse.repeats(operand)) continue;
    reuse.charge(operand, 1e-3);
    if (const auto [price, lost] = reuse.account(operand, 1e10); lost > price) {
      reuse.invest(operand, 1e10);
      return call;
    }
  }
  return -1;
}

TEST(Reuse, WaitsForTheLossToPassTheCostAndBacksOff) {
  std::vector<double> matrix(1 << 20);
  Reuse reuse;
  EXPECT_EQ(calls_until_due(reuse, matrix, 9999), 7);
  EXPECT_EQ(calls_until_due(reuse, matrix, 9999), 22);
  reuse.repay(Pattern(vector(matrix.data(), std::ssize(matrix), 1)), 1);
  EXPECT_EQ(calls_until_due(reuse, matrix, 9999), 6);
  for (const int period : {1, 2, 5}) {
    Reuse fresh;
    EXPECT_EQ(calls_until_due(fresh, matrix, period), -1);
  }
}

TEST(BackgroundJob, PatienceCountsFromItsBeginning) {
  const Guest guest;
  std::promise<void> work;
  const BackgroundJob job{work.get_future(), std::chrono::steady_clock::now() - std::chrono::hours(2)};
  EXPECT_FALSE(job.ends_within(3600));
  const auto worker = std::async(std::launch::async, [&] { work.set_value(); });
  EXPECT_TRUE(job.ends_within(3 * 3600));
  EXPECT_TRUE(job.ends_within(0));
}

TEST(Half, RoundsToNearestEvenAndReadsBackEveryValue) {
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const auto value = static_cast<float>(Half{bits});
    const auto next = static_cast<float>(Half{static_cast<std::uint16_t>(bits + 1)});
    ASSERT_EQ(Half::from(-value).bits, bits | 0x8000);
    ASSERT_EQ(Half::from((value + next) / 2).bits, bits + bits % 2);
  }
  EXPECT_EQ(static_cast<float>(Half{0x3c00}), 1);
  EXPECT_EQ(static_cast<float>(Half{1}), 0x1p-24);
  EXPECT_EQ(static_cast<float>(Half::from(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(static_cast<float>(Half::from(NAN))));
}

}  // namespace
}  // namespace offblas
