// Assembling programs from the embedded sources and the database's parameters.
#include "core/device.hpp"

#include <fmt/format.h>

#include "core/lapack/panel_shape.hpp"
#include "driver/opencl/compiler.hpp"
#include "kernels/sources.hpp"

namespace offblas {
namespace {

Family family_of(Program program) {
  static_assert(static_cast<Family>(Program::invert) == Family::invert);
  if (program == Program::pad_narrow) return Family::pad;
  return program <= Program::invert ? static_cast<Family>(program) : Family::copy;
}

std::vector<std::string_view> files_of(Program program, const Tuning& tuning) {
  switch (program) {
    case Program::axpy: return {"run.cl", "axpy.cl"};
    case Program::dot: return {"run.cl", "reduce.cl"};
    case Program::gemv: return {"gemv_slice.cl", "gemv.cl"};
    case Program::gemv_fast: return {"run.cl", "gemv_slice.cl", "gemv_fast.cl"};
    case Program::gemv_fast_rotated: return {"run.cl", "gemv_slice.cl", "gemv_fast_rotated.cl"};
    case Program::ger: return {"run.cl", "ger.cl"};
    case Program::gemm:
      if (tuning.variant == "mma") return {"gemm_tile.cl", "mma_fragments.cl", "gemm_mma.cl"};
      return {"gemm_tile.cl", "gemm_portable.cl"};
    case Program::copy: return {"run.cl", "copy.cl"};
    case Program::transpose: return {"tile.cl", "transpose.cl"};
    case Program::pad:
    case Program::pad_narrow: return {"tile.cl", "pad.cl"};
    case Program::invert: return {"invert.cl"};
    case Program::sum_slices: return {"sum_slices.cl"};
    case Program::unpack: return {"unpack.cl"};
    case Program::assign: return {"assign.cl"};
    case Program::lu_panel: return {"panel.cl", "lu_panel.cl"};
    case Program::qr_panel: return {"panel.cl", "qr_panel.cl"};
    case Program::cholesky_panel: return {"cholesky_panel.cl"};
    case Program::swap_rows: return {"swap_rows.cl"};
    case Program::by_definition: break;
  }
  return {"by_definition.cl"};
}

std::string source_of(Program program, Types types, const Entry& entry, const DeviceInfo& device) {
  auto macros = entry.tuning.parameters;
  if (program >= Program::lu_panel) {
    const PanelShape shape = panel_shape(program, device);
    macros = {{"group_size", shape.group_size}, {"row_lanes", shape.row_lanes}, {"panel_cols", shape.cols}};
  }
  macros.erase("groups_per_unit");  // It shapes the launch, not the code.
  macros["input"] = static_cast<int>(types.input);
  macros["output"] = static_cast<int>(types.output);
  macros["compute_capability"] = device.limits.compute_capability;
  macros["keep_narrow"] = program == Program::pad_narrow ? 1 : 0;
  if (program == Program::gemm) macros["tile_depth"] = round_depth(entry.precision, entry.tuning);

  std::string source;
  for (const auto& [name, value] : macros) {
    source += "#define ";
    for (const char letter : name) source += letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
    source += fmt::format(" {}\n", value);
  }
  auto files = files_of(program, entry.tuning);
  files.insert(files.begin(), {"element.cl", "view.cl"});
  for (const auto file : files) source += fmt::format("#line 1 \"{}\"\n{}", file, kernel_sources().at(file));
  return source;
}

}  // namespace

Device::Device(DeviceInfo info, std::vector<Source> sources, std::filesystem::path kernel_cache)
    : info_(std::move(info)),
      context_(info_.handle),
      database_(std::move(sources), info_.identity, info_.limits),
      kernel_cache_(std::move(kernel_cache)) {}

Kernels Device::build(Program program, Types types, const Entry& entry) const {
  std::vector<cl::Kernel> handles;
  wrapper_([&] {
    compile(context_, info_, source_of(program, types, entry, info_), kernel_cache_).createKernels(&handles);
  });
  Kernels kernels{&entry, {}};
  for (const cl::Kernel& handle : handles) {
    const size_t group_size = handle.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(info_.handle)[0];
    if (group_size > handle.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(info_.handle)) {
      throw std::runtime_error("a kernel needs too many registers for its work-group size");
    }
    kernels.by_name[handle.getInfo<CL_KERNEL_FUNCTION_NAME>()] = {handle, static_cast<Index>(group_size),
                                                                  is_double(types.output)};
  }
  return kernels;
}

Kernels& Device::kernels(Program program, Types types) {
  const std::pair key(program, types);
  if (const auto found = built_.find(key); found != built_.end()) return found->second;
  const Family family = family_of(program);
  const char precision = precision_of(types.input);
  if (imposed_ && imposed_->family == family && imposed_->precision == precision) {
    return built_[key] = build(program, types, *imposed_);
  }
  std::string cause = "no parameters fit the device";
  for (const auto& choice : database_.choices(family, precision)) {
    try {
      return built_[key] = build(program, types, *choice.entry);
    } catch (const std::exception& error) {
      cause = explain(error);
    }
  }
  throw std::runtime_error(fmt::format("{}: {}", name_of(family), cause));
}

void Device::impose(const Entry& entry) {
  std::erase_if(built_, [&](const auto& built) {
    const Entry* used = built.second.entry;
    return (imposed_ && used == &*imposed_) ||
           (used->family == entry.family && used->precision == entry.precision);
  });
  imposed_ = entry;
}

}  // namespace offblas
