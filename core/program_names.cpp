// "gemm dd", then a hash of the sources, and one of the parameters.
#include "core/program_names.hpp"

#include <fmt/format.h>

#include "core/untyped.hpp"
#include "kernels/sources.hpp"

namespace offblas {

ProgramNames::ProgramNames() {
  std::string sources = OFFBLAS_VERSION;
  for (const auto& [file, text] : kernel_sources()) sources += text;
  ending_ = fmt::format("{:016x} ", std::hash<std::string>()(sources));
}

ProgramNames::ProgramNames(const Database& database) : ProgramNames() {
  ending_ += fmt::format("{:016x}", std::hash<std::string>()(database.all_parameters()));
}

std::string ProgramNames::of(const Programs::value_type& program) const {
  return fmt::format("{} {}{} {}", recipe_of(program.first).name,
                     element_letters[static_cast<size_t>(program.second.input)],
                     element_letters[static_cast<size_t>(program.second.output)], ending_);
}

bool ProgramNames::is_among(const Programs::value_type& program, const std::set<std::string>& names) const {
  const std::string name = of(program);
  const auto next = names.lower_bound(name);
  return next != names.end() && next->starts_with(name);
}

}  // namespace offblas
