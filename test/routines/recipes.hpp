// For every routine: how to draw a call to it, and what says what is right.
#pragma once

#include "test/routines/builder.hpp"

namespace offblas::test {

struct Recipe {
  std::string routine;
  Element element;
  int level;
  std::function<void(Builder&)> draw;
  std::function<void(Call&)> oracle;
  bool is_a_product;
};

const std::vector<Recipe>& recipes();

// The oracles. The first makes the call to reference BLAS; the others are the extensions' definitions.
void by_reference(Call& call);
void by_reference_as(const std::string& routine, Call& call);
void axpby_by_definition(Call& call);
void sum_by_definition(Call& call);
void position_by_definition(Call& call);
void matcopy_by_definition(Call& call);
void gemmt_by_definition(Call& call);

}  // namespace offblas::test
