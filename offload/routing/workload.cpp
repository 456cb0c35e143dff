// Summing up a call, and the model of its time.
#include "offload/routing/workload.hpp"

#include "host_cache/resident/residents.hpp"

namespace offblas {
namespace {

// A triangle is a chain of launches, a few for each diagonal block.
constexpr double solve_seconds_per_row = 5e-7;

// A task has more round trips than an operation, and a factorisation settles one column after another.
constexpr double task_seconds = 1e-4;
constexpr std::array factoring_seconds_per_col{6e-6, 2e-6, 9e-6};  // LU, Cholesky, QR.

// Any two arrays are a stride apart, so two columns or members may have memory between them that cannot be
// read.
bool may_be_two_arrays(const View& view, Range extent) {
  return view.window.cols.size() == 2 * std::max(view.storage.member_cols, Index{1}) &&
         extent.size() > view.bytes() + 4096;
}

bool has_interleaved_members(const View& view) {
  const Storage& storage = view.storage;
  return storage.member_stride > 0 &&
         storage.member_stride < (storage.member_cols - 1) * storage.col_stride + view.window.rows.size();
}

void survey_operands(const auto& op, Workload& load) {
  Inputs outputs;  // They come first.
  for_each_operand(op, [&](const View& view, Access access) {
    for (const Index size : {view.rows(), view.cols()})
      load.shape = load.shape * 131 + std::bit_width(static_cast<std::uint64_t>(size) * size);
    load.shape = load.shape * 4 + (view.transposed ? 2 : 0) + (view.storage.row_stride != 1 ? 1 : 0);

    const Range extent = extent_of(view);
    if (extent.empty()) return;
    const Input input{Pattern(view), stored_bytes(view)};
    if (access.writes) return outputs.add(input);
    const bool is_disturbed = std::ranges::any_of(
        outputs, [&](const Input& output) { return meet(output.operand.extent(), extent); });
    const bool is_known = std::ranges::count(load.inputs, input.operand, &Input::operand) > 0;
    const bool is_aligned = (extent.begin & 1) == 0;
    if (extent.size() >= least_resident_bytes && is_aligned && !may_be_two_arrays(view, extent) &&
        !has_interleaved_members(view) && !is_disturbed && !is_known)
      load.inputs.add(input);
  });
}

}  // namespace

Workload::Workload(const Operation& op) : types(types_of(op)), flops(offblas::flops(op)), bytes(traffic(op)) {
  survey_operands(op, *this);
  if (const auto* triangular = std::get_if<Triangular>(&op))
    chain_seconds = static_cast<double>(triangular->a.rows()) * solve_seconds_per_row;
}

Workload::Workload(const Task& task)
    : types(types_of(task)), flops(offblas::flops(task)), bytes(traffic(task)) {
  survey_operands(task, *this);
  const double per_col = task.writes_list() ? factoring_seconds_per_col.at(static_cast<size_t>(task.kind))
                                            : 2 * solve_seconds_per_row;
  chain_seconds = task_seconds + static_cast<double>(std::min(task.a.rows(), task.a.cols())) * per_col;
}

double modelled_seconds(const Workload& load, const DeviceRates& rates, double resident_bytes) {
  const double moving = (load.bytes - resident_bytes) / rates.link_bytes_per_second;
  const double computing =
      std::max(load.flops / rates.flops_per_second, load.bytes / rates.memory_bytes_per_second) +
      load.chain_seconds;
  // The two overlap, except while the pipeline fills and drains.
  return rates.latency_seconds + std::max(moving, computing) + 0.25 * std::min(moving, computing);
}

}  // namespace offblas
