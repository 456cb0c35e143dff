// The engine library's entry point, and its part in the life of the process: fork and exit.
#include "offload/engine.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>

#include "offload/default_device.hpp"

namespace offblas {
namespace {

// The engine's process-wide state.
struct {
  const Settings* settings = nullptr;
  DeviceUse* use = nullptr;
  // On a page that the kernel clears in a child, however that was forked.
  std::atomic<DefaultDevice*>* device = nullptr;
} process;

void close_device() {
  if (DefaultDevice* device = *process.device) device->close();
}

// A compiler that is still running when exit() destroys its static objects crashes. The main thread's
// thread-local objects are destroyed before those; atexit covers, less well, an exit from another thread.
void close_at_exit() {
  struct Closer {
    ~Closer() {
      if (gettid() == getpid()) close_device();
    }
  };
  thread_local const Closer closer;
}

// Null in a child of a process that has used OpenCL, where the driver's threads are gone.
DefaultDevice* default_device() {
  DefaultDevice* device = *process.device;
  if (device != nullptr || DefaultDevice::has_ever_started())
    return device != nullptr ? device : process.device->load();
  auto fresh = std::make_unique<DefaultDevice>(*process.settings, *process.use);
  return process.device->compare_exchange_strong(device, fresh.get()) ? fresh.release() : device;
}

// A BLAS call is no cancellation point, and our own arithmetic must not trap or raise the program's flags.
class Guest {
 public:
  Guest() {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    std::feholdexcept(&environment_);
  }

  ~Guest() {
    std::fesetenv(&environment_);
    pthread_setcancelstate(cancel_state_, nullptr);
  }

 private:
  int cancel_state_ = 0;
  std::fenv_t environment_{};
};

Route offer(const Operation& op, const Cpu& cpu) noexcept {
  const Guest guest;
  close_at_exit();
  DefaultDevice* device = default_device();
  return device != nullptr ? device->offer(op, cpu) : Route::forked;
}

void learn(const Operation& op, const Cpu& cpu, double seconds) noexcept {
  const Guest guest;
  try {
    if (DefaultDevice* device = *process.device) device->learn(op, cpu, seconds);
  } catch (const std::bad_alloc&) {
    // The lesson is lost.
  }
}

constexpr Engine engine{offer, learn};

}  // namespace

extern "C"
    [[gnu::visibility("default")]] OpenEngine open_engine asm("offblas_open_engine_" OFFBLAS_VERSION_TAG);

const Engine* open_engine(const Settings& settings, DeviceUse& use) noexcept {
  const auto page_bytes = static_cast<size_t>(getpagesize());
  void* page = mmap(nullptr, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return nullptr;
  process = {&settings, &use, new (page) std::atomic<DefaultDevice*>};
  // Kernels before Linux 4.14, and some sandboxes, cannot clear a page.
  if (madvise(page, page_bytes, MADV_WIPEONFORK) != 0)
    pthread_atfork(nullptr, nullptr, [] { *process.device = nullptr; });
  std::atexit(close_device);
  return &engine;
}

}  // namespace offblas
