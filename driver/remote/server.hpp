// The worker's side of the board: it obeys the program's messages, and publishes how far the device has got.
#pragma once

#include <functional>

#include "driver/opencl/opencl_driver.hpp"
#include "driver/remote/protocol.hpp"

namespace offblas {

class Server {
 public:
  using Rings = std::map<Index, SharedMemory>;  // By their offsets in the file.

  Server(Board& board, OpenclDriver& driver) : board_(board), driver_(driver) {}

  // Pins them ahead of the program, for the case that it wants them of this size.
  void prepare(Rings rings);

  // Each needs a thread of its own, so that calls go on while another's kernels compile. `chore` is run now
  // and then while there are messages.
  [[noreturn]] void serve_messages(const std::function<void()>& chore);
  [[noreturn]] void serve_builds();

 private:
  bool step();
  bool publish();
  void fail(const std::exception& error);
  void obey(Command command);
  void obey(const MapRing& message);
  void obey(const UnmapRing& message);
  void obey(Drain message);

  Board& board_;
  OpenclDriver& driver_;
  std::map<std::byte*, SharedMemory> rings_;  // By their addresses in the program.
  Rings prepared_;
};

}  // namespace offblas
