// Routing whole programs, with no clock. The files in traces/ were recorded on an H100 beside 16 Xeon cores.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "test/routing/simulation.hpp"

namespace offblas::test {
namespace {

constexpr double most_regret = 1.1;

struct Case {
  Trace trace;
  Conditions conditions;
  double seconds = 3;

  double regret(const Rules& rules) const {
    const Totals totals = simulate(trace, conditions, rules, seconds);
    return totals.routed / totals.best;
  }
};

std::vector<Case> recorded_cases() {
  const std::array<Conditions, 5> all{{{"as recorded"},
                                       {.name = "spinning threads", .crowding = 3},
                                       {.name = "noise", .noise = 0.3},
                                       {.name = "a busy host", .busy_factor = 2},
                                       {.name = "slow FP64", .fp64_flops = 4e11}}};
  std::vector<Case> cases;
  for (const auto& file : std::filesystem::directory_iterator(TRACES)) {
    const Trace trace(file.path().stem(), std::ifstream(file.path()));
    for (const Conditions& conditions : all) cases.push_back({trace, conditions});
  }
  return cases;
}

// What no short recording has.
std::vector<Case> made_up_cases() {
  const auto trace = [](const char* name, const char* text) { return Trace(name, std::istringstream(text)); };
  const Trace narrow = trace("narrow", "kind dgemm 1 3 16 4e8 9e6 0 0 1 0  call 0 1 0 10 2000 3000 6000");
  const Trace tiny = trace("tiny", "kind dgemm 1 3 16 3e7 1e6 0 0 1 0  call 0 1 0 10 150 200 200");
  const Trace level = trace("level", "kind dgemm 1 3 16 2e9 2e7 0 0 1 0  call 0 1 0 10 10000 10500 52500");
  const Trace ahead = trace("ahead", "kind dgemm 1 3 16 4e9 4e7 0 0 1 0  call 0 1 0 10 30000 24000 48000");
  const Trace slow = trace("slow", "kind dgemm 1 3 0 2e10 1e8 0 0 1 0  call 0 1 0 0 6000000 10000 10000");
  const Trace huge = trace("huge", "kind dgemm 1 3 16 1e12 2e9 0 0 1 0  call 0 2 0 0 2000000 70000 90000");
  const Trace tempting = trace(
      "tempting",
      "kind zheevr 1 5 16 7e8 2e6 0.005 0 0.25 0  kind zgemm 1 5 16 1e9 1e7 0 0 1 0  "
      "call 0 1 0 100 80000 6000 70000  call 1 1 0 100 4000 30000 40000  call 1 1 0 100 4000 30000 40000  "
      "call 1 1 0 100 4000 30000 40000  call 1 1 0 100 4000 30000 40000");
  return {{tempting, {.name = "one call gains by a spell, and the rest lose more"}, 9},
          {narrow, {.name = "held up for a while", .busy_factor = 2.5}, 6},
          {narrow, {.name = "held up from the start", .busy_third = 0, .busy_factor = 2.5}, 90},
          {tiny, {.name = "slowed by our threads", .busy_factor = 2}, 9},
          {level, {.name = "noise that makes a spell seem worth it", .noise = 0.3}},
          {ahead, {.name = "noise that makes a spell seem lost", .noise = 0.3}, 9},
          {slow, {.name = "one call of a slow library", .start_seconds = 0.4, .cpu_flops = 3e9}, 0.01},
          {huge, {.name = "one call that no CPU could win", .start_seconds = 0.4}, 0.01}};
}

TEST(Replay, EveryRecordedTraceIsWithinATenthOfTheBestChoiceInHindsight) {
  const std::vector<Case> cases = recorded_cases();
  ASSERT_GE(cases.size(), 20 * 5);
  for (const Case& each : cases)
    EXPECT_LT(each.regret({}), most_regret) << each.trace.name << ", " << each.conditions.name;
}

TEST(Replay, SoIsEveryMadeUpOne) {
  for (const Case& each : made_up_cases())
    EXPECT_LT(each.regret({}), most_regret) << each.trace.name << ", " << each.conditions.name;
}

// decide_test.cpp has that of residence.
TEST(Replay, SomeTraceFailsWithoutEachConstant) {
  constexpr double endless = 1e99;
  const auto without = std::to_array<Rules>({{.margin = 1},
                                             {.spin_seconds = 0},
                                             {.price_of_a_spell = 0},
                                             {.least_trial_seconds = 1e-9},
                                             {.weight_of_a_sample = 1},
                                             {.least_mean_seconds = 1e-9},
                                             {.most_slowdown = endless},
                                             {.patience = endless},
                                             {.patience_with_the_cpu = Rules().patience},
                                             {.most_flops_of_a_core = endless},
                                             {.least_probed_flops = endless}});
  static_assert(sizeof(Rules) == (std::tuple_size_v<decltype(without)> + 1) * sizeof(double));
  std::vector<Case> cases = made_up_cases();
  std::ranges::copy(recorded_cases(), std::back_inserter(cases));
  for (const Rules& rules : without) {
    EXPECT_TRUE(
        std::ranges::any_of(cases, [&](const Case& each) { return each.regret(rules) >= most_regret; }))
        << "constant " << &rules - without.data();
  }
}

}  // namespace
}  // namespace offblas::test
