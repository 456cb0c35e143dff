// A rehearsal finds the programs of a call, past any step that depends on the data.
#include "core/rehearsal.hpp"

#include <gmock/gmock.h>

namespace offblas {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using testing::Not;
using testing::UnorderedElementsAre;

View unbacked(Index rows, Index cols, Element element = Element::f64) {
  return column_major(nullptr, element, rows, cols, rows);
}

std::vector<Program> rehearsed(const auto& work) {
  std::vector<Program> programs;
  for (const auto& [program, types] : programs_for(work)) programs.push_back(program);
  return programs;
}

TEST(Rehearsal, FindsNoMoreThanAProductNeeds) {
  const View a = unbacked(300, 300);
  const View x = unbacked(300, 1);
  EXPECT_THAT(rehearsed(product({one, a, a}, zero, a)),
              UnorderedElementsAre(Program::gemm, Program::sum_slices));
  EXPECT_THAT(rehearsed(product({one, a, x}, zero, x)),
              UnorderedElementsAre(Program::gemv_fast, Program::sum_slices));
  EXPECT_THAT(rehearsed(product({one, lower(a), a}, zero, a)), Contains(Program::by_definition));
}

TEST(Rehearsal, FindsTheKernelsForVectorsOnlyWithASingleRightSide) {
  const auto solving = [](Index cols) {
    return Lu{unbacked(256, 256), unbacked(256, 1, Element::i32), unbacked(256, cols)};
  };
  EXPECT_THAT(rehearsed(solving(1)),
              IsSupersetOf({Program::held_lu, Program::swap_rows, Program::gemv_fast}));
  EXPECT_THAT(rehearsed(solving(2)), Not(Contains(Program::gemv_fast)));
}

TEST(Rehearsal, GoesPastTheStepsOnTheHost) {
  const View a = unbacked(300, 300, Element::c64);
  const View b = unbacked(300, 1, Element::c64);
  const Types real{Element::f64, Element::f64};
  EXPECT_THAT(programs_for(Eigen{hermitian(lower(a)), unbacked(300, 1), a}),
              IsSupersetOf<TypedProgram>({{Program::secular, real},
                                          {Program::gemm, real},
                                          {Program::invert, {Element::c64, Element::c64}}}));
  EXPECT_THAT(rehearsed(Indefinite{hermitian(lower(a)), lower(a), unbacked(300, 1, Element::i32), b, b}),
              IsSupersetOf({Program::indefinite, Program::invert, Program::gemv_fast_rotated}));
}

}  // namespace
}  // namespace offblas
