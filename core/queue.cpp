// Launching, and growing the scratch buffers on demand.
#include "core/queue.hpp"

#include <bit>

namespace offblas {

constexpr int launches_per_chore = 8;

Queue::Queue(Device& device, Index scratch_bytes)
    : device_(device),
      handle_(device.context(), device.info().handle),
      // Verdicts take next to nothing. Kernels count packed rows and columns in 32 bits.
      scratch_limit_(std::min({scratch_bytes / 5, device.info().largest_buffer, Index{3} << 30})),
      alarm_(device.context(), CL_MEM_COPY_HOST_PTR, sizeof(cl_int), std::array<cl_int, 1>{}.data()) {}

void Queue::enqueue(const Kernel& kernel, Index groups) {
  // An event adds a quarter to the cost of launching.
  const bool needs_event = !device_.info().failures_are_sticky;
  cl::Event event;
  handle_.enqueueNDRangeKernel(kernel.handle, cl::NullRange, cl::NDRange(groups * kernel.group_size),
                               cl::NDRange(kernel.group_size), nullptr, needs_event ? &event : nullptr);
  if (needs_event) launches_.push_back(std::move(event));
  if (chore_ && ++unflushed_ % launches_per_chore == 0) {
    handle_.flush();
    chore_();
  }
}

Events Queue::submit() {
  cl::Event end;
  handle_.enqueueMarkerWithWaitList(nullptr, &end);
  handle_.flush();
  unflushed_ = 0;
  launches_.insert(launches_.begin(), std::move(end));  // First, so that early polls ask no other.
  return std::exchange(launches_, {});
}

void Queue::finish() {
  handle_.finish();
  if (!have_finished(std::exchange(launches_, {}))) throw std::runtime_error("a queue did not finish");
}

bool Queue::abandon() noexcept {
  launches_.clear();
  return clFinish(handle_()) == CL_SUCCESS;
}

Index Queue::scratch_in_use() const {
  Index total = 0;
  for (const auto& [use, buffer] : scratch_) total += buffer.second;
  return total;
}

cl_mem Queue::scratch(Scratch use, Index bytes) {
  auto& [buffer, size] = scratch_[use];
  if (bytes > size) {
    const Index roomy =
        std::min(static_cast<Index>(std::bit_ceil(static_cast<size_t>(bytes))), scratch_limit_);
    size = 0;
    buffer = {};  // OpenCL keeps it until the kernels that use it have run.
    buffer = cl::Buffer(device_.context(), CL_MEM_READ_WRITE, std::max(bytes, roomy));
    size = std::max(bytes, roomy);
  }
  return buffer();
}

Alarm Queue::alarm(bool armed) {
  // A fresh ticket saves clearing the flag. Should an old one come round again, that only costs time.
  if (armed) last_ticket_ = last_ticket_ % std::numeric_limits<cl_int>::max() + 1;
  return {alarm_(), armed ? last_ticket_ : 0};
}

}  // namespace offblas
