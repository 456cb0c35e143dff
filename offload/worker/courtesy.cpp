// A driver cannot be asked to pause, so its thread is sent a signal whose handler sleeps.
#include "offload/worker/courtesy.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

#include "driver/descriptor.hpp"

namespace offblas {
namespace {

// The kernel counts in hundredths of a second.
constexpr std::chrono::milliseconds window(30);
constexpr std::chrono::milliseconds look_interval(2);

// A program on one thread is not in a CPU BLAS.
constexpr double least_busy_cores = 1.3;
constexpr double least_busy_share = 0.25;

using Clock = std::chrono::steady_clock;

Futex<int> crowding{};
std::array<std::atomic<pid_t>, 16> volunteers{};
std::atomic<size_t> volunteer_count = 0;
thread_local std::atomic<Crowding> tolerance = Crowding::never_enough;
thread_local std::atomic<Clock::duration> time_halted{};

void halt(int /*signal*/) {
  const int callers_errno = errno;
  const auto start = Clock::now();
  for (int now = crowding; Crowding(now) >= tolerance; now = crowding) crowding.sleep_while(now);
  time_halted = time_halted.load() + (Clock::now() - start);
  errno = callers_errno;
}

void announce(Crowding now) {
  const int before = crowding.exchange(static_cast<int>(now));
  if (now < Crowding(before)) crowding.wake_all();
  for (const auto& thread : volunteers) {
    if (now > Crowding(before) && thread != 0) syscall(SYS_tgkill, getpid(), thread.load(), SIGRTMIN);
  }
}

// That other processes have run on our cores. `text` is room for /proc/stat.
double seconds_of_others(const Descriptor& statistics, const cpu_set_t& cores, std::vector<char>& text) {
  text.at(std::max<ssize_t>(0, pread(statistics.get(), text.data(), text.size() - 1, 0))) = '\0';
  long ticks = 0;
  for (char* line = std::strstr(text.data(), "\ncpu"); line != nullptr; line = std::strstr(line, "\ncpu")) {
    const long core = std::strtol(line + 4, &line, 10);
    for (int kind = 0; kind < 3 && CPU_ISSET(core, &cores); ++kind)
      ticks += std::strtol(line, &line, 10);  // User, nice, system.
  }
  return static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK)) -
         static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

}  // namespace

void halt_this_thread_at(Crowding least) {
  const auto own = static_cast<pid_t>(syscall(SYS_gettid));
  tolerance = least;
  if (least == Crowding::never_enough) return std::replace(volunteers.begin(), volunteers.end(), own, 0);
  volunteers.at(volunteer_count++) = own;
  halt(0);
}

double seconds_halted() { return std::chrono::duration<double>(time_halted.load()).count(); }

void watch_crowding(const Board& board, const std::function<bool()>& is_needed) {
  std::signal(SIGRTMIN, halt);
  const Descriptor statistics(open("/proc/stat", O_RDONLY | O_CLOEXEC));
  std::vector<char> text(256 << 10);
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  const double busy_seconds = std::max(least_busy_cores, least_busy_share * CPU_COUNT(&cores)) *
                              std::chrono::duration<double>(window).count();
  double before = seconds_of_others(statistics, cores, text);
  bool are_cores_busy = false;
  for (auto end_of_window = Clock::now() + window; is_needed(); std::this_thread::sleep_for(look_interval)) {
    if (Clock::now() >= end_of_window) {
      const double now = seconds_of_others(statistics, cores, text);
      are_cores_busy = now - std::exchange(before, now) > busy_seconds;
      end_of_window = Clock::now() + window;
    }
    announce(board.large_calls > 0 ? Crowding::large_call
             : are_cores_busy      ? Crowding::busy_cores
                                   : Crowding::none);
  }
  announce(Crowding::none);
}

}  // namespace offblas
