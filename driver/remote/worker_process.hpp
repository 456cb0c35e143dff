// A worker process, from the outside: starting one or taking the spare, and telling whether it lives.
#pragma once

#include <filesystem>
#include <memory>

#include "driver/descriptor.hpp"
#include "driver/remote/protocol.hpp"

namespace offblas {

// The worker ends when this is destroyed, or the process ends or calls exec.
class WorkerProcess {
 public:
  struct Orders {
    std::filesystem::path program;
    char* const* environment;
    std::uint64_t skipped_devices = 0;
    int station = 0;
    bool shuns_exclusive_devices = false;
    int processors_for_compilers = 0;
  };

  // Throws std::system_error if no process can be started.
  static std::unique_ptr<WorkerProcess> start(const Orders& orders);

  // Starts one for the first process that takes it, of those that this one becomes or starts, and tells the
  // environment. It ends with this process unless another has taken it.
  static void leave_spare(const std::filesystem::path& program);

  // Null if there is none, it has been taken or has ended, or its settings are not those of `environment`.
  static std::unique_ptr<WorkerProcess> take_spare(char* const* environment);

  explicit WorkerProcess(Descriptor file);

  Board& board() const { return *reinterpret_cast<Board*>(board_.data()); }

  // Makes the file longer, and gives the new part with its offset.
  std::pair<SharedMemory, Index> extend(Index bytes);

  bool is_alive() const { return holder_of_lock(file_.get(), Party::worker).has_value(); }
  bool is_stopped() const;
  void kill() const;

 private:
  Descriptor file_;
  SharedMemory board_;
  Index file_bytes_;
};

// Tells the spare, if there is one, of the large calls that are under way. It stays off the cores meanwhile.
class NoticeToSpare {
 public:
  explicit NoticeToSpare(char* const* environment);

  void count_calls(int change) const {
    if (board_) board().large_calls += change;
  }

  // What is left of a start that takes so long, thanks to a spare that is still to be had.
  double seconds_left(double start_seconds) const {
    if (!board_ || board().owner != Board::Owner::nobody) return start_seconds;
    return board().stage >= Board::Stage::opened ? 0 : start_seconds - board().seconds_spent;
  }

 private:
  Board& board() const { return *reinterpret_cast<Board*>(board_->data()); }

  std::optional<SharedMemory> board_;
};

}  // namespace offblas
