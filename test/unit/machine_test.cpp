// The limits of a container, and the bound on a worker that is stuck.
#include <gmock/gmock.h>

#include <fstream>

#include "driver/remote/proxy.hpp"
#include "driver/spin.hpp"
#include "host_cache/host_limits.hpp"
#include "offload/engine/session.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

using Files = std::initializer_list<std::pair<const char*, const char*>>;

auto in_a_root_with(Files files, auto&& work) {
  const fs::path root = testing::TempDir() + "offblas-groups-" + std::to_string(getpid());
  for (const auto& [path, text] : files) {
    fs::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }
  auto result = work(root);
  fs::remove_all(root);
  return result;
}

GroupLimits limits_with(Files files) {
  return in_a_root_with(files, [](const fs::path& root) { return GroupLimits(root); });
}

Index helpers_with(Files files, int ranks = 1) {
  return in_a_root_with(files, [&](const fs::path& root) {
    return helpers_that_fit(GroupLimits(root), ranks, root / "proc/meminfo");
  });
}

TEST(GroupLimits, AreTheTightestOnTheWayToTheTop) {
  const GroupLimits limits = limits_with({{"proc/self/cgroup", "0::/job/step\n"},
                                          {"sys/fs/cgroup/job/step/cpu.max", "250000 100000\n"},
                                          {"sys/fs/cgroup/job/step/memory.max", "max\n"},
                                          {"sys/fs/cgroup/job/cpu.max", "max 100000\n"},
                                          {"sys/fs/cgroup/job/memory.max", "1073741824\n"}});
  EXPECT_EQ(limits.processors, 3);
  EXPECT_EQ(limits.memory_bytes(), 1 << 30);
  EXPECT_LT(spare_host_bytes(limits), 1 << 30);
}

TEST(GroupLimits, AreFoundWhereAContainerHasItsOwnGroupAtTheTopInVersionOne) {
  const GroupLimits limits =
      limits_with({{"proc/self/cgroup", "5:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n"}});
  EXPECT_EQ(limits.processors, 1);
  EXPECT_EQ(limits.memory_bytes(), 1 << 29);
  EXPECT_EQ(limits_with({}).memory_bytes(), INT64_MAX);
}

TEST(Helpers, FitHalfOfWhatTheMachineHasLeftForEachRank) {
  const Files files{{"proc/meminfo", "MemTotal: 99999999 kB\nMemFree: 9 kB\nMemAvailable:  6300000 kB\n"}};
  EXPECT_EQ(helpers_with(files), 6);
  EXPECT_EQ(helpers_with(files, 4), 1);
  EXPECT_GT(helpers_with({}), 1000);
}

TEST(Helpers, FitWhatTheFullestGroupHasLeftBesideItsCachedFiles) {
  EXPECT_EQ(helpers_with(
                {{"proc/self/cgroup", "0::/job/step\n"},
                 {"sys/fs/cgroup/job/step/memory.max", "5000000000\n"},
                 {"sys/fs/cgroup/job/step/memory.stat", "anon 9\n"},
                 {"sys/fs/cgroup/job/memory.max", "9000000000\n"},
                 {"sys/fs/cgroup/job/memory.stat", "anon 5000000000\nfile 3000000000\nshmem 1000000000\n"}}),
            2);
  EXPECT_EQ(helpers_with({{"proc/self/cgroup", "3:memory:/\n"},
                          {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4000000000\n"},
                          {"sys/fs/cgroup/memory/memory.stat", "rss 9\ntotal_rss 3000000000\n"}}),
            0);
}

TEST(MemoryCap, IsHalfOfWhatTheDeviceOrItsContainerHasForEachSharer) {
  constexpr Index gibibyte = 1 << 30;
  const DeviceInfo card{.memory_bytes = 80 * gibibyte};
  const DeviceInfo integrated{.memory_bytes = 64 * gibibyte, .shares_host_memory = true};
  EXPECT_EQ(usual_memory_cap(card, 4 * gibibyte, 1), 40 * gibibyte);
  EXPECT_EQ(usual_memory_cap(card, 4 * gibibyte, 8), 5 * gibibyte);
  EXPECT_EQ(usual_memory_cap(integrated, 4 * gibibyte, 1), 2 * gibibyte);
}

// A real worker, whose device never gets to the mark.
TEST(Proxy, EndsAWorkerThatMakesNoProgress) {
  setenv("OFFBLAS_MODE", "device", 1);
  const fs::path program = fs::path(std::getenv("BUILD_DIRECTORY")) / "lib/offblas" / OFFBLAS_WORKER_FILE;
  auto worker = WorkerProcess::start({program, environ});
  unsetenv("OFFBLAS_MODE");
  const WorkerProcess& process = *worker;
  Proxy proxy(std::move(worker), {});
  ASSERT_EQ(proxy.await_greeting().kind, Greeting::Kind::open);
  const auto wait_for = [&](Mark mark) {
    const auto has_passed = [&] { return proxy.has_passed(mark); };
    poll_until(has_passed, has_passed);
  };
  wait_for(proxy.mark(QueueId::first));
  proxy.set_patience(0.2);
  EXPECT_THAT(
      [&] {
        wait_for({QueueId::first, 2});
      },
      testing::ThrowsMessage<WorkerLost>(testing::HasSubstr("no progress")));
  while (process.is_alive()) std::this_thread::yield();
}

}  // namespace
}  // namespace offblas
