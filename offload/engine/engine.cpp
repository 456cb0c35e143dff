// The engine library's entry point, and its part in the life of the process: fork and exit.
#include "offload/front/engine.hpp"

#include "database/embedded.hpp"
#include "kernels/sources.hpp"
#include "offload/engine/cleared_in_children.hpp"
#include "offload/engine/guest.hpp"
#include "offload/routing/broker.hpp"

// Nothing of the engine's, or of its libstdc++, is ever destroyed: threads may be in calls while the process
// exits.
extern "C" [[gnu::visibility("hidden")]] int __cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/,
                                                          void* /*library*/) {
  return 0;
}

namespace offblas {
namespace {

// The engine's process-wide state.
struct {
  const Front* front = nullptr;
  std::atomic<Broker*>* broker = nullptr;  // A forked child finds it cleared.
} process;

// Null if there is no memory.
Broker* the_broker() try {
  Broker* broker = *process.broker;
  Record* record = broker == nullptr ? process.front->this_record() : nullptr;
  if (record == nullptr) return broker;
  auto fresh = std::make_unique<Broker>(*process.front, record->device_use);
  return process.broker->compare_exchange_strong(broker, fresh.get()) ? fresh.release() : broker;
} catch (const std::exception&) {
  return nullptr;
}

template <class Op, class... More>
Route offer(const Op& op, const Cpu& cpu, More&... more) noexcept {
  const Guest guest;
  Broker* broker = the_broker();
  return broker != nullptr ? broker->offer(op, cpu, more...) : Route::no_engine;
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

// Gives `fallback` if the host has no memory or no thread for it.
template <class Result>
Result with_broker(Result fallback, auto&& work) noexcept try {
  const Guest guest;
  Broker* broker = the_broker();
  return broker != nullptr ? work(*broker) : fallback;
} catch (const std::exception&) {
  return fallback;
}

std::optional<double> copy(const Map& op, int threads) noexcept {
  return with_broker(std::optional<double>(), [&](Broker& broker) { return broker.copy(op, threads); });
}

void reconsider() noexcept {
  with_broker(false, [](Broker& broker) { return broker.reconsider(), true; });
}

Route start() noexcept {
  return with_broker(Route::no_engine, [](Broker& broker) { return broker.start(); });
}

bool keep(Range bytes) noexcept {
  return with_broker(false, [&](Broker& broker) { return broker.promises().make(bytes), true; });
}

bool release(Range bytes) noexcept {
  return with_broker(false, [&](Broker& broker) { return broker.promises().end(bytes); });
}

constexpr Engine engine{
    offer<Operation>, learn<Operation>, offer<Task, Progress>, learn<Task>, copy, reconsider, start, keep,
    release};

}  // namespace

extern "C" [[gnu::visibility("default")]] OpenEngine open_engine asm(OFFBLAS_OPEN_ENGINE);

const Engine* open_engine(const Front& front) noexcept try {
  // These are made at first use. A child that was forked meanwhile would wait for ever, and no fork happens
  // now.
  kernel_sources();
  shipped_sheets();
  variants_of(Family::gemm);
  thread_local_bytes();

  process = {&front, &cleared_in_children<std::atomic<Broker*>>()};
  return &engine;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace offblas
