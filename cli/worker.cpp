// Requests and answers are JSON, a packet each.
#include "cli/worker.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "driver/opencl/opencl.hpp"

namespace offblas {
namespace {

void write_packet(int socket, const Json& json) {
  const std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  ::send(socket, text.data(), text.size(), MSG_NOSIGNAL);  // A dead peer shows at the next read.
}

// Null once the other side has gone.
Json read_packet(int socket) {
  std::string text(1 << 16, '\0');
  const ssize_t bytes = recv(socket, text.data(), text.size(), 0);
  return bytes > 0 ? Json::parse(text.begin(), text.begin() + bytes) : Json();
}

[[noreturn]] void serve(int socket, const std::function<Worker::Handler()>& setup) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);  // Ctrl-C is for the parent to act on.
  std::signal(SIGTTOU, SIG_IGN);
  Worker::Handler handler;
  for (Json request; !(request = read_packet(socket)).is_null();) {
    try {
      if (!handler) handler = setup();
      write_packet(socket, handler(request));
    } catch (const std::exception& error) {
      write_packet(socket, {{"failure", explain(error)}});
    }
  }
  std::exit(0);
}

}  // namespace

void Worker::start() {
  std::array<int, 2> ends{};
  std::fflush(nullptr);
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0 || (child_ = fork()) < 0) {
    child_ = 0;
    throw std::system_error(errno, std::generic_category(), "starting a process");
  }
  close(ends[child_ == 0 ? 0 : 1]);
  if (child_ == 0) serve(ends[1], setup_);
  socket_ = ends[0];
}

void Worker::send(const Json& request) {
  if (child_ == 0) start();
  write_packet(socket_, request);
}

Json Worker::receive(double timeout_seconds) {
  pollfd wanted{socket_, POLLIN, 0};
  const bool answered = poll(&wanted, 1, static_cast<int>(std::clamp(timeout_seconds * 1e3, 0.0, 2e9))) > 0;
  Json answer = answered ? read_packet(socket_) : Json();
  if (!answer.is_null()) return answer;
  kill();
  return {{"failure", answered ? "the process crashed" : "the process did not answer in time"}};
}

void Worker::finish() {
  if (child_ == 0) return;
  shutdown(socket_, SHUT_RDWR);
  waitpid(std::exchange(child_, 0), nullptr, 0);
  close(socket_);
}

void Worker::kill() {
  if (child_ != 0) ::kill(child_, SIGKILL);
  finish();
}

}  // namespace offblas
