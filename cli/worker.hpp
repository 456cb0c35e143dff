// A child process that answers requests, so that a library or a kernel that crashes takes only it along.
#pragma once

#include <sys/types.h>

#include <functional>

#include "cli/timing.hpp"

namespace offblas {

// The parent must not have used OpenCL, which does not survive a fork.
class Worker {
 public:
  using Handler = std::function<Json(const Json&)>;

  // `setup` runs in the child, which starts at the first request, and again after it has failed.
  explicit Worker(std::function<Handler()> setup) : setup_(std::move(setup)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { kill(); }

  void send(const Json& request);

  // The answer, or {"failure": cause} if the child threw, died or took too long, or a signal came.
  Json receive(double timeout_seconds);

  Json ask(const Json& request, double timeout_seconds) {
    send(request);
    return receive(timeout_seconds);
  }

  // Lets the child exit as a program does.
  void finish();

 private:
  void start();
  void kill();

  std::function<Handler()> setup_;
  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace offblas
