// A call's own time, its size, and what a GPU would have saved of it.
#include "netlib_api/stopwatch.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "host_cache/extent.hpp"
#include "netlib_api/dispatch.hpp"
#include "offload/routing/model.hpp"

namespace offblas {
namespace {

// A GPU saves nothing on less, unless the machine was busy, and asking whether it was would slow such a call
// down.
constexpr double least_estimated_flops = 4e6;

// A LAPACK routine on the CPU may call back.
struct Thread {
  Index nanoseconds_charged = 0;  // To all of its calls, none of which is charged for its inner ones.
  const Stopwatch* outermost = nullptr;
  Record* record = nullptr;  // Which has that one's entry.
  Activity::Entry entry{};
};

[[gnu::tls_model("initial-exec")]] thread_local constinit Thread thread;

// The nanoseconds for which this thread has waited for a processor, or zero. By number, since the library's
// functions are cancellation points.
Index scheduling_delay() {
  const int callers_errno = errno;
  std::array<char, 96> text{};
  const long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  syscall(SYS_read, file, text.data(), text.size() - 1);
  syscall(SYS_close, file);
  errno = callers_errno;
  const char* second_field = std::strchr(text.data(), ' ');
  return second_field != nullptr ? std::atoll(second_field) : 0;
}

using Sizes = std::array<Index, 3>;

Sizes sizes_of(const Product& op) { return {op.c.rows(), op.c.cols(), op.depth()}; }
Sizes sizes_of(const Triangular& op) { return {op.b.rows(), op.b.cols()}; }
Sizes sizes_of(const Map& op) { return {op.y.rows(), op.y.cols() > 1 ? op.y.cols() : 0}; }
Sizes sizes_of(const Reduction& op) { return {op.x.rows()}; }
Sizes sizes_of(const Batch& op) { return {op.members, op.c.rows(), op.c.storage.member_cols}; }

Sizes sizes_of(const Stack& op) { return {members_of(op), matrix_of(op).rows(), matrix_of(op).cols()}; }

Sizes sizes_of(const Task& any) {
  const auto right_sides = []<class T>(const T& task) -> Index {
    if constexpr (HasRightSides<T>) return task.b.cols();
    return 0;
  };
  return {matrix_of(any).rows(), matrix_of(any).cols(), std::visit(right_sides, any)};
}

Sizes sizes_of(const Operation& op) {
  return std::visit([](const auto& alternative) { return sizes_of(alternative); }, op);
}

void count_matrices(Work work, Route route, RoutineCounts& counts) {
  const auto* op = std::get_if<const Operation*>(&work);
  const Stack* stack = op != nullptr ? std::get_if<Stack>(*op) : nullptr;
  if (stack == nullptr) {
    ++(route == Route::device ? counts.device_matrices : counts.cpu_matrices);
    return;
  }
  const Index done = route == Route::device ? std::ranges::count(verdicts_of(*stack), Verdict::done) : 0;
  counts.device_matrices += done;
  counts.cpu_matrices += members_of(*stack) - done;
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

Stopwatch::Stopwatch(const Binding& binding, double flops, Route allowed) {
  const bool wants_report = this_process().wants_report();
  const bool is_passed_over = allowed == Route::small || allowed == Route::cpu_mode;
  record_ = wants_report || !is_passed_over ? this_record() : nullptr;
  if (record_ == nullptr) return;
  counts_ = &record_->counts_of(binding.routine, binding.report_key);
  is_large_ = allowed == Route::cpu_mode ? flops >= least_flops_in_auto : allowed != Route::small;
  if (is_large_ && record_->first_large_call == 0) record_->first_large_call = seconds_since_boot();
  // One that is no deeper in the stack than the outermost shows that the thread has left that by longjmp.
  const bool is_outermost = thread.outermost == nullptr || this >= thread.outermost;
  if (is_outermost && wants_report && is_large_ && flops >= least_estimated_flops &&
      !record_->device_uses[0].named)
    delay_before_ = scheduling_delay();
  const Index now = nanoseconds_now();
  start_ = now - thread.nanoseconds_charged;
  if (!is_outermost) return;
  if (thread.outermost != nullptr && thread.record == record_) record_->activity.leave(thread.entry, now);
  thread = {thread.nanoseconds_charged, this, record_, record_->activity.enter(now)};
}

// The estimate is for the whole call, as the router would price it, on a machine that had nothing else to do.
void Stopwatch::count_wall_time(const auto& op, Route route, double times, Index now) const {
  thread.outermost = nullptr;
  Index nanoseconds = record_->activity.leave(thread.entry, now);
  counts_->wall_nanoseconds += nanoseconds;
  if (is_large_) counts_->large_wall_nanoseconds += nanoseconds;

  const bool had_its_chance = route == Route::device || route == Route::cpu_is_faster ||
                              route == Route::operands_overlap || route == Route::special_input;
  if (had_its_chance || !is_large_ || times * flops(op) < least_estimated_flops) return;
  if (delay_before_)
    nanoseconds = std::min(nanoseconds, now - thread.entry.time - (scheduling_delay() - *delay_before_));
  const double seconds = static_cast<double>(nanoseconds) * 1e-9;
  const double saving =
      times * saving_with_a_good_gpu(effort_of(op), seconds / times, resident_bytes(op, *counts_));
  counts_->estimated_saving_nanoseconds += static_cast<Index>(saving * 1e9);
}

void Stopwatch::count(const auto& op, Route route, double times) const {
  if (counts_ == nullptr) return;
  const Index now = nanoseconds_now();
  const Index nanoseconds = now - thread.nanoseconds_charged - start_;
  thread.nanoseconds_charged += nanoseconds;
  ++counts_->calls[static_cast<size_t>(route)];
  counts_->nanoseconds += nanoseconds;
  count_matrices(&op, route, *counts_);

  const size_t power = std::bit_width(static_cast<std::uint64_t>(flops(op))) / 2;
  SizeClass& size = counts_->sizes[std::min(power, counts_->sizes.size() - 1)];
  size.nanoseconds += nanoseconds;
  if (size.calls++ == 0) {
    const Sizes sizes = sizes_of(op);
    for (size_t at = 0; at < sizes.size(); ++at) size.example[at] = sizes[at];
  }
  if (thread.outermost == this) count_wall_time(op, route, times, now);
}

void Stopwatch::stop(const Operation& op, Route route, double times) const { count(op, route, times); }
void Stopwatch::stop(const Task& task, Route route) const { count(task, route, 1); }

}  // namespace offblas
