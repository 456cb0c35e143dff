// The seam: all that offblas asks of a device. OpenclDriver does it, and Proxy has a worker process do it.
#pragma once

#include <utility>
#include <vector>

#include "driver/commands.hpp"
#include "driver/device_info.hpp"

namespace offblas {

struct DeviceError : std::runtime_error {
  DeviceError(const std::string& cause, bool lacks_memory)
      : runtime_error(cause), lacks_memory(lacks_memory) {}

  bool lacks_memory;
};

// The device is none the worse for it.
struct BuildError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct BuiltKernel {
  std::string name;
  KernelId id;
  Index group_size;
};

// For one thread at a time, except that another may build meanwhile.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  virtual const DeviceInfo& info() const = 0;

  // `label` is the same for the sources that differ only in their parameters.
  virtual std::vector<BuiltKernel> build(const std::string& label, const std::string& source) = 0;

  // A command that fails throws DeviceError here or in a later has_passed(). Then drain() must follow, and
  // the buffers that were allocated since may not exist.
  virtual void send(const Command& command) = 0;
  virtual bool has_passed(Mark mark) = 0;

  // Waits until nothing runs, and forgets any failure. Returns whether the device has confirmed that.
  virtual bool drain() noexcept = 0;

  // Host memory that the device reaches at the link's full speed. Every transfer is staged in a ring.
  // It is the caller's to write to once this has returned.
  virtual std::byte* open_ring(Index bytes) = 0;
  virtual void close_ring(std::byte* ring, Index bytes) noexcept = 0;

  // Sets the queue going, too.
  Mark mark(QueueId queue) {
    const Mark next{queue, ++marks_.at(static_cast<size_t>(queue))};
    send(next);
    return next;
  }

  BufferId allocate(Index bytes, bool is_zeroed) {
    const BufferId buffer{++buffers_};
    send(Allocate{buffer, bytes, is_zeroed});
    return buffer;
  }

 private:
  std::array<std::uint64_t, queue_count> marks_{};
  std::uint32_t buffers_ = 0;
};

// Owns memory on a device.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Driver& driver, Index bytes, bool is_zeroed = false)
      : driver_(&driver), id_(driver.allocate(bytes, is_zeroed)), bytes_(bytes) {}

  Buffer(Buffer&& other) noexcept { *this = std::move(other); }

  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(driver_, other.driver_);
    std::swap(id_, other.id_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }

  ~Buffer() {
    try {
      if (driver_ != nullptr) driver_->send(Release{id_});
    } catch (const std::exception&) {
      // It has gone with its driver.
    }
  }

  BufferId id() const { return id_; }
  Index bytes() const { return bytes_; }

 private:
  Driver* driver_ = nullptr;
  BufferId id_{};
  Index bytes_ = 0;
};

}  // namespace offblas
