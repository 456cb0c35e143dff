// What a test tells the failing layers, through the file that FAILING_CONTROL names. layer.py lays it out
// alike.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

struct Control {
  using Text = std::array<char, 64>;

  Text function;     // Calls count if their name holds this. The engine's allocations are named "malloc".
  long first, last;  // Those that fail.
  long error;  // Zero makes them wait until `last` is lowered, and then succeed. Above zero, it is a signal.
  Text sound_code, unsound_code;  // If set, the second replaces the first in every source.
  Text source;                    // If set, only the builds of sources that hold it count.

  // These stand in for what the driver says, if they are set.
  Text name, driver, version, uuid;
  long poses_as_nvidia;  // With compute capability 0, and a kernel's failure in every later event.

  long launch_microseconds;  // Added to every launch.
  long overwrites_rings;     // As it pins them.

  std::atomic<long> calls, buffers, buffer_bytes, events, workers, worker;
};

inline Control* open_control() {
  const char* path = std::getenv("FAILING_CONTROL");
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return nullptr;
  void* memory = mmap(nullptr, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return static_cast<Control*>(memory);
}
