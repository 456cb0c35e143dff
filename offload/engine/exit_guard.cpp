// Each registration takes 32 bytes, for good.
#include "offload/engine/exit_guard.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <filesystem>
#include <thread>

#include "offload/engine/exit_gate.hpp"

namespace offblas {
namespace {

constexpr std::chrono::microseconds interval(500);

// Some drivers finish compiling at a kernel's first launch.
constexpr std::chrono::milliseconds afterwards(500);

void register_handler(void (*handler)(), ForkBarrier& barrier) {
  const std::lock_guard no_forks(barrier);
  std::atexit(handler);
}

}  // namespace

void ExitGuard::gate_new_libraries() const {
  Dl_info engine{};
  dladdr(&interval, &engine);
  const auto path = std::filesystem::path(engine.dli_fname).replace_filename(OFFBLAS_EXIT_GATE_FILE);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (void* gate = library != nullptr ? dlsym(library, OFFBLAS_GATE_DESTRUCTORS) : nullptr)
    reinterpret_cast<GateDestructors*>(gate)(handler_);
}

void ExitGuard::renew() {
  pthread_setname_np(pthread_self(), "offblas-exit");
  while (true) {
    register_handler(handler_, barrier_);
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return Clock::now() < end_; });
    lock.unlock();
    std::this_thread::sleep_for(interval);
  }
}

void ExitGuard::keep_until(Clock::time_point end) {
  const std::lock_guard lock(mutex_);
  end_ = end;
  wake_.notify_one();
}

void ExitGuard::during(const std::function<void()>& work) {
  if (!has_thread_) std::thread([this] { renew(); }).detach();
  has_thread_ = true;
  keep_until(Clock::time_point::max());
  try {
    work();
  } catch (...) {
    keep_until(Clock::now());
    throw;
  }
  keep_until(Clock::now() + afterwards);
}

}  // namespace offblas
