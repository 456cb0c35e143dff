// Unless a call needs them now, the children are stopped whenever the cores are wanted. A low priority would
// not do: courtesy.hpp says why.
#include "offload/worker/foreman.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "core/program_names.hpp"
#include "database/files.hpp"
#include "database/measurements.hpp"
#include "driver/remote/compilers.hpp"
#include "host_cache/host_limits.hpp"
#include "offload/worker/courtesy.hpp"

namespace offblas {
namespace {

using Clock = std::chrono::steady_clock;
using Need = Wish::Need;

constexpr std::chrono::seconds longest_wait_for_a_core(10);  // Some machines are never idle.
constexpr std::chrono::seconds time_to_finish(55);           // From the program's end.

// A driver that is starting cannot be stopped at once, so none starts between calls that follow each other.
constexpr std::chrono::milliseconds longest_gap_between_calls(500);

// A stopped child holds some of the device's memory, so after this long its work is left to a later one.
constexpr std::chrono::seconds longest_stop(2);

constexpr std::chrono::milliseconds busy_interval(2);
constexpr std::chrono::milliseconds idle_interval(500);

void finish(Board& board, Wish& wish) {
  wish.compiler = Wish::done;
  ++board.wishes_granted;
  board.wishes_granted.wake_all();
}

// The most urgent, and of those GEMM, which takes longest.
Wish* take_a_wish(Board& board) {
  const auto rank = [&](const Wish& wish) {
    return std::tuple(wish.compiler == 0, wish.need.load(),
                      program_numbered(&wish - board.wishes.data()).first == Program::gemm);
  };
  while (true) {
    Wish& best = *std::ranges::max_element(board.wishes, {}, rank);
    if (best.need == Need::none) return nullptr;
    if (pid_t nobody = 0; best.compiler.compare_exchange_strong(nobody, getpid())) return &best;
  }
}

[[noreturn]] void compile_wishes(Board& board, const auto& open_device) try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const auto driver = open_device();
  if (!driver) _exit(1);
  Device device(*driver, all_sources());
  const ProgramNames names(device.database());
  while (Wish* wish = take_a_wish(board)) {
    const auto program = program_numbered(wish - board.wishes.data());
    try {
      if (supports(device.info(), program.second)) prepare(device, program);
      take_lock(workers_descriptor, Party::compiler, true);
      keep_measurements(kernel_cache_directory(),
                        {device.info().name_with_driver(), 0, {}, {names.of(program)}});
      release_lock(workers_descriptor, Party::compiler);
    } catch (const BuildError&) {
      // The program meets the same, if it needs that kernel.
    }
    finish(board, *wish);
  }
  _exit(0);
} catch (const std::exception&) {
  _exit(1);
}

// Returns whether to go on. A program that has crashed the compiler is left to the program's own worker.
bool collect_children(Board& board, std::set<pid_t>& children) {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0; children.erase(child)) {
    const auto unfinished =
        std::ranges::find_if(board.wishes, [&](const Wish& wish) { return wish.compiler == child; });
    if (unfinished != board.wishes.end()) {
      finish(board, *unfinished);
    } else if (status != 0) {
      return false;
    }
  }
  return true;
}

void dismiss(Board& board, std::set<pid_t>& children) {
  for (const pid_t child : std::exchange(children, {})) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    for (Wish& wish : board.wishes) {
      if (wish.compiler == child) wish.compiler = 0;
    }
  }
}

int count_open(const Board& board, Need least) {
  return static_cast<int>(std::ranges::count_if(
      board.wishes, [&](const Wish& wish) { return wish.need >= least && wish.compiler != Wish::done; }));
}

}  // namespace

void grant_wishes(Board& board, int local_ranks,
                  const std::function<std::unique_ptr<OpenclDriver>()>& open_device) {
  madvise(&board, sizeof board, MADV_DOFORK);
  std::set<pid_t> children;
  std::optional<Clock::time_point> programs_end;
  auto last_rest = Clock::now();
  auto last_call = last_rest;
  auto last_run = last_rest;
  IdleCores cores;
  Index places = 0;
  for (bool are_stopped = false; collect_children(board, children);) {
    const auto now = Clock::now();
    if (!programs_end && !holder_of_lock(workers_descriptor, Party::program)) {
      programs_end = now;
      setpriority(PRIO_PGRP, 0, PRIO_MAX);
    }
    const int wishes_made = board.wishes_made;
    const int open = count_open(board, Need::some_time);
    if (programs_end && (open == 0 || now > *programs_end + time_to_finish)) return;

    if (open == 0) last_rest = now;
    const bool is_awaited = !programs_end && count_open(board, Need::now) > 0;
    if (board.large_calls > 0 && !programs_end) last_call = now;
    const bool is_in_a_call = !programs_end && now < last_call + longest_gap_between_calls;
    const bool may_run =
        is_awaited || (!is_in_a_call && (cores.has_one() || now > last_rest + longest_wait_for_a_core));
    if (std::exchange(are_stopped, !may_run) == may_run) {
      for (const pid_t child : children) kill(child, may_run ? SIGCONT : SIGSTOP);
    }
    if (may_run) last_run = now;
    if (now > last_run + longest_stop) dismiss(board, children);
    const Index wanted = may_run ? compilers_for(open, board.processors_for_compilers) : 0;
    if (wanted > 0 && children.empty()) {
      // Children take their memory slowly, so it is counted before the first. The worker may start too.
      places = helpers_that_fit(GroupLimits(), local_ranks) - 1;
      if (places <= 0) return;
    }
    if (std::ssize(children) < std::min(wanted, places)) {
      const pid_t child = fork();
      if (child == 0) compile_wishes(board, open_device);
      if (child < 0 && children.empty()) return;
      if (child > 0) children.insert(child);
    }
    board.wishes_made.sleep_while(wishes_made, open > 0 || !children.empty() ? busy_interval : idle_interval);
  }
}

}  // namespace offblas
