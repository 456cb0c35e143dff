// Helpers for tests that are written once for the four precisions.
#pragma once

#include <random>

#include "core/untyped.hpp"
#include "test/routines/libraries.hpp"

namespace offblas::test {

using Precisions = testing::Types<float, double, Complex32, Complex64>;

template <class T>
std::string letter_of() {
  return {element_letters[static_cast<size_t>(element_of<T>)]};
}

template <class T>
inline constexpr RealOf<T> epsilon = std::numeric_limits<RealOf<T>>::epsilon();

template <class T>
std::vector<T> random_values(size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<RealOf<T>> uniform(-1, 1);
  std::vector<T> values(count);
  for (T& value : values) {
    value = uniform(random);
    if constexpr (Complex<T>) value.imag(uniform(random));
  }
  return values;
}

template <class T>
const void* by_address(const T& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return argument;
  } else if constexpr (requires { argument.data(); }) {
    return argument.data();
  } else {
    return &argument;
  }
}

// Calls a Fortran routine of the library under test as C programs do, without the hidden lengths.
template <class Result = void, class... Arguments>
Result fortran(const std::string& name, const Arguments&... arguments) {
  return routine_of<Result(decltype(by_address(arguments))...)>(tested_library(),
                                                                name + "_")(by_address(arguments)...);
}

}  // namespace offblas::test
