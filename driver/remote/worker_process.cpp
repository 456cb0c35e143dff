// Whoever holds the program's lock on a worker's file owns that worker.
#include "driver/remote/worker_process.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "database/files.hpp"
#include "driver/remote/spare.hpp"
#include "driver/remote/spawn.hpp"

namespace offblas {
namespace {

// Out of the way of the numbers that shell scripts choose.
constexpr int least_spare_descriptor = 100;

Descriptor new_file() {
  Descriptor file(memfd_create("offblas-worker", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  extend_file(file.get(), board_bytes);
  return file;
}

// Of the variables that decide which device a worker opens, and where it keeps kernels. Their order, and all
// others, change from a launcher to its program.
std::uint64_t key_of(char* const* environment) {
  constexpr auto prefixes = std::to_array<std::string_view>({"OFFBLAS_MODE=", "OFFBLAS_DEVICE=",
                                                             "HOME=",         "XDG_CACHE_HOME=",
                                                             "OCL",           "OPENCL_",
                                                             "CUDA_",         "NVIDIA_",
                                                             "POCL_",         "ROCR_",
                                                             "HIP_",          "HSA_",
                                                             "GPU_",          "ZE_",
                                                             "ONEAPI_",       "RUSTICL_",
                                                             "OMPI_COMM_",    "PMI_",
                                                             "MPI_LOCAL",     "MV2_COMM_",
                                                             "SLURM_LOCALID="});
  std::uint64_t key = std::hash<std::string_view>{}(protocol_name);
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    if (std::ranges::any_of(prefixes, [&](std::string_view prefix) { return entry.starts_with(prefix); }))
      key += std::hash<std::string_view>{}(entry);
  }
  return key;
}

struct Spare {
  Board& board() const { return *reinterpret_cast<Board*>(memory.data()); }

  int descriptor;
  SharedMemory memory;
};

// One that lives, has these settings, and has not been taken.
std::optional<Spare> find_spare(char* const* environment) {
  const char* value = variable_in(environment, spare_variable);
  int number = -1;
  ino_t inode = 0;
  struct stat status {};
  // Only a file in memory can be asked for its seals.
  if (value == nullptr || std::sscanf(value, "%d %lu", &number, &inode) != 2 || fstat(number, &status) != 0 ||
      status.st_ino != inode || status.st_size < board_bytes || fcntl(number, F_GET_SEALS) < 0 ||
      !holder_of_lock(number, Party::worker))
    return {};
  Spare spare{number, SharedMemory(number, 0, board_bytes)};
  if (spare.board().owner != Board::Owner::nobody || spare.board().environment_key != key_of(environment))
    return {};
  return spare;
}

}  // namespace

WorkerProcess::WorkerProcess(Descriptor file)
    : file_(std::move(file)), board_(file_.get(), 0, board_bytes), file_bytes_(board_bytes) {}

std::unique_ptr<WorkerProcess> WorkerProcess::start(const Orders& orders) {
  auto worker = std::make_unique<WorkerProcess>(new_file());
  Board& board = worker->board();
  board.skipped_devices = orders.skipped_devices;
  board.station = orders.station;
  board.shuns_exclusive_devices = orders.shuns_exclusive_devices;
  board.processors_for_compilers = orders.processors_for_compilers;
  board.owner = Board::Owner::program;
  if (!take_lock(worker->file_.get(), Party::program))
    throw std::system_error(errno, std::generic_category(), "locking a file");
  spawn_worker(orders.program, worker->file_.get(), orders.environment);
  return worker;
}

void WorkerProcess::leave_spare(const std::filesystem::path& program) {
  int inherited = -1;
  ino_t inode = 0;
  {
    const WorkerProcess spare(new_file());
    spare.board().environment_key = key_of(environ);
    spare.board().shuns_exclusive_devices = true;
    inherited = fcntl(spare.file_.get(), F_DUPFD, least_spare_descriptor);
    inode = spare.file_.inode();
  }
  if (!take_lock(inherited, Party::launcher))
    throw std::system_error(errno, std::generic_category(), "locking a file");
  spawn_worker(program, inherited, environ);
  setenv(spare_variable, fmt::format("{} {}", inherited, inode).c_str(), 1);
}

std::unique_ptr<WorkerProcess> WorkerProcess::take_spare(char* const* environment) {
  const auto spare = find_spare(environment);
  if (!spare || !take_lock(spare->descriptor, Party::program)) return nullptr;
  if (auto nobody = Board::Owner::nobody;
      !spare->board().owner.compare_exchange_strong(nobody, Board::Owner::program)) {
    release_lock(spare->descriptor, Party::program);
    return nullptr;
  }
  spare->board().owner.wake_all();
  fcntl(spare->descriptor, F_SETFD, FD_CLOEXEC);
  return std::make_unique<WorkerProcess>(Descriptor(spare->descriptor));
}

std::pair<SharedMemory, Index> WorkerProcess::extend(Index bytes) {
  const Index offset = file_bytes_;
  const Index page = getpagesize();
  extend_file(file_.get(), file_bytes_ += (bytes + page - 1) / page * page);
  return {SharedMemory(file_.get(), offset, bytes, MAP_POPULATE), offset};
}

// Its state follows its name.
bool WorkerProcess::is_stopped() const try {
  const std::string status = read_file(
      fmt::format("/proc/{}/stat", holder_of_lock(file_.get(), Party::worker).value_or(0)), 1 << 20);
  return status.at(status.rfind(')') + 2) == 'T';
} catch (const std::exception&) {
  return false;
}

// A worker in another namespace has no number here.
void WorkerProcess::kill() const {
  if (const pid_t process = holder_of_lock(file_.get(), Party::worker).value_or(0); process > 0)
    ::kill(process, SIGKILL);
}

NoticeToSpare::NoticeToSpare(char* const* environment) {
  if (auto spare = find_spare(environment)) board_.emplace(std::move(spare->memory));
}

}  // namespace offblas
