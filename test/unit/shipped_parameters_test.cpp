// Every shipped set of parameters gives right results, wherever it fits this machine's device.
#include <gtest/gtest.h>

#include <set>

#include "cli/exercises.hpp"
#include "core/blas/routines.hpp"

namespace offblas {
namespace {

bool is_right(Queue& queue, const Case& wanted) {
  ResidentProblem problem(queue.device(), wanted);
  return problem.check(queue, [&] { run(queue, problem.on_device()); }) <= 1;
}

class ShippedParameters : public testing::TestWithParam<std::string_view> {};

TEST_P(ShippedParameters, GiveRightResults) {
  OpenclDriver driver = chosen_driver();
  Device device(driver, shipped_sources());
  std::set<std::pair<char, Tuning>> seen;
  for (const Source& source : shipped_sources()) {
    for (const Entry& entry : source.sheet.entries) {
      if (name_of(entry.family) != GetParam() ||
          !fits(entry.family, entry.precision, entry.tuning, device.info().limits))
        continue;
      Tuning code = entry.tuning;
      for (const std::string_view name : launch_parameters) code.parameters.erase(std::string(name));
      if (!seen.insert({entry.precision, code}).second) continue;
      device.impose(entry);
      EXPECT_NO_THROW(Exercises(device, entry, false).check())
          << source.file << ": " << describe(entry.tuning);
    }
  }
  EXPECT_GE(seen.size(), precisions_of(family_named(GetParam())).size());
}

INSTANTIATE_TEST_SUITE_P(Every, ShippedParameters, testing::ValuesIn(family_names),
                         [](const auto& each) { return std::string(each.param); });

TEST(Device, FallsToTheNextEntryWhenOneDoesNotBuild) {
  // Outside its space, so that it fits and yet cannot compile: a run's alignment must be a power of two.
  const Entry broken{Family::axpy, 's', {"portable", {{"group_size", 32}, {"vector_width", 3}}}, 0, {}};
  auto sources = shipped_sources();
  sources.push_back({{{}, {}, {broken}}, "broken", true});
  OpenclDriver driver = chosen_driver();
  Device device(driver, sources);
  Queue queue(device, 1 << 20);
  ASSERT_EQ(*device.database().choices(Family::axpy, 's').at(0).entry, broken);
  EXPECT_TRUE(is_right(queue, {"saxpy", 1000, 1, 1, ""}));
  EXPECT_EQ(device.kernels(Program::axpy, {Element::f32, Element::f32}).entry,
            device.database().choices(Family::axpy, 's').at(1).entry);
}

// The first has nothing to grow. On NVIDIA's driver the second is grown, and then counts no work-item.
TEST(Device, RefusesAProgramWhoseGrownMemoryIsNotProved) {
  const std::string check =
      "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void check_grown_memory(global int* x)";
  OpenclDriver driver = chosen_driver();
  EXPECT_THROW(driver.build("", check + "{ *x = 1; }"), BuildError);
  EXPECT_THROW(driver.build("", check + "{\n#ifdef __NV_CL_C_VERSION\n"
                                        "asm volatile(\".shared .b8 grown_to_65536[16];\");\n#endif\n}"),
               BuildError);
}

}  // namespace
}  // namespace offblas
