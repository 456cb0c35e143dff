// What a device can be told to do. No command has a reply, and each can be copied to another process as it
// lies.
#pragma once

#include <array>
#include <cstring>
#include <stdexcept>
#include <variant>

#include "driver/handles.hpp"

namespace offblas {

struct Allocate {
  BufferId buffer;
  Index bytes;
  bool is_zeroed;
};

// The buffer lasts until the commands that use it have run.
struct Release {
  BufferId buffer;
};

struct Unload {
  KernelId kernel;
};

struct Launch {
  static constexpr std::uint8_t buffer_size = 0;  // In `sizes`, for a BufferId.

  void add_bytes(const void* value, std::uint8_t size, std::uint8_t noted_size) {
    if (used + size > std::ssize(bytes)) throw std::logic_error("a kernel has too many arguments");
    std::memcpy(&bytes[used], value, size);
    sizes.at(count++) = noted_size;
    used += size;
  }

  QueueId queue;
  KernelId kernel;
  Index groups;
  int count = 0;
  int used = 0;
  std::array<std::uint8_t, 24> sizes{};
  std::array<std::byte, 640> bytes{};  // The arguments, end to end.
};

// Of `lines` that lie end to end at `staged`, and `pitch` bytes apart from `offset` in the buffer.
struct Transfer {
  QueueId queue;
  Direction direction;
  BufferId buffer;
  std::byte* staged;
  Index offset;
  Index line_bytes;
  Index lines = 1;
  Index pitch = 0;
};

// A place in a queue. It is passed once all before it has succeeded; number zero has been from the start.
struct Mark {
  QueueId queue{};
  std::uint64_t number = 0;
};

using Command = std::variant<Allocate, Release, Unload, Launch, Transfer, Mark>;

}  // namespace offblas
