// A new thread inherits its signal mask and its processors, which must not depend on the caller of the
// moment.
#include "host_cache/thread_starter.hpp"

#include <link.h>
#include <pthread.h>

#include <span>
#include <system_error>

namespace offblas {

// It counts against the program's limit on address space.
constexpr size_t stack_bytes = 1 << 20;

size_t thread_local_bytes() {
  static const size_t bytes = [] {
    const auto add = [](dl_phdr_info* object, size_t /*size*/, void* total) {
      for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
        *static_cast<size_t*>(total) += segment.p_type == PT_TLS ? segment.p_memsz + segment.p_align : 0;
      return 0;
    };
    size_t total = 0;
    dl_iterate_phdr(add, &total);
    return total;
  }();
  return bytes;
}

ThreadStarter::ThreadStarter() { sched_getaffinity(0, sizeof processors_, &processors_); }

void ThreadStarter::create(void* (*work)(void*), void* argument) const {
  const sigset_t held = all_signals_but_faults();
  sigset_t callers;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes + thread_local_bytes());
  pthread_sigmask(SIG_SETMASK, &held, &callers);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, work, argument);
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a thread");
  pthread_setaffinity_np(thread, sizeof processors_, &processors_);
  pthread_detach(thread);
}

}  // namespace offblas
