// A go-between starts the worker and ends, which leaves that to init. Both share our memory until then, as
// after vfork, so they make only bare system calls. The go-between sends no signal as it ends, and so `wait`
// passes it over.
#include "driver/remote/spawn.hpp"

#include <fcntl.h>
#include <sched.h>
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
  alignas(16) std::array<std::array<std::byte, 32 << 10>, 2> stacks;
};

int start_process(int (*start)(void*), Errand& errand, size_t stack) {
  const int process = bare_clone(start, errand.stacks[stack].end(), CLONE_VM | CLONE_VFORK, &errand);
  if (process < 0) errand.error = errno;
  return process;
}

__attribute__((no_sanitize("thread", "address"))) int become_worker(void* given) {
  Errand& errand = *static_cast<Errand*>(given);
  syscall(SYS_setsid);
  syscall(SYS_dup3, errand.file, workers_descriptor, 0);
  syscall(SYS_fcntl, workers_descriptor, F_SETFD, 0);
  for (int number = 0; number < workers_descriptor; ++number) syscall(SYS_close, number);
  if (syscall(close_range_call, workers_descriptor + 1, ~0U, 0) != 0) {
    for (long number = workers_descriptor + 1; number < errand.most_descriptors; ++number)
      syscall(SYS_close, number);
  }
  // Last, since closing any descriptor of a file gives up the locks on it.
  if (take_lock(workers_descriptor, Party::worker))
    syscall(SYS_execve, errand.program, errand.arguments.data(), errand.environment.data());
  errand.error = errno;
  return 0;
}

__attribute__((no_sanitize("thread", "address"))) int go_between(void* given) {
  start_process(become_worker, *static_cast<Errand*>(given), 1);
  return 0;
}

}  // namespace

void spawn_worker(const std::filesystem::path& program, int file, char* const* environment) {
  const auto errand = std::make_unique<Errand>();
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
  const int process = start_process(go_between, *errand, 0);
  if (process > 0) waitpid(process, nullptr, __WALL);
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  if (errand->error != 0)
    throw std::system_error(errand->error, std::generic_category(), "starting " + program.string());
}

}  // namespace offblas
