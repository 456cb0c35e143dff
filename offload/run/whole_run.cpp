// Inputs that will be overwritten are backed up while the device works, so the download may fail at any
// point.
#include "offload/run/whole_run.hpp"

#include "driver/spin.hpp"
#include "host_cache/staging/fresh_buffer.hpp"

namespace offblas {
namespace {

constexpr Index least_fresh_bytes = 32 << 20;  // From here on, malloc gives a buffer a mapping of its own.

void for_each_endangered_input(const Task& task, auto&& visit) {
  for_each_operand(task, [&](const View& view, Access access) {
    if (access.reads && meets_an_output(task, extent_of(view))) visit(view);
  });
}

// While the kernels that compute it still run.
void touch_if_fresh(const View& output, CopyPool& copiers) {
  const Range extent = extent_of(output);
  if (extent.size() < least_fresh_bytes || extent.size() > output.bytes()) return;
  const Range pages = ask_for_huge_pages(extent);
  const Index first = pages.begin / huge_page();
  copiers.share(divide_up(pages.end, huge_page()) - first, [&](Index number) {
    touch(intersection(pages, Range{0, huge_page()}.shifted((first + number) * huge_page())));
  });
}

void flush(Channel& channel) {
  poll_until([&] { return channel.arrived() == channel.sent(); }, [&] { return channel.advance(); });
}

}  // namespace

Index backup_bytes(const Task& task) {
  Index bytes = 0;
  for_each_endangered_input(task, [&](const View& view) { bytes += ImageLayout(view).bytes(); });
  return bytes;
}

void Pipeline::WholeRun::check_status() {
  std::memcpy(&status_, down_.fetch(context().status, 0, sizeof status_), sizeof status_);
  if (status_.stalled != 0) throw PanelStalled();
  if (status_.info != 0) throw Declined();
}

// The status follows each part, so that one wait serves the kernels and both transfers.
void Pipeline::WholeRun::fetch(BufferId buffer, Index offset, std::span<std::byte> to) {
  const Index most = down_.usual_bytes() / 2;
  for (Index done = 0; done < std::ssize(to); done += most) {
    const Index bytes = std::min(most, std::ssize(to) - done);
    const std::byte* part = down_.request(buffer, offset + done, bytes);
    check_status();
    std::memcpy(&to[done], part, bytes);
  }
}

void Pipeline::WholeRun::put(BufferId buffer, Index offset, std::span<const std::byte> from) {
  for (Index done = 0; done < std::ssize(from); done += up_.usual_bytes())
    up_.put(buffer, offset + done, from.subspan(done, std::min(up_.usual_bytes(), std::ssize(from) - done)));
}

void Pipeline::WholeRun::with_lapack(const Step& step) {
  if (!steps_(step)) throw Declined();
}

void Pipeline::WholeRun::keep(const View& result) {
  for (size_t operand = 1; operand < operands_.size(); ++operand) {
    const auto& [view, access] = operands_[operand];
    if (!access.writes || placement_->on_device(operand, view).storage != result.storage) continue;
    std::ranges::copy(placement_->claim(operand, result, chunk_bytes_), std::back_inserter(results_));
    if (result.window == view.window) touch_if_fresh(view, pipeline_.copiers_);
  }
}

void Pipeline::WholeRun::compute() {
  Context shared = context();
  const auto run = [&]<class T>(const T& task) {
    if constexpr (WholeTask<T>) progress_.count = task.run(shared, *this);
  };
  std::visit(run, on_device());
  check_status();
}

void Pipeline::WholeRun::to_completion(const Residency& residency) {
  place(residency);
  for (size_t operand = 1; operand < operands_.size(); ++operand) {
    if (operands_[operand].access.reads) request_upload(operand, operands_[operand].view);
  }
  flush(up_);
  for_each_endangered_input(task_,
                            [&](const View& view) { backups_.emplace_back(view, pipeline_.copiers_); });
  try {
    compute();
  } catch (const Declined&) {
    up_.await_queue();
    progress_.is_declined = true;
    return;
  }
  for (const Backup& backup : backups_) backup.wait();
  has_overwritten_ = true;
  down_.send_each(results_);
  flush(down_);
  progress_.is_complete = true;
}

Progress Pipeline::WholeRun::conclude() {
  if (has_overwritten_ && !progress_.is_complete) std::ranges::for_each(backups_, &Backup::restore);
  return progress_;
}

}  // namespace offblas
