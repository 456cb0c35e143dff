// The choice between the CPU and the device, over calls whose times are made up.
#include "offload/routing/router.hpp"

#include <gtest/gtest.h>

#include "netlib_api/operands.hpp"

namespace offblas {
namespace {

// A program that repeats one call, which is a product unless another is given.
class Loop {
 public:
  explicit Loop(double modelled_seconds) : bid_{.modelled_seconds = modelled_seconds} {}
  Loop(const Workload& load, double modelled_seconds)
      : load_(load), bid_{.modelled_seconds = modelled_seconds} {}

  Router& router() { return router_; }

  // Makes a call, and gives its time.
  double next(double cpu_seconds, double device_seconds) {
    const bool on_device = router_.prefers_device(load_, {}, bid_);
    on_device ? router_.learn_device(load_, {}, bid_, device_seconds)
              : router_.learn_cpu(load_, {}, cpu_seconds);
    return on_device ? device_seconds : cpu_seconds;
  }

  // Of the next calls. The two times must differ.
  int count_on_the_device(int calls, double cpu_seconds, double device_seconds) {
    int count = 0;
    for (int call = 0; call < calls; ++call)
      count += next(cpu_seconds, device_seconds) == device_seconds ? 1 : 0;
    return count;
  }

  // The share of time that routing loses to the better side, over the next calls.
  double regret(int calls, double cpu_seconds, double device_seconds) {
    double total = 0;
    for (int call = 0; call < calls; ++call) total += next(cpu_seconds, device_seconds);
    return total / calls / std::min(cpu_seconds, device_seconds) - 1;
  }

 private:
  static View square(double& place) { return unchecked_matrix(&place, 1000, 1000, 1000); }

  std::array<double, 3> places_{};
  Workload load_{product({one, square(places_[0]), square(places_[1])}, zero, square(places_[2]))};
  Bid bid_;
  Router router_;
};

TEST(Router, SettlesOnTheFasterSideEvenWhereTheModelIsWrong) {
  EXPECT_LT(Loop(0.001).regret(2000, 0.006, 0.001), 0.02);
  EXPECT_LT(Loop(0.012).regret(2000, 0.006, 0.012), 0.02);  // A GPU with slow FP64.
  EXPECT_LT(Loop(0.001).regret(2000, 0.006, 0.030), 0.02);
  EXPECT_LT(Loop(0.012).regret(2000, 0.006, 0.003), 0.15);  // Doubting the model has to be earned.
}

TEST(Router, KeepsANarrowLeadOfTheDevice) { EXPECT_LT(Loop(0.003).regret(2000, 0.0059, 0.003), 0.02); }

TEST(Router, ReturnsToTheCpuSoonAfterASlowSpell) {
  for (const int calls_before : {0, 50}) {
    for (const int slow_calls : {3, 6, 12, 24, 48}) {
      SCOPED_TRACE(testing::Message() << slow_calls << " slow calls after " << calls_before);
      Loop loop(0.001);
      if (calls_before > 0) loop.regret(calls_before, 0.002, 0.003);
      loop.regret(slow_calls, 0.0045, 0.003);
      loop.regret(slow_calls + 10, 0.002, 0.003);  // The device's own trials may be among these.
      EXPECT_LT(loop.regret(100, 0.002, 0.003), 0.01);
    }
  }
}

// The times are those of cgemm at n = 160 on sixteen cores and an H100.
TEST(Router, TriesTheCpuForLongerThanOurOwnThreadsDisturbIt) {
  Loop loop(150e-6);
  double calm_seconds = 0;
  double total = 0;
  for (int call = 0; call < 200; ++call) {
    const double seconds = loop.next(calm_seconds < 2e-3 ? 240e-6 : 157e-6, 176e-6);
    calm_seconds = seconds == 176e-6 ? 0 : calm_seconds + seconds;
    total += call >= 100 ? seconds : 0;
  }
  EXPECT_LT(total / 100, 1.02 * 157e-6);
}

TEST(Router, DoesNotJudgeTheCpuByOneStalledCall) {
  Loop loop(0.0074);
  loop.regret(1, 0.06, 0.0065);
  EXPECT_LT(loop.regret(20, 0.0016, 0.0065), 0.01);
}

// The times that go with these are those of dsyevd on sixteen cores and an H100.
Workload eigenproblem(Index n) {
  static double place = 0;
  const View square = unchecked_matrix(&place, n, n, n);
  return Workload(Task(Eigen{hermitian(lower(square)), cols_of(square, {0, 1}), square}));
}

TEST(Router, ReturnsSmallCallsToTheCpuHoweverLongItsFirstOnesStalled) {
  Loop loop(eigenproblem(64), 0.003);
  for (int call = 0; call < 3; ++call) loop.router().learn_cpu(eigenproblem(64), {}, 0.09);
  EXPECT_FALSE(loop.router().prefers_device(eigenproblem(128), {}, {0.005}));
  EXPECT_LE(loop.count_on_the_device(100, 0.0004, 0.0033), 3);
}

TEST(Router, SpendsLittleOnDoubtingACpuThatIsReallySlow) {
  EXPECT_LE(10000 - Loop(eigenproblem(256), 0.009).count_on_the_device(10000, 0.5, 0.009), 8);
}

TEST(Router, ProbesNoFurtherThanTheDecisionNeeds) {
  static int probes = 0;
  const Cpu cpu{.run = [](const Cpu&, const Operation&) { ++probes; }};
  EXPECT_LT(Router().cpu_seconds(eigenproblem(2000), cpu, 1000), 1000);
  EXPECT_EQ(std::exchange(probes, 0), 1);
  Router().cpu_seconds(eigenproblem(2000), cpu);
  EXPECT_EQ(probes, 4);
}

TEST(Router, DoesNotJudgeTheCpuByMuchSmallerCalls) {
  Router router;
  router.learn_cpu(eigenproblem(64), {}, 0.00046);
  EXPECT_FALSE(router.prefers_device(eigenproblem(256), {}, {0.0093}));
  router.learn_cpu(eigenproblem(128), {}, 0.0016);
  EXPECT_FALSE(router.prefers_device(eigenproblem(256), {}, {0.0093}));
  router.learn_cpu(eigenproblem(512), {}, 0.031);
  EXPECT_TRUE(router.prefers_device(eigenproblem(2048), {}, {0.068}));
}

// Where a call goes, once earlier ones of its shape have shown the CPU's rate.
bool goes_to_the_device(Index n, double cpu_flops_per_second, const DeviceRates& rates, int callers = 1) {
  static double place = 0;
  const View square = unchecked_matrix(&place, n, n, n);
  const Workload load(product({one, square, unchecked_matrix(&place, n, n, n + 1)}, zero, square));
  Router router;
  for (int call = 0; call < 6; ++call) router.learn_cpu(load, {}, load.flops / cpu_flops_per_second);
  return router.prefers_device(load, {},
                               {.modelled_seconds = modelled_seconds(load, rates), .callers = callers});
}

TEST(Router, WeighsTheCpuBlasAgainstTheDevicesPrecision) {
  constexpr double reference = 3e9;
  constexpr double sixteen_cores = 5e11;
  constexpr DeviceRates data_centre{3e-5, 4e10, 2e12, 5e13};
  constexpr DeviceRates consumer_fp32{5e-5, 1.2e10, 4e11, 1.2e13};
  constexpr DeviceRates consumer_fp64{5e-5, 1.2e10, 4e11, 2e11};
  EXPECT_TRUE(goes_to_the_device(100, reference, data_centre));
  EXPECT_FALSE(goes_to_the_device(100, sixteen_cores, data_centre));
  EXPECT_TRUE(goes_to_the_device(4096, sixteen_cores, data_centre));
  EXPECT_TRUE(goes_to_the_device(4096, sixteen_cores, consumer_fp32));
  EXPECT_FALSE(goes_to_the_device(4096, sixteen_cores, consumer_fp64));
  EXPECT_TRUE(goes_to_the_device(4096, reference, consumer_fp64));
  // One core each: the device beats one caller, and not sixteen.
  EXPECT_TRUE(goes_to_the_device(256, sixteen_cores / 16, data_centre));
  EXPECT_FALSE(goes_to_the_device(256, sixteen_cores / 16, data_centre, 16));
}

}  // namespace
}  // namespace offblas
