// The tuner's search, and its workers.
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "cli/search.hpp"
#include "cli/worker.hpp"

namespace offblas {
namespace {

TEST(Search, ClimbsToTheBestWithCandidatesThatFitAndAreNew) {
  const Limits limits{256, 32768, 0};
  Search search(Family::gemv_fast, 'd', limits, {});
  std::set<Tuning> seen;
  const Tuning best{"portable",
                    {{"group_size", 128}, {"groups_per_unit", 16}, {"unroll", 4}, {"vector_width", 2}}};
  for (int trial = 0; trial < 150; ++trial) {
    const Tuning tuning = search.propose().value();
    ASSERT_TRUE(seen.insert(tuning).second && fits(Family::gemv_fast, 'd', tuning, limits));
    double distance = 0;
    for (const auto& [name, value] : tuning.parameters)
      distance += std::fabs(std::log2(1.0 * value / best[name]));
    search.record({tuning, 1 + distance, 1});
  }
  EXPECT_EQ(search.winners().at(0).tuning, best);
}

TEST(Worker, SurvivesAChildThatThrowsCrashesOrHangs) {
  Worker worker([] {
    return [](const Json& request) -> Json {
      if (request == "throw") throw std::runtime_error("thrown");
      if (request == "crash") std::raise(SIGKILL);
      if (request == "hang") pause();
      return request;
    };
  });
  for (const std::string mishap : {"throw", "crash", "hang"}) {
    EXPECT_TRUE(worker.ask(mishap, mishap == "hang" ? 0.1 : 60).contains("failure"));
    EXPECT_EQ(worker.ask("echo", 60), "echo");
  }
}

}  // namespace
}  // namespace offblas
