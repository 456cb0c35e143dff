// A new thread inherits its signal mask and its processors, which must not depend on the caller of the
// moment.
#include "host_cache/thread_starter.hpp"

#include <pthread.h>

#include <csignal>
#include <system_error>

namespace offblas {

// The program's thread-local data comes out of it too.
constexpr size_t stack_bytes = 8 << 20;

ThreadStarter::ThreadStarter() { sched_getaffinity(0, sizeof processors_, &processors_); }

void ThreadStarter::start(void* (*work)(void*), void* argument) const {
  sigset_t all;
  sigset_t callers;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_sigmask(SIG_SETMASK, &all, &callers);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, work, argument);
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a thread");
  pthread_setaffinity_np(thread, sizeof processors_, &processors_);
  pthread_detach(thread);
}

}  // namespace offblas
