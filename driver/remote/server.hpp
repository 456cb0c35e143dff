// The worker's side of the board: it obeys the program's messages, and publishes how far the device has got.
#pragma once

#include <functional>

#include "driver/opencl/opencl_driver.hpp"
#include "driver/remote/protocol.hpp"

namespace offblas {

class Server {
 public:
  Server(Board& board, OpenclDriver& driver) : board_(board), driver_(driver) {}

  // Pins the first two rings ahead of the program, for the case that it wants them of this size.
  void prepare_rings(Index bytes);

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
  std::map<Index, SharedMemory> prepared_;    // By their offsets.
};

}  // namespace offblas
