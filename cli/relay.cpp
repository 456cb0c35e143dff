// A signal does not say whether it was sent to this process or to its whole group, in which case the program
// has it too. A witness in the group does: it gets only the second kind.
#include "cli/relay.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

namespace offblas {
namespace {

constexpr timespec chore_interval{0, 50'000'000};

// systemd and pkill signal one process after another.
constexpr timespec longest_lag_of_a_copy{0, 50'000'000};

sigset_t set_of(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  return set;
}

// It ends with this process, since SIGKILL cannot be passed on.
pid_t start_child(const std::function<int()>& work) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "starting a process");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  _exit(getppid() == parent ? work() : 1);
}

// It leaves every signal pending until it is asked.
class Witness {
 public:
  Witness() {
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends_.data());
    process_ = start_child([this] { return answer(); });
    close(ends_[1]);
  }

  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;

  ~Witness() {
    close(ends_[0]);
    if (process_ > 0 && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
  }

  void note_end_of(pid_t process) {
    if (process == process_) process_ = 0;
  }

  bool has_got(const siginfo_t& signal) const {
    if (signal.si_signo == SIGCONT && process_ > 0)
      kill(process_, SIGCONT);  // It may have been stopped with us.
    bool is_so = false;
    if (send(ends_[0], &signal, sizeof signal, MSG_NOSIGNAL) > 0)
      TEMP_FAILURE_RETRY(recv(ends_[0], &is_so, sizeof is_so, 0));
    return is_so;
  }

 private:
  int answer() const {
    close(ends_[0]);
    for (siginfo_t asked{}, own{}; recv(ends_[1], &asked, sizeof asked, 0) > 0;) {
      const sigset_t wanted = set_of(asked.si_signo);
      const bool is_so =
          sigtimedwait(&wanted, &own, &longest_lag_of_a_copy) > 0 && own.si_pid == asked.si_pid;
      send(ends_[1], &is_so, sizeof is_so, MSG_NOSIGNAL);
    }
    return 0;
  }

  std::array<int, 2> ends_{-1, -1};
  pid_t process_;
};

bool is_a_stop(int number) { return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU; }

// With the default action.
void take(int number) {
  const sigset_t signal = set_of(number);
  std::signal(number, SIG_DFL);
  std::raise(number);
  sigprocmask(SIG_UNBLOCK, &signal, nullptr);
  sigprocmask(SIG_BLOCK, &signal, nullptr);
}

void pass_on(const siginfo_t& signal, pid_t child) {
  signal.si_code == SI_QUEUE ? sigqueue(child, signal.si_signo, signal.si_value)
                             : kill(child, signal.si_signo);
}

}  // namespace

int run_as_child(const std::function<int()>& program, const std::function<void()>& chore) {
  sigset_t all;
  sigset_t callers;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &callers);
  const auto callers_handler = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = start_child([&] {
    std::signal(SIGCHLD, callers_handler);
    sigprocmask(SIG_SETMASK, &callers, nullptr);
    return program();
  });
  Witness witness;

  // A shell must see its job stop. But whoever stops the program alone will wake only that.
  int stop_sent = 0;
  bool is_stopped = false;
  for (siginfo_t signal{};; chore()) {
    int status = 0;
    // As a container's first process, this one has orphans to collect too.
    for (pid_t process = 0; (process = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
      const bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
      if (has_ended) witness.note_end_of(process);
      if (process != child) continue;
      if (has_ended) return status;
      is_stopped = WIFSTOPPED(status);
    }
    if (stop_sent != 0 && std::exchange(is_stopped, false)) take(std::exchange(stop_sent, 0));

    const int number = sigtimedwait(&all, &signal, &chore_interval);
    if (number <= 0 || (number == SIGCHLD && signal.si_code > 0)) continue;
    if (is_a_stop(number) || number == SIGCONT) stop_sent = is_a_stop(number) ? number : 0;
    if (!witness.has_got(signal) || getpgid(child) != getpgrp()) pass_on(signal, child);
  }
}

int end_alike(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const rlimit no_core{};  // A core of ours would replace the program's.
  setrlimit(RLIMIT_CORE, &no_core);
  take(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace offblas
