// A call's own time, its size, and what a GPU would have saved of it.
#include "netlib_api/stopwatch.hpp"

#include <bit>
#include <ctime>

#include "host_cache/extent.hpp"
#include "offload/front/model.hpp"

namespace offblas {
namespace {

// All the time that this thread's calls have been charged. A LAPACK routine on the CPU may call back, and is
// not charged again for that.
[[gnu::tls_model("initial-exec")]] thread_local double seconds_charged = 0;

double uncharged_seconds() { return seconds_now() - seconds_charged; }

using Sizes = std::array<Index, 3>;

Sizes sizes_of(const Product& op) { return {op.c.rows(), op.c.cols(), op.depth()}; }
Sizes sizes_of(const Triangular& op) { return {op.b.rows(), op.b.cols()}; }
Sizes sizes_of(const Map& op) { return {op.y.rows(), op.y.cols() > 1 ? op.y.cols() : 0}; }
Sizes sizes_of(const Reduction& op) { return {op.x.rows()}; }
Sizes sizes_of(const Batch& op) { return {op.members, op.c.rows(), op.c.storage.member_cols}; }

Sizes sizes_of(const Task& any) {
  const auto right_sides = [](const auto& task) -> Index {
    if constexpr (requires { task.b; }) return task.b.cols();
    return 0;
  };
  return {matrix_of(any).rows(), matrix_of(any).cols(), std::visit(right_sides, any)};
}

Sizes sizes_of(const Operation& op) {
  return std::visit([](const auto& alternative) { return sizes_of(alternative); }, op);
}

// Those of the largest input, if it lies where the last call's did and has the same element in its middle.
double resident_bytes(const auto& op, RoutineCounts& counts) {
  const View* largest = nullptr;
  for_each_operand(op, [&](const View& view, Access access) {
    if (!access.writes && (largest == nullptr || view.bytes() > largest->bytes())) largest = &view;
  });
  if (largest == nullptr || largest->storage.indirect || direct_box(*largest).empty()) return 0;
  const Box box = direct_box(*largest);
  const Index col = box.cols.begin + box.cols.size() / 2;
  const Range rows = intersection(box.rows, largest->structure.stored_rows({col, col + 1}));
  const std::byte* element = host_address(largest->storage, rows.begin + rows.size() / 2, col);
  std::uint64_t mark = 0;
  std::memcpy(&mark, element, std::min<size_t>(size_of(largest->element()), sizeof mark));
  mark ^= address_of(element);
  return counts.last_input.exchange(mark) == mark ? stored_bytes(*largest) : 0;
}

}  // namespace

double seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

Stopwatch::Stopwatch(const Binding& binding) {
  const Process& process = this_process();
  Record* record = process.wants_report() || process.latest != nullptr ? this_record() : nullptr;
  if (record == nullptr) return;
  counts_ = &record->counts_of(binding.routine, binding.report_key);
  start_ = uncharged_seconds();
}

void Stopwatch::count(const auto& op, Route route, double times) const {
  // Without a report at exit, most such calls never come here.
  const bool is_passed_over = route == Route::small || route == Route::cpu_mode;
  if (counts_ == nullptr || (is_passed_over && !this_process().wants_report())) return;
  const double seconds = uncharged_seconds() - start_;
  seconds_charged += seconds;
  const auto nanoseconds = static_cast<Index>(seconds * 1e9);
  ++counts_->calls[static_cast<size_t>(route)];
  counts_->nanoseconds += nanoseconds;

  const size_t power = std::bit_width(static_cast<std::uint64_t>(flops(op))) / 2;
  SizeClass& size = counts_->sizes[std::min(power, counts_->sizes.size() - 1)];
  size.nanoseconds += nanoseconds;
  if (size.calls++ == 0) {
    const Sizes sizes = sizes_of(op);
    for (size_t at = 0; at < sizes.size(); ++at) size.example[at] = sizes[at];
  }

  const bool had_its_chance = route == Route::device || route == Route::cpu_is_faster ||
                              route == Route::operands_overlap || route == Route::special_input;
  if (had_its_chance || seconds < good_gpu.latency_seconds) return;
  const double saving =
      times * saving_with_a_good_gpu(effort_of(op), seconds / times, resident_bytes(op, *counts_));
  counts_->estimated_saving_nanoseconds += static_cast<Index>(saving * 1e9);
}

void Stopwatch::stop(const Operation& op, Route route, double times) const { count(op, route, times); }
void Stopwatch::stop(const Task& task, Route route) const { count(task, route, 1); }

}  // namespace offblas
