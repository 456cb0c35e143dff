// Single decisions.
#include <gtest/gtest.h>

#include "offload/routing/router.hpp"

namespace offblas {
namespace {

constexpr Situation ready{.seconds_since_cpu = 9, .cores = 16, .cpu_threads = 16};

Call product(double n) { return {{2 * n * n * n, 24 * n * n, 0}, 1, 1, static_cast<std::uint64_t>(n)}; }
Call vector_product(double n) { return {{2 * n * n, 8 * n * n, 0}, 1, 2, static_cast<std::uint64_t>(n)}; }

Beliefs after(const Call& call, double cpu_seconds, const Situation& situation = ready) {
  Beliefs beliefs;
  for (int turn = 0; turn < 40; ++turn)
    observe(beliefs, {call, situation}, {Target::cpu, cpu_seconds, situation.callers});
  return beliefs;
}

Situation unready(double seconds, int cpu_threads = 16) {
  Situation situation = ready;
  situation.seconds_until_ready = seconds;
  situation.cpu_threads = cpu_threads;
  return situation;
}

TEST(Decide, GivesANewKindOfCallToTheCpuUnlessNoCpuCouldWin) {
  EXPECT_EQ(decide(product(500), ready, {}).side, Target::cpu);
  EXPECT_EQ(decide(product(8000), ready, {}).side, Target::device);
}

TEST(Decide, StartsTheDeviceForAStackThatNoNumberOfCoresWouldSpeedUp) {
  Call stack{{4e9, 5e8, 0.03}, 1, 3};
  EXPECT_FALSE(decide(stack, unready(0.75), {}).gets_ready);
  stack.cpu_overhead_seconds = 2;
  EXPECT_GT(decide(stack, unready(0.75), {}).wait_seconds, 0.75);
}

TEST(Decide, ProbesOnceAndOnlyWhereThatCouldChangeALargeCall) {
  Beliefs beliefs;
  EXPECT_FALSE(decide(product(1000), unready(0.4), beliefs).probes);
  EXPECT_FALSE(decide(product(9000), unready(0.4), beliefs).probes);
  EXPECT_TRUE(decide(product(2000), unready(0.4), beliefs).probes);
  beliefs.seconds_forgone = 0.1;
  EXPECT_DOUBLE_EQ(decide(product(2000), unready(0.4), beliefs).least_seconds_to_probe, 0.3);
  observe_probe(beliefs, product(2000), 5e11);
  EXPECT_FALSE(decide(product(2000), unready(0.4), beliefs).probes);
}

TEST(Decide, LeavesAWholeTeamOnItsOwnCores) {
  constexpr Situation team{.seconds_since_cpu = 9, .callers = 16, .cores = 16, .cpu_threads = 1};
  Situation alone = team;
  alone.callers = 1;
  const Beliefs beliefs = after(product(320), 1.5e-3, team);
  EXPECT_EQ(decide(product(320), alone, beliefs).side, Target::device);
  EXPECT_EQ(decide(product(320), team, beliefs).side, Target::cpu);
}

TEST(Decide, DoesNotMoveATeamForOneStallWhereverThatFalls) {
  constexpr Situation team{.callers = 16, .cores = 16, .cpu_threads = 1};
  const Call call = product(320);
  for (int stalled = 0; stalled < 200; ++stalled) {
    Beliefs beliefs;
    for (int turn = 0; turn <= stalled; ++turn)
      observe(beliefs, {call, team}, {Target::cpu, turn == stalled ? 30e-3 : 1.5e-3, team.callers});
    EXPECT_EQ(decide(call, team, beliefs).side, Target::cpu) << stalled;
  }
}

TEST(Decide, JudgesOtherSizesOnTheLowSide) {
  const Beliefs beliefs = after(product(1000), 0.08);
  EXPECT_DOUBLE_EQ(costs_of(product(2000), 0, ready, beliefs).cpu, 4 * 0.08);
  EXPECT_DOUBLE_EQ(costs_of(product(500), 0, ready, beliefs).cpu, 0.08 / 8);
}

TEST(Decide, SoonForgetsThatACallWasOnceMuchFaster) {
  const Call call = product(2000);
  Beliefs beliefs = after(call, 0.001);
  observe(beliefs, {call, ready}, {Target::cpu, 2});
  EXPECT_TRUE(decide(call, unready(0.4), beliefs).gets_ready);
}

TEST(Decide, GetsReadyWhenTheCallInHandOrPastLossesRepayThat) {
  const Call call = product(2000);
  Beliefs beliefs = after(call, 0.3);
  EXPECT_GT(decide(call, unready(0.2), beliefs).wait_seconds, 0.2);
  EXPECT_FALSE(decide(call, unready(2), beliefs).gets_ready);
  beliefs.seconds_forgone = 2.5;
  EXPECT_GT(decide(call, unready(2), beliefs).wait_seconds, 2);
  const Plan with_spare_cores = decide(call, unready(2, 1), beliefs);
  EXPECT_TRUE(with_spare_cores.gets_ready);
  EXPECT_EQ(with_spare_cores.wait_seconds, 0);
  observe_wait(beliefs, 2);
  EXPECT_FALSE(decide(call, unready(2), beliefs).gets_ready);
}

TEST(Decide, KnowsThatTheCpuServesThreadsSideBySide) {
  const Call call = product(256);
  Situation situation = unready(0, 1);
  EXPECT_EQ(decide(call, situation, after(call, 1e-3, situation)).side, Target::device);
  situation.callers = 16;
  EXPECT_EQ(decide(call, situation, after(call, 1e-3, situation)).side, Target::cpu);
}

TEST(Decide, DoesNotQueueAShortCallBehindALongOne) {
  const Call call = product(1000);
  Situation situation = ready;
  situation.callers = 2;
  EXPECT_EQ(decide(call, situation, after(call, 0.01)).side, Target::device);
  situation.backlog_seconds = 1;
  EXPECT_EQ(decide(call, situation, after(call, 0.01)).side, Target::cpu);
}

TEST(Decide, AdmitsAnOperandOnceItsLossesMakeUpItsPrice) {
  Call call = vector_product(5000);
  const Beliefs beliefs = after(call, 0.003);
  call.candidates[1] = {call.bytes, 0.07, 0.01};
  const Plan early = decide(call, ready, beliefs);
  EXPECT_EQ(early.side, Target::cpu);
  EXPECT_GT(early.seconds_lost[1], 0.002);
  call.candidates[1].seconds_lost = 0.069;
  EXPECT_TRUE(decide(call, ready, beliefs).admits[1]);
  EXPECT_EQ(decide(call, ready, beliefs).side, Target::device);
}

TEST(Decide, DoesNotTrackAnOperandThatIsASmallPartOfItsCall) {
  const Call call = product(2000);
  Beliefs beliefs = after(call, 0.3);
  EXPECT_FALSE(may_gain_by_residency(call, call.bytes / 10, ready, beliefs));
  beliefs.rules.least_resident_gain = 0;
  EXPECT_TRUE(may_gain_by_residency(call, call.bytes / 10, ready, beliefs));
}

}  // namespace
}  // namespace offblas
