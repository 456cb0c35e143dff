// An input could stay if it is large, lies in one piece of memory, and meets no output.
#include "offload/run/workload.hpp"

#include "host_cache/resident/residents.hpp"

namespace offblas {
namespace {

// Any two arrays are a stride apart, so two columns or members may have memory between them that cannot be
// read.
bool may_be_two_arrays(const View& view, Range extent) {
  return view.window.cols.size() == 2 * std::max(view.storage.member_cols, Index{1}) &&
         extent.size() > view.bytes() + getpagesize();
}

bool has_interleaved_members(const View& view) {
  const Storage& storage = view.storage;
  return storage.member_stride > 0 &&
         storage.member_stride < (storage.member_cols - 1) * storage.col_stride + view.window.rows.size();
}

void survey_operands(const auto& op, Workload& load) {
  for_each_operand(op, [&](const View& view, Access access) {
    for (const Index size : {view.rows(), view.cols()})
      load.shape = load.shape * 131 + std::bit_width(static_cast<std::uint64_t>(size) * size);
    if (const Index cols = view.storage.member_cols; cols > 0)
      load.shape = load.shape * 131 + std::bit_width(static_cast<std::uint64_t>(cols) * cols);
    load.shape = load.shape * 4 + (view.transposed ? 2 : 0) + (view.storage.row_stride != 1 ? 1 : 0);

    const Range extent = extent_of(view);
    if (extent.empty() || access.writes || view.storage.is_irregular) return;
    const Input input{Pattern(view), stored_bytes(view)};
    const bool is_known = std::ranges::count(load.inputs, input.operand, &Input::operand) > 0;
    const bool is_aligned = (extent.begin & 1) == 0;
    if (extent.size() >= least_resident_bytes && is_aligned && !may_be_two_arrays(view, extent) &&
        !has_interleaved_members(view) && !meets_an_output(op, extent) && !is_known)
      load.inputs.add(input);
  });
}

}  // namespace

Workload::Workload(Work work) : Effort(with_work(work, [](const auto& op) { return effort_of(op); })) {
  with_work(work, [this](const auto& op) {
    types = types_of(op);
    survey_operands(op, *this);
  });
}

}  // namespace offblas
