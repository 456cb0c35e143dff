// A routine with random operands in ordinary host memory, and a check of its result. For bench and tune.
#pragma once

#include <string>
#include <vector>

#include "core/operation.hpp"
#include "host_cache/large_block.hpp"

namespace offblas {

struct Case {
  std::string routine;  // "dgemm".
  Index m, n, k;        // Routines on vectors take m * n elements.
  std::string options;  // The routine's option letters, in Fortran's order. Missing ones are N, or L.
};

class Problem {
 public:
  // Throws std::invalid_argument for a routine or an option that it does not know.
  explicit Problem(const Case& wanted);

  // With all its option letters.
  const Case& what() const { return case_; }
  std::string_view kind() const { return kind_; }  // "gemm".
  Element element() const { return element_; }
  const Operation& operation() const { return op_; }
  Index operand_bytes() const;

  // Gives every operand new values.
  void refill();

  // Works out, before the operation runs, what some of its results should be.
  void predict();

  // After it has run: the error of those results, as a share of what rounding can explain.
  double error_share() const;

  // Calls the Fortran routine of level 3 at `function`, with 32-bit integers.
  void call(void* function) const;

  // Each operand has one array to itself. The first is the output.
  struct Array {
    LargeBlock data;
    Index bytes;
  };
  const std::vector<Array>& arrays() const { return arrays_; }

 private:
  View matrix(Index rows, Index cols, char trans = 'N');
  Operation describe();
  std::vector<Operation> samples() const;
  std::vector<Complex64> outputs(const Operation& sample) const;

  Case case_;
  std::string kind_;
  Element element_;
  std::vector<Array> arrays_;
  Operation op_;
  Index refills_ = 0;
  std::vector<Complex64> expected_;
};

}  // namespace offblas
