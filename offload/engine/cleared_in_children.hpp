// State of the engine's that a forked child begins afresh, however it was forked.
#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <new>

namespace offblas {

// The process's one T, which is all zeros at first. Throws std::bad_alloc.
template <class T>
T& cleared_in_children() {
  static T* const state = [] {
    void* page = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return static_cast<T*>(nullptr);
    // Kernels before Linux 4.14, and some sandboxes, cannot clear a page.
    if (madvise(page, sizeof(T), MADV_WIPEONFORK) != 0)
      pthread_atfork(nullptr, nullptr, [] { new (&cleared_in_children<T>()) T(); });
    return new (page) T();
  }();
  if (state == nullptr) throw std::bad_alloc();
  return *state;
}

}  // namespace offblas
