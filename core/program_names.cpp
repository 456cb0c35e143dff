// "gemm dd", then a hash of the sources, and one of the parameters.
#include "core/program_names.hpp"

#include <fmt/format.h>

#include "core/untyped.hpp"
#include "kernels/sources.hpp"

namespace offblas {

constexpr size_t elements = element_letters.size();

size_t number_of(const TypedProgram& program) {
  const auto [input, output] = program.second;
  return (static_cast<size_t>(program.first) * elements + static_cast<size_t>(input)) * elements +
         static_cast<size_t>(output);
}

TypedProgram program_numbered(size_t number) {
  return {static_cast<Program>(number / elements / elements),
          {static_cast<Element>(number / elements % elements), static_cast<Element>(number % elements)}};
}

std::string_view precisions_of(Program program) {
  if (program == Program::pad_narrow) return "h";
  if (program == Program::residues) return "dz";
  if (program == Program::assign || program == Program::unpack || is_for_stacks(program) ||
      is_untuned_lapack(program))
    return "sdcz";
  return precisions_of(recipe_of(program).family);
}

Programs all_programs(char precision) {
  const Element element = element_lettered(precision);
  Programs programs;
  for (const Recipe& recipe : recipes) {
    const Program program = recipe.program;
    if (recipe.family == Family::pad || recipe.family == Family::emulated_gemm ||
        precisions_of(program).find(precision) == std::string_view::npos ||
        (program == Program::gemm_thin && !can_be_read_in_place(element)))
      continue;
    programs.emplace_back(program, Types{element, element});
    if (is_narrow(element) &&
        (program == Program::gemm || program == Program::by_definition || program == Program::batch)) {
      for (const Element input : {Element::f16, Element::bf16})
        programs.emplace_back(program, Types{input, Element::f32});
    }
  }
  return programs;
}

ProgramNames::ProgramNames() {
  std::string sources = OFFBLAS_VERSION;
  for (const auto& [file, text] : kernel_sources()) sources += text;
  ending_ = fmt::format("{:016x} ", std::hash<std::string>()(sources));
}

ProgramNames::ProgramNames(const Database& database) : ProgramNames() {
  ending_ += fmt::format("{:016x}", std::hash<std::string>()(database.all_parameters()));
}

std::string ProgramNames::of(const TypedProgram& program) const {
  return fmt::format("{} {}{} {}", recipe_of(program.first).name,
                     element_letters[static_cast<size_t>(program.second.input)],
                     element_letters[static_cast<size_t>(program.second.output)], ending_);
}

bool ProgramNames::is_among(const TypedProgram& program, const std::set<std::string>& names) const {
  const std::string name = of(program);
  const auto next = names.lower_bound(name);
  return next != names.end() && next->starts_with(name);
}

}  // namespace offblas
