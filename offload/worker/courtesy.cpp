// A compiler cannot be asked to pause, so its thread is sent a signal whose handler sleeps.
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
#include "driver/remote/futex.hpp"

namespace offblas {
namespace {

// The kernel counts in hundredths of a second.
constexpr std::chrono::milliseconds window(30);

// A program on one thread is not in a CPU BLAS.
constexpr double least_busy_cores = 1.3;
constexpr double least_busy_share = 0.25;

Futex<int> is_halted{};
std::array<std::atomic<pid_t>, 16> volunteers{};
std::atomic<size_t> volunteer_count = 0;

void halt(int /*signal*/) {
  const int callers_errno = errno;
  while (is_halted == 1) is_halted.sleep_while(1);
  errno = callers_errno;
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

void volunteer_to_halt() { volunteers.at(volunteer_count++) = static_cast<pid_t>(syscall(SYS_gettid)); }

void halt_while_cores_are_busy(const std::function<bool()>& is_needed) {
  std::signal(SIGRTMIN, halt);
  const Descriptor statistics(open("/proc/stat", O_RDONLY | O_CLOEXEC));
  std::vector<char> text(256 << 10);
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  const double busy_seconds = std::max(least_busy_cores, least_busy_share * CPU_COUNT(&cores)) *
                              std::chrono::duration<double>(window).count();
  for (double before = seconds_of_others(statistics, cores, text); is_needed();) {
    // A program that takes the worker must not wait for a whole window.
    for (int part = 0; part < 10 && is_needed(); ++part) std::this_thread::sleep_for(window / 10);
    const double now = seconds_of_others(statistics, cores, text);
    const bool is_busy = now - std::exchange(before, now) > busy_seconds;
    if (is_busy == (is_halted == 1)) continue;
    is_halted.announce(is_busy ? 1 : 0);
    for (const auto& thread : volunteers) {
      if (is_busy && thread != 0) syscall(SYS_tgkill, getpid(), thread.load(), SIGRTMIN);
    }
  }
  is_halted.announce(0);
}

}  // namespace offblas
