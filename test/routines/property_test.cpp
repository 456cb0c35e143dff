// Every routine against its oracle, on seeded random calls.
//
// The bound: with operands in (-1, 1) and sums of k terms, no element differs from the oracle's by more than
// 4 sqrt(k + 2) epsilon max(sqrt(k), the largest result), plus 2^-10 of that maximum if it has 16 bits. A
// real result is NaN, or infinite, exactly where the oracle's is; a complex one is finite exactly where that
// is. Each element of a product is also within (k + 4) epsilon of its own |alpha| |A| |B| + |beta| |C|.
#include <set>

#include "test/routines/libraries.hpp"
#include "test/routines/recipes.hpp"

namespace offblas::test {
namespace {

bool is_finite(Complex64 value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

// `roundings` counts how often a 16-bit result is rounded.
void expect_close(const std::vector<Complex64>& got, const std::vector<Complex64>& right, Element element,
                  Index depth, double roundings) {
  const auto k = static_cast<double>(depth);
  double largest = std::sqrt(k);
  for (const Complex64 value : right)
    largest = is_finite(value) ? std::max(largest, std::abs(value)) : largest;
  const double bound = largest * (4 * std::sqrt(k + 2) * (is_double(element) ? 0x1p-52 : 0x1p-23) +
                                  (is_narrow(element) ? roundings * 0x1p-10 : 0));
  for (size_t i = 0; i < got.size(); ++i) {
    const bool agrees = is_finite(right[i])           ? std::abs(got[i] - right[i]) <= bound
                        : is_complex(element)         ? !is_finite(got[i])
                        : std::isnan(right[i].real()) ? std::isnan(got[i].real())
                                                      : got[i].real() == right[i].real();
    ASSERT_TRUE(agrees) << "element " << i << " is " << got[i] << ", not " << right[i] << " within " << bound;
  }
}

// Returns whether the oracle changed the array.
bool compare_arrays(const Array& before, const Array& got, const Array& right, const Call& call) {
  // haxpy into an increment of 0 rounds at every step.
  const bool recurrence = call.routine == "haxpy" && got.values.size() == 1;
  expect_close(got.values, right.values, got.element, call.depth, recurrence ? std::sqrt(call.depth + 1) : 1);
  const auto same = [](Complex64 a, Complex64 b) { return a == b || (!is_finite(a) && !is_finite(b)); };
  return !std::ranges::equal(before.values, right.values, same);
}

Call with_magnitudes(Call call) {
  // An imaginary part that is not referenced is a NaN.
  const auto magnitude = [](Complex64& value) {
    value = std::abs(value.real()) + std::fmax(std::abs(value.imag()), 0);
  };
  for (Argument& argument : call.arguments) {
    if (auto* scalar = std::get_if<Scalar>(&argument)) magnitude(scalar->value);
    if (auto* array = std::get_if<Array>(&argument)) std::ranges::for_each(array->values, magnitude);
  }
  return call;
}

void expect_close_element_by_element(const Recipe& recipe, const Call& before, const Call& got,
                                     const Call& right) {
  Call sizes = with_magnitudes(before);
  recipe.oracle(sizes);
  const auto expect = [&](Complex64 value, Complex64 wanted, Complex64 size, Element element) {
    const double share = static_cast<double>(got.depth + 4) * (is_double(element) ? 0x1p-52 : 0x1p-23);
    const double rounding = is_narrow(element) ? 0x1p-10 * std::abs(wanted) + 0x1p-24 : 0;
    if (is_finite(size) && is_finite(wanted)) {
      ASSERT_LE(std::abs(value - wanted), share * size.real() + rounding);
    }
  };
  expect(got.result, right.result, sizes.result, widened(recipe.element));
  for (size_t i = 0; i < got.arguments.size(); ++i) {
    const auto* array = std::get_if<Array>(&got.arguments[i]);
    for (size_t at = 0; array != nullptr && at < array->values.size() && !testing::Test::HasFailure(); ++at) {
      expect(array->values[at], std::get<Array>(right.arguments[i]).values[at],
             std::get<Array>(sizes.arguments[i]).values[at], array->element);
    }
  }
}

void check(const Recipe& recipe, const Trial& trial) {
  Builder builder(recipe.routine, recipe.element, trial);
  recipe.draw(builder);
  const Call before = builder.finish();
  SCOPED_TRACE(describe(before) + ", seed " + std::to_string(trial.seed) +
               (trial.special ? ", with Inf" : ""));
  Call right = before;
  recipe.oracle(right);

  Call got = before;
  const bool has_flavours = dlsym(tested_library(), "scipy_dgemm_") != nullptr;
  const Witness witness;
  perform(got, tested_library(), has_flavours ? static_cast<Flavour>(trial.seed / 3 % 5) : Flavour::plain);

  bool had_work = right.result != 0.0 && !(got.routine == "sdsdot" && got.depth == 0);
  if (got.returns == Returns::position) {
    EXPECT_EQ(got.result, right.result);
  } else {
    expect_close({got.result}, {right.result},
                 got.routine == "dsdot" ? Element::f64 : widened(recipe.element), got.depth, 0);
  }
  for (size_t i = 0; i < got.arguments.size(); ++i) {
    if (const auto* array = std::get_if<Array>(&got.arguments[i])) {
      had_work |= compare_arrays(std::get<Array>(before.arguments[i]), *array,
                                 std::get<Array>(right.arguments[i]), got);
    }
  }
  if (recipe.is_a_product) expect_close_element_by_element(recipe, before, got, right);
  witness.expect_calls(had_work ? 1 : 0);
}

class Routine : public testing::TestWithParam<size_t> {
 protected:
  static const Recipe& recipe() { return recipes()[GetParam()]; }

  // Goes round Fortran, column-major C and row-major C, and in every other call adds zeros and an Inf.
  static void check_many(Range sizes, unsigned count, bool plain_scalars) {
    const auto first = static_cast<unsigned>(GetParam() * 1000 + sizes.begin);
    for (unsigned seed = first; seed < first + count && !HasFailure(); ++seed) {
      check(recipe(), {sizes, seed % 3 != 0, seed % 3 == 2 || seed % 12 == 0, seed % 2 == 1, plain_scalars,
                       seed, recipe().is_a_product && seed % 4 < 2});
    }
  }
};

TEST_P(Routine, IsRightAtTinySizes) { check_many({0, 7}, 60, false); }

TEST_P(Routine, IsRightAroundOneBlock) {
  check_many(recipe().level == 1 ? Range{100, 900} : Range{17, 71}, 24, false);
}

TEST_P(Routine, IsRightPastSeveralTiles) {
  constexpr std::array<Range, 3> sizes{{{200000, 300000}, {530, 700}, {300, 400}}};
  check_many(sizes.at(recipe().level - 1), recipe().routine.ends_with("gemm") ? 6 : 3, true);
}

// Few and small enough for a simulator.
TEST_P(Routine, IsRightInAFewSamples) {
  // Only rows as long as these reach the rotated kernel.
  if (recipe().routine.ends_with("gemv")) check_many({130, 140}, 6, true);

  check_many(recipe().level == 1 ? Range{300, 900} : Range{33, 40}, 2, true);
}

INSTANTIATE_TEST_SUITE_P(Every, Routine, testing::Range(size_t{0}, recipes().size()),
                         [](const auto& each) { return recipes()[each.param].routine; });

TEST(RoutineTable, HasARecipeForEveryLine) {
  std::set<std::string> tested;
  for (const Recipe& recipe : recipes()) tested.insert(recipe.routine);
  const std::set<std::string> listed{
#define ROUTINE(name, ...) #name,
#define FUNCTION ROUTINE
#define COMPLEX_FUNCTION ROUTINE
#define C_ROUTINE(...)  // Batches have tests of their own.
#define GROUPED_BATCH(...)
#include "netlib_api/routines.def"
  };
  EXPECT_EQ(tested, listed);
}

}  // namespace
}  // namespace offblas::test
