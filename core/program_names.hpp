// The names under which Measurements notes that a program is compiled, or vetted. A name holds for only one
// text of the kernels and one set of parameters: those of all programs, since vetting one runs others.
#pragma once

#include <set>

#include "core/blas/routines.hpp"

namespace offblas {

// Each program has a number, for telling another process of it.
size_t number_of(const TypedProgram& program);
TypedProgram program_numbered(size_t number);

// Those in which it can be built.
std::string_view precisions_of(Program program);

// All that calls in this precision may ask for. Those of packing and of emulation follow from GEMM.
Programs all_programs(char precision);

class ProgramNames {
 public:
  // Without a device's database, a name stands for any parameters.
  ProgramNames();
  explicit ProgramNames(const Database& database);

  std::string of(const TypedProgram& program) const;
  bool is_among(const TypedProgram& program, const std::set<std::string>& names) const;

 private:
  std::string ending_;
};

}  // namespace offblas
