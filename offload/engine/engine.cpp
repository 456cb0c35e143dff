// The engine library's entry point, and its part in the life of the process: fork and exit.
#include "offload/front/engine.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>

#include "offload/routing/broker.hpp"

namespace offblas {
namespace {

// The engine's process-wide state.
struct {
  const Settings* settings = nullptr;
  Record* (*record)() = nullptr;
  ForkBarriers* barriers = nullptr;
  // On a page that the kernel clears in a child, however that was forked.
  std::atomic<Broker*>* broker = nullptr;
} process;

void close_device() noexcept;

// Null in a child of a process that has used OpenCL, where the driver's threads are gone.
Broker* the_broker() {
  Broker* broker = *process.broker;
  if (broker != nullptr || DefaultDevice::has_ever_started())
    return broker != nullptr ? broker : process.broker->load();
  Record* record = process.record();
  if (record == nullptr) return nullptr;
  std::unique_ptr<Broker> fresh(
      new (std::nothrow) Broker(*process.settings, record->device_use, *process.barriers, close_device));
  return process.broker->compare_exchange_strong(broker, fresh.get()) ? fresh.release() : broker;
}

void close_device() noexcept {
  if (Broker* broker = the_broker()) broker->close();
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

template <class Op, class... More>
Route offer(const Op& op, const Cpu& cpu, More&... more) noexcept {
  const Guest guest;
  Broker* broker = the_broker();
  return broker != nullptr                   ? broker->offer(op, cpu, more...)
         : DefaultDevice::has_ever_started() ? Route::forked
                                             : Route::no_engine;
}

template <class Op>
void learn(const Op& op, const Cpu& cpu, double seconds) noexcept {
  const Guest guest;
  try {
    if (Broker* broker = *process.broker) broker->learn(Workload(op), cpu, seconds);
  } catch (const std::bad_alloc&) {
    // The lesson is lost.
  }
}

constexpr Engine engine{offer<Operation>, learn<Operation>, offer<Task, Progress>, learn<Task>, close_device};

}  // namespace

extern "C" [[gnu::visibility("default")]] OpenEngine open_engine asm(OFFBLAS_OPEN_ENGINE);

const Engine* open_engine(const Settings& settings, Record* (*this_record)(),
                          ForkBarriers& barriers) noexcept {
  const auto page_bytes = static_cast<size_t>(getpagesize());
  void* page = mmap(nullptr, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return nullptr;
  process = {&settings, this_record, &barriers, new (page) std::atomic<Broker*>};
  // Kernels before Linux 4.14, and some sandboxes, cannot clear a page.
  if (madvise(page, page_bytes, MADV_WIPEONFORK) != 0)
    pthread_atfork(nullptr, nullptr, [] { *process.broker = nullptr; });
  std::atexit(close_device);
  return &engine;
}

}  // namespace offblas
