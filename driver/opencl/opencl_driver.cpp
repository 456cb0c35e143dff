// Each command as OpenCL's calls, and a mark as the events of the commands before it.
#include "driver/opencl/opencl_driver.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "driver/opencl/compiler.hpp"

namespace offblas {
namespace {

constexpr int launches_per_flush = 8;

// NVIDIA's driver allocates at first use, and then says either of the first two.
DeviceError translated(const cl::Error& error) {
  const cl_int code = error.err();
  return {explain(error), code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
                              code == CL_OUT_OF_HOST_MEMORY};
}

bool has_finished(const cl::Event& event) {
  const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) throw cl::Error(status, "a queued command");
  return status == CL_COMPLETE;
}

}  // namespace

OpenclDriver::OpenclDriver(const Survey& survey, size_t index, std::filesystem::path kernel_cache) try
    : info_(survey.devices.at(index)),
      device_(survey.handles.at(index)),
      context_(device_),
      kernel_cache_(std::move(kernel_cache)) {
  for (Stream& each : streams_) each.queue = cl::CommandQueue(context_, device_);
} catch (const cl::Error& error) {
  throw translated(error);
}

std::vector<BuiltKernel> OpenclDriver::build(const std::string& /*label*/, const std::string& source) try {
  const auto one_at_a_time =
      info_.builds_in_parallel ? std::unique_lock<std::mutex>() : std::unique_lock(compiler_mutex_);
  std::unique_lock lock(kernels_mutex_);
  if (const auto ready = built_.find(source); ready != built_.end()) return ready->second;
  lock.unlock();
  std::vector<cl::Kernel> handles;
  compile(context_, info_, source, kernel_cache_).createKernels(&handles);
  std::vector<BuiltKernel> built;
  for (const cl::Kernel& handle : handles) {
    const size_t group_size = handle.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device_)[0];
    if (group_size > handle.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_))
      throw BuildError("the driver allows a kernel a smaller work-group than its parameters ask for");
    built.push_back({handle.getInfo<CL_KERNEL_FUNCTION_NAME>(), {}, static_cast<Index>(group_size)});
  }
  lock.lock();
  for (size_t number = 0; number < built.size(); ++number) {
    built[number].id = KernelId{++kernels_built_};
    kernels_[built[number].id] = {handles[number], built[number].group_size};
  }
  return built_[source] = built;
} catch (const cl::Error& error) {
  throw BuildError(explain(error));
}

void OpenclDriver::obey(const Allocate& command) {
  std::vector<std::byte> zeros(command.is_zeroed ? command.bytes : 0);
  buffers_[command.buffer] = command.is_zeroed
                                 ? cl::Buffer(context_, CL_MEM_COPY_HOST_PTR, command.bytes, zeros.data())
                                 : cl::Buffer(context_, CL_MEM_READ_WRITE, command.bytes);
}

void OpenclDriver::obey(const Unload& command) {
  const std::lock_guard lock(kernels_mutex_);
  kernels_.erase(command.kernel);
  std::erase_if(built_, [&](const auto& program) {
    return std::ranges::count(program.second, command.kernel, &BuiltKernel::id) > 0;
  });
}

void OpenclDriver::obey(const Launch& command) {
  std::unique_lock lock(kernels_mutex_);
  auto& [kernel, group_size] = kernels_.at(command.kernel);
  lock.unlock();
  const std::byte* value = command.bytes.data();
  for (int number = 0; number < command.count; ++number) {
    const size_t size = command.sizes.at(number);
    if (size == Launch::buffer_size) {
      BufferId buffer{};
      std::memcpy(&buffer, value, sizeof buffer);
      cl_mem memory = buffer == BufferId::none ? nullptr : handle(buffer)();
      kernel.setArg(number, sizeof(cl_mem), &memory);
    } else {
      kernel.setArg(number, size, value);
    }
    value += size == Launch::buffer_size ? sizeof(BufferId) : size;
  }
  Stream& own = stream(command.queue);
  // An event adds a quarter to the cost of launching.
  own.ends_in_an_event = !info_.failures_are_sticky;
  cl::Event event;
  own.queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(command.groups * group_size),
                                 cl::NDRange(group_size), nullptr, own.ends_in_an_event ? &event : nullptr);
  if (own.ends_in_an_event) own.events.push_back(std::move(event));
  if (++own.unflushed == launches_per_flush) flush();
}

void OpenclDriver::obey(const Transfer& command) {
  Stream& own = stream(command.queue);
  const cl::Buffer& buffer = handle(command.buffer);
  const bool up = command.direction == Direction::up;
  const auto line_bytes = static_cast<size_t>(command.line_bytes);
  const auto offset = static_cast<size_t>(command.offset);
  cl::Event event;
  if (command.lines == 1) {
    up ? own.queue.enqueueWriteBuffer(buffer, CL_FALSE, offset, line_bytes, command.staged, nullptr, &event)
       : own.queue.enqueueReadBuffer(buffer, CL_FALSE, offset, line_bytes, command.staged, nullptr, &event);
  } else {
    const auto pitch = static_cast<size_t>(command.pitch);
    const std::array<size_t, 3> origin{offset % pitch, offset / pitch, 0};
    const std::array<size_t, 3> region{line_bytes, static_cast<size_t>(command.lines), 1};
    up ? own.queue.enqueueWriteBufferRect(buffer, CL_FALSE, origin, {}, region, pitch, 0, line_bytes, 0,
                                          command.staged, nullptr, &event)
       : own.queue.enqueueReadBufferRect(buffer, CL_FALSE, origin, {}, region, pitch, 0, line_bytes, 0,
                                         command.staged, nullptr, &event);
  }
  own.events.push_back(std::move(event));
  own.ends_in_an_event = true;
}

void OpenclDriver::obey(const Mark& command) {
  Stream& own = stream(command.queue);
  if (!own.ends_in_an_event) own.queue.enqueueMarkerWithWaitList(nullptr, &own.events.emplace_back());
  own.ends_in_an_event = true;
  own.unflushed = 0;
  own.marks.emplace_back(command.number, std::exchange(own.events, {}));
  own.queue.flush();
}

void OpenclDriver::send(const Command& command) try {
  std::visit([this](const auto& alternative) { obey(alternative); }, command);
} catch (const cl::Error& error) {
  throw translated(error);
}

void OpenclDriver::flush() try {
  for (Stream& each : streams_) {
    if (std::exchange(each.unflushed, 0) > 0) each.queue.flush();
  }
} catch (const cl::Error& error) {
  throw translated(error);
}

std::optional<std::uint64_t> OpenclDriver::pass_next(QueueId queue) try {
  Stream& own = stream(queue);
  if (own.marks.empty()) return {};
  const auto& [number, events] = own.marks.front();
  // From the last, so that early polls ask no other.
  if (!std::all_of(events.rbegin(), events.rend(), has_finished)) return {};
  own.passed = number;
  own.marks.pop_front();
  return own.passed;
} catch (const cl::Error& error) {
  throw translated(error);
}

bool OpenclDriver::has_passed(Mark mark) {
  while (stream(mark.queue).passed < mark.number) {
    if (!pass_next(mark.queue)) return false;
  }
  return true;
}

bool OpenclDriver::has_marks_ahead() const {
  return std::ranges::any_of(streams_, [](const Stream& each) { return !each.marks.empty(); });
}

bool OpenclDriver::drain() noexcept {
  bool is_idle = true;
  for (Stream& each : streams_) {
    is_idle = clFinish(each.queue()) == CL_SUCCESS && is_idle;
    each.events.clear();
    each.marks.clear();
    each.ends_in_an_event = true;
    each.unflushed = 0;
  }
  return is_idle;
}

// Mapped once and used as plain host memory, this is what drivers transfer from at full speed.
void OpenclDriver::pin(std::byte* ring, Index bytes) try {
  const cl::Buffer buffer(context_, CL_MEM_USE_HOST_PTR, bytes, ring);
  handle(QueueId::up).enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
  rings_[ring] = buffer;
} catch (const cl::Error&) {
  // The driver copies through memory of its own.
}

void OpenclDriver::unpin(std::byte* ring) noexcept {
  if (const auto pinned = rings_.find(ring); pinned != rings_.end())
    clEnqueueUnmapMemObject(handle(QueueId::up)(), pinned->second(), ring, 0, nullptr, nullptr);
  for (const Stream& each : streams_) clFinish(each.queue());
  rings_.erase(ring);
}

std::byte* OpenclDriver::open_ring(Index bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  pin(static_cast<std::byte*>(memory), bytes);
  return static_cast<std::byte*>(memory);
}

void OpenclDriver::close_ring(std::byte* ring, Index bytes) noexcept {
  unpin(ring);
  munmap(ring, bytes);
}

}  // namespace offblas
