// Every routine, with each argument that the reference does not read pointing at an unmapped page.
#include "test/routines/libraries.hpp"
#include "test/routines/recipes.hpp"

namespace offblas::test {
namespace {

// The reference itself shows which those are.
std::set<size_t> unread_by_the_reference(const Call& call) {
  std::set<size_t> unread;
  for (size_t argument = 0; argument < call.arguments.size(); ++argument) {
    Call attempt = call;
    attempt.unmapped = {argument};
    perform(attempt, reference_library());
    if (!attempt.has_faulted) unread.insert(argument);
  }
  return unread;
}

// An extension reads no array that has only NaN or nothing, and no scalar if it has no result to write.
std::set<size_t> unread_by_definition(const Call& call) {
  const auto is_written = [](const Argument& argument) {
    const auto* array = std::get_if<Array>(&argument);
    return array != nullptr && std::ranges::count(array->writable, true) > 0;
  };
  const auto is_nan = [](Complex64 value) { return std::isnan(value.real()); };
  const bool has_output = std::ranges::any_of(call.arguments, is_written);
  std::set<size_t> unread;
  for (size_t number = 0; number < call.arguments.size(); ++number) {
    const Argument& argument = call.arguments[number];
    const auto* array = std::get_if<Array>(&argument);
    if (array != nullptr ? !is_written(argument) && std::ranges::all_of(array->values, is_nan)
                         : std::holds_alternative<Scalar>(argument) && !has_output)
      unread.insert(number);
  }
  return unread;
}

TEST(Unread, ArgumentsMayPointAnywhere) {
  size_t unmapped = 0;
  for (const Recipe& recipe : recipes()) {
    const bool is_standard = dlsym(reference_library(), (recipe.routine + "_").c_str()) != nullptr;
    for (unsigned seed = 0; seed < 60; ++seed) {
      // Sizes of zero, and past those of a tiny call.
      const Range sizes = seed % 10 < 9 ? Range{0, 3} : recipe.level == 1 ? Range{1100, 1200} : Range{33, 40};
      Builder builder(recipe.routine, recipe.element, {sizes, seed % 4 == 0, false, false, false, seed});
      recipe.draw(builder);
      Call call = builder.finish();
      call.unmapped = is_standard ? unread_by_the_reference(call) : unread_by_definition(call);
      unmapped += call.unmapped.size();
      perform(call, tested_library());
      ASSERT_FALSE(call.has_faulted) << describe(call) << ", without "
                                     << testing::PrintToString(call.unmapped);
    }
  }
  EXPECT_GT(unmapped, 60 * recipes().size());
}

}  // namespace
}  // namespace offblas::test
