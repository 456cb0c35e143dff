// A BLAS call as data, so that it can be made to any library, through any interface and in any flavour.
#pragma once

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/element.hpp"
#include "netlib_api/flavour.hpp"

namespace offblas::test {

struct Letter {
  char letter;
  int code;
};

struct Scalar {
  Element element;
  Complex64 value;
};

struct Array {
  Element element;
  std::vector<Complex64> values;
  std::vector<bool> writable;  // The rest must keep their bits.
};

using Argument = std::variant<Letter, Index, Scalar, Array>;

enum class Returns { nothing, position, real32, real64, complex32, complex64 };

struct Call {
  std::string routine;
  bool in_c = false;
  Returns returns = Returns::nothing;
  std::vector<Argument> arguments;
  Complex64 result;
  Index depth = 1;            // The length of its longest sum.
  std::set<size_t> unmapped;  // The arguments whose pointers, if they are passed by one, lead nowhere.
  bool has_faulted = false;

  // The arguments of one type, counted from 0.
  template <class T>
  T& nth(size_t number) {
    for (Argument& argument : arguments) {
      if (auto* found = std::get_if<T>(&argument); found != nullptr && number-- == 0) return *found;
    }
    throw std::out_of_range("no such argument");
  }
};

std::string describe(const Call& call);

// What `value` becomes when it is stored as `element`.
Complex64 rounded(Complex64 value, Element element);

// Makes the call, with every array ending at an unmapped page, and puts what came of it back into `call`.
// Fails the test if the library changes an element that is not writable.
void perform(Call& call, void* library, Flavour flavour = Flavour::plain);

}  // namespace offblas::test
