// A driver cannot be asked to pause, so its thread is sent a signal whose handler sleeps.
#include "offload/worker/courtesy.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "driver/descriptor.hpp"
#include "offload/routing/rules.hpp"

namespace offblas {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds watch_interval(2);
constexpr std::chrono::milliseconds window(30);  // The kernel counts in hundredths of a second.

// Its threads keep their cores between calls.
constexpr auto spin_of_a_blas =
    std::chrono::round<Clock::duration>(std::chrono::duration<double>(Rules().spin_seconds));

Futex<int> is_crowded{};
std::array<std::atomic<pid_t>, 3> volunteers{};  // They start the driver, fill the rings and load kernels.
std::atomic<size_t> volunteer_count = 0;
thread_local std::atomic<bool> is_a_volunteer = false;
thread_local std::atomic<Clock::duration> time_halted{};

void halt(int /*signal*/) {
  const int callers_errno = errno;
  const auto start = Clock::now();
  while (is_a_volunteer && is_crowded == 1) is_crowded.sleep_while(1);
  time_halted = time_halted.load() + (Clock::now() - start);
  errno = callers_errno;
}

void announce(bool crowded) {
  if (is_crowded.exchange(crowded ? 1 : 0) == (crowded ? 1 : 0)) return;
  if (!crowded) return is_crowded.wake_all();
  for (const auto& thread : volunteers) {
    if (thread != 0) syscall(SYS_tgkill, getpid(), thread.load(), SIGRTMIN);
  }
}

// A BLAS starts a thread for each core as it is loaded. While a spare has one of the cores, the last of those
// lands beside the program's own thread, and spins there. If the spare moves, the kernel fills the core that
// it has left, and the spare is the one that shares.
class RightOfWay {
 public:
  explicit RightOfWay(pid_t program)
      : statistics_(open(fmt::format("/proc/{}/schedstat", program).c_str(), O_RDONLY | O_CLOEXEC)) {
    sched_getaffinity(0, sizeof cores_, &cores_);
    for (int core = 0, count = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &cores_)) CPU_SET(core, &halves_.at(count++ % 2));
    }
  }

  // It is in one half or the other, so it must leave its core at one of the two steps. It ends in each half
  // by turns.
  void move_if_the_program_has_waited() {
    const std::chrono::nanoseconds waited = time_waited();
    if (waited - std::exchange(waited_, waited) < watch_interval / 2) return;
    std::swap(halves_[0], halves_[1]);
    for (const auto& volunteer : volunteers) {
      if (const pid_t thread = volunteer; thread != 0) {
        for (const cpu_set_t* cores : {&halves_[0], &halves_[1], &cores_})
          sched_setaffinity(thread, sizeof *cores, cores);
      }
    }
  }

 private:
  // For a core, by the program's first thread.
  std::chrono::nanoseconds time_waited() const {
    std::array<char, 80> text{};
    long nanoseconds = 0;
    if (pread(statistics_.get(), text.data(), text.size() - 1, 0) > 0)
      std::sscanf(text.data(), "%*d %ld", &nanoseconds);
    return std::chrono::nanoseconds(nanoseconds);
  }

  Descriptor statistics_;
  std::chrono::nanoseconds waited_ = time_waited();
  cpu_set_t cores_{};
  std::array<cpu_set_t, 2> halves_{};
};

double idle_seconds_since_boot() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  std::ifstream statistics("/proc/stat");
  double ticks = 0;
  std::string line;
  std::getline(statistics, line);  // The sum of all cores.
  while (std::getline(statistics, line) && line.starts_with("cpu")) {
    std::array<long, 5> fields{};  // Its number, and the time of users, of the nice, of the system, and idle.
    std::istringstream numbers(line.substr(3));
    for (long& field : fields) numbers >> field;
    if (CPU_ISSET(fields.front(), &cores)) ticks += static_cast<double>(fields.back());
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

Courtesy::Courtesy() : place_(volunteer_count++) {
  is_a_volunteer = true;
  volunteers.at(place_) = static_cast<pid_t>(syscall(SYS_gettid));
  halt(0);
}

Courtesy::~Courtesy() {
  is_a_volunteer = false;
  volunteers[place_] = 0;
}

double seconds_halted() { return std::chrono::duration<double>(time_halted.load()).count(); }

void watch_large_calls(Board& board, const std::function<bool()>& is_needed) {
  std::signal(SIGRTMIN, halt);
  RightOfWay right_of_way(holder_of_lock(workers_descriptor, Party::launcher).value_or(0));
  for (Clock::time_point calm_from; is_needed();) {
    const auto now = Clock::now();
    if (board.large_calls > 0) calm_from = now + spin_of_a_blas;
    announce(now < calm_from);
    if (now >= calm_from) right_of_way.move_if_the_program_has_waited();
    std::this_thread::sleep_for(watch_interval);
    if (now >= calm_from) board.seconds_spent += std::chrono::duration<double>(Clock::now() - now).count();
  }
  announce(false);
}

bool IdleCores::has_one() {
  const auto now = Clock::now();
  if (now - last_look_ < window) return had_one_;
  const double seconds = std::chrono::duration<double>(now - std::exchange(last_look_, now)).count();
  const double before = std::exchange(idle_seconds_, idle_seconds_since_boot());
  return had_one_ = before > 0 && idle_seconds_ - before > seconds / 2;
}

}  // namespace offblas
