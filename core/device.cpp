// Assembling programs from the embedded sources and the database's parameters.
#include "core/device.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/blas/outline.hpp"
#include "core/lapack/held_rows.hpp"
#include "core/lapack/sweep_geometry.hpp"
#include "database/main_loop.hpp"
#include "kernels/sources.hpp"

namespace offblas {
namespace {

std::vector<std::string_view> files_of(Program program, const Tuning& tuning) {
  std::vector<std::string_view> files;
  std::ranges::remove_copy(recipe_of(program).files, std::back_inserter(files), "");
  if (has_a_main_loop(recipe_of(program).family))
    std::ranges::remove_copy(main_loop_of(tuning).files, std::back_inserter(files), "");
  return files;
}

// Of the programs that are not tuned, and only borrow the entry for copying. A CPU runs work-items in turn,
// so it keeps that entry's small groups.
constexpr Index untuned_group_size = 256;

// A main loop also learns whether it may be given factors that are not packed. Held columns are shared out
// among the work-items.
Tuning adapted(const Entry& entry, Program program, Types types, const DeviceInfo& device) {
  const Limits& limits = device.limits;
  Tuning tuning = entry.tuning;
  if (entry.family == Family::copy && program != Program::copy && device.identity.type != "cpu")
    tuning.parameters["group_size"] = static_cast<int>(std::min(untuned_group_size, limits.group_size));
  if (program == Program::schur)
    tuning.parameters["span"] = static_cast<int>(SweepGeometry::within(limits.local_bytes, types.input).span);
  if (entry.family == Family::two_sided)  // Of a column, three of which take most of a work-item's registers.
    tuning.parameters["item_bytes"] = limits.compute_capability >= 70 ? 256 : 128;
  if (entry.family == Family::held) {
    tuning.parameters["item_rows"] =
        static_cast<int>(held_rows(types.input, is_tall(program))) / tuning["group_size"];
    tuning.parameters["item_cols"] /= is_tall(program) ? 2 : 1;
  }
  if (!has_a_main_loop(entry.family)) return tuning;
  if (program == Program::gemm_few_rows || program == Program::gemm_few_cols) {
    int& side = tuning.parameters[program == Program::gemm_few_rows ? "tile_rows" : "tile_cols"];
    const int usual = std::exchange(side, std::min(side, narrow_tile_side));
    if (!fits(entry.family, entry.precision, tuning, limits)) side = usual;
    tuning.parameters["groups_per_unit"] *= usual / side;
  }
  const bool reads_in_place = program != main_program(entry.family) && can_be_read_in_place(types.input) &&
                              main_loop_of(tuning).reads_in_place(tuning);
  tuning.parameters["in_place"] = reads_in_place ? 1 : 0;
  return tuning;
}

std::string source_of(Program program, Types types, const Kernels& kernels, const DeviceInfo& device) {
  const Tuning& tuning = kernels.tuning();
  auto macros = tuning.parameters;
  for (const std::string_view name : launch_parameters) macros.erase(std::string(name));
  macros["input"] = static_cast<int>(types.input);
  macros["output"] = static_cast<int>(types.output);
  macros["compute_capability"] = device.limits.compute_capability;
  // The lanes of a stack's member repeat each other's work, which is free only where they run side by side.
  // PoCL also miscompiles some of their loops.
  macros["most_lanes"] =
      static_cast<int>(std::min<Index>(device.identity.type == "cpu" ? 1 : 256, device.limits.group_size));
  macros["keep_narrow"] = program == Program::pad_narrow ? 1 : 0;
  if (has_a_main_loop(kernels.entry->family))
    macros["tile_depth"] = main_loop_of(tuning).round_depth(kernels.entry->precision, tuning);

  std::string source;
  for (const auto& [name, value] : macros) {
    source += "#define ";
    for (const char letter : name) source += letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
    source += fmt::format(" {}\n", value);
  }
  auto files = files_of(program, tuning);
  files.insert(files.begin(), {"element.cl", "view.cl"});
  for (const auto file : files) source += fmt::format("#line 1 \"{}\"\n{}", file, kernel_sources().at(file));
  return source;
}

}  // namespace

Device::Device(Driver& driver, std::vector<Source> sources)
    : driver_(driver),
      database_(std::move(sources), info().identity, info().limits),
      groups_cooperate_(info().limits.compute_capability >= 70) {}

Kernels Device::build(Key key, const Entry& entry) const {
  const auto [program, types] = key;
  const std::string label = fmt::format("{} {} {} {}", recipe_of(program).name, entry.tuning.variant,
                                        static_cast<int>(types.input), static_cast<int>(types.output));
  Kernels kernels{&entry, adapted(entry, program, types, info()), {}};
  for (const BuiltKernel& kernel : driver_.build(label, source_of(program, types, kernels, info())))
    kernels.by_name[kernel.name] = {kernel.id, kernel.group_size, is_double(types.output)};
  return kernels;
}

Kernels Device::build_the_best(Key key) const {
  const Family family = recipe_of(key.first).family;
  const char precision = precision_of(key.second.input);
  if (imposed_ && imposed_->family == family && imposed_->precision == precision)
    return build(key, *imposed_);
  std::string cause = "no parameters fit the device";
  for (const auto& choice : database_.choices(family, precision)) {
    try {
      return build(key, *choice.entry);
    } catch (const BuildError& error) {
      cause = error.what();
    }
  }
  throw BuildError(fmt::format("{}: {}", name_of(family), cause));
}

Kernels* Device::find(Key key) {
  const std::lock_guard lock(mutex_);
  const auto found = built_.find(key);
  return found != built_.end() ? &found->second : nullptr;
}

Kernels& Device::kernels(Program program, Types types) {
  const Key key(program, types);
  if (Kernels* ready = find(key)) return *ready;
  const std::lock_guard one_at_a_time(building_);
  if (Kernels* ready = find(key)) return *ready;
  if (refused_.contains(key)) throw refused_.at(key);
  try {
    Kernels fresh = build_the_best(key);
    const std::lock_guard lock(mutex_);
    return built_[key] = std::move(fresh);
  } catch (const BuildError& error) {
    refused_.emplace(key, error);
    throw;
  }
}

void Device::impose(const Entry& entry) {
  std::erase_if(built_, [&](const auto& built) {
    const Entry* used = built.second.entry;
    const bool goes = (imposed_ && used == &*imposed_) ||
                      (used->family == entry.family && used->precision == entry.precision);
    for (const auto& [name, kernel] : built.second.by_name) {
      if (goes) driver_.send(Unload{kernel.id});
    }
    return goes;
  });
  refused_.clear();
  imposed_ = entry;
}

}  // namespace offblas
