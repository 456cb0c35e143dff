// A go-between starts the worker and ends, which leaves that to init. Both share our memory until then, as
// after vfork, so they make only bare system calls. The go-between sends no signal as it ends, and so `wait`
// passes it over. If the program adopts orphans, the worker would come back to it as an ordinary child. So
// there the go-between stays, as the worker's parent.
#include "driver/remote/spawn.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "driver/remote/protocol.hpp"

namespace offblas {

// The sanitizers take clone() for a fork, and leave this name alone.
int bare_clone(int (*start)(void*), void* stack, int flags, void* argument, ...) asm("__clone");

namespace {

constexpr long close_range_call = 436;  // Older headers lack it.

struct Errand {
  const char* program;
  std::array<const char*, 3> arguments;
  std::vector<const char*> environment;
  int file;
  long most_descriptors;
  int error;
  bool stays;
  Futex<int> is_done;
  pid_t go_between;
  Errand* earlier;
  alignas(16) std::array<std::array<std::byte, 32 << 10>, 2> stacks;
};

// Those whose go-between stays, and so needs its stack.
std::atomic<Errand*> lasting_errands = nullptr;

int start_process(int (*start)(void*), Errand& errand, size_t stack, int flags) {
  const int process = bare_clone(start, errand.stacks[stack].end(), CLONE_VM | flags, &errand);
  if (process < 0) errand.error = errno;
  return process;
}

__attribute__((no_sanitize("thread", "address"))) void close_from(long first, const Errand& errand) {
  if (syscall(close_range_call, first, ~0U, 0) == 0) return;
  for (long number = first; number < errand.most_descriptors; ++number) syscall(SYS_close, number);
}

__attribute__((no_sanitize("thread", "address"))) int become_worker(void* given) {
  Errand& errand = *static_cast<Errand*>(given);
  syscall(SYS_setsid);
  syscall(SYS_dup3, errand.file, workers_descriptor, 0);
  syscall(SYS_fcntl, workers_descriptor, F_SETFD, 0);
  for (int number = 0; number < workers_descriptor; ++number) syscall(SYS_close, number);
  close_from(workers_descriptor + 1, errand);
  // Last, since closing any descriptor of a file gives up the locks on it.
  if (take_lock(workers_descriptor, Party::worker))
    syscall(SYS_execve, errand.program, errand.arguments.data(), errand.environment.data());
  errand.error = errno;
  return 0;
}

// Once it is done it makes no call that can fail, since errno lies with a thread that may have ended.
__attribute__((no_sanitize("thread", "address"))) int go_between(void* given) {
  Errand& errand = *static_cast<Errand*>(given);
  const std::array<long, 4> default_action{};
  syscall(SYS_rt_sigaction, SIGCHLD, &default_action, nullptr, sizeof(long));
  const int worker = start_process(become_worker, errand, 1, CLONE_VFORK);
  if (!errand.stays) return 0;
  syscall(SYS_setsid);
  close_from(0, errand);
  errand.is_done.announce(1);
  if (worker > 0) syscall(SYS_wait4, worker, nullptr, __WALL, nullptr);
  return static_cast<int>(syscall(SYS_exit, 0));
}

bool adopts_orphans() {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return is_subreaper != 0 || getpid() == 1;
}

void keep_while_needed(Errand* errand) {
  errand->earlier = lasting_errands.exchange(nullptr);
  for (Errand** link = &errand->earlier; *link != nullptr;) {
    if (waitpid((*link)->go_between, nullptr, WNOHANG | __WCLONE) == 0) {
      link = &(*link)->earlier;
    } else {
      delete std::exchange(*link, (*link)->earlier);
    }
  }
  lasting_errands = errand;
}

}  // namespace

void spawn_worker(const std::filesystem::path& program, int file, char* const* environment) {
  auto errand = std::make_unique<Errand>();
  errand->program = program.c_str();
  errand->arguments = {program.c_str(), protocol_name, nullptr};
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    if (!entry.starts_with("LD_PRELOAD=") && !entry.starts_with("LD_AUDIT="))
      errand->environment.push_back(*environment);
  }
  errand->environment.push_back(nullptr);
  errand->file = file;
  errand->most_descriptors = sysconf(_SC_OPEN_MAX);

  sigset_t all;
  sigset_t callers;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &callers);
  errand->stays = adopts_orphans();
  const pid_t process = errand->go_between =
      start_process(go_between, *errand, 0, errand->stays ? 0 : CLONE_VFORK);
  bool is_there = process > 0;
  while (is_there && errand->is_done == 0) {
    is_there = waitpid(process, nullptr, __WALL | (errand->stays ? WNOHANG : 0)) == 0;
    if (is_there) errand->is_done.sleep_while(0, std::chrono::milliseconds(100));
  }
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  const int error = errand->error;
  if (is_there) keep_while_needed(errand.release());
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting " + program.string());
}

}  // namespace offblas
