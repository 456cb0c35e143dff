// The engine library's entry point, and its part in the life of the process: fork and exit.
#include "offload/front/engine.hpp"

#include "kernels/sources.hpp"
#include "offload/engine/broker.hpp"
#include "offload/engine/cleared_in_children.hpp"
#include "offload/engine/guest.hpp"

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
  auto fresh = std::make_unique<Broker>(*process.front, *record);
  return process.broker->compare_exchange_strong(broker, fresh.get()) ? fresh.release() : broker;
} catch (const std::exception&) {
  return nullptr;
}

Route offer(Work work, const Cpu& cpu, Ticket& ticket, Progress& progress) noexcept {
  const Guest guest;
  Broker* broker = the_broker();
  return broker != nullptr ? broker->offer(work, cpu, ticket, progress) : Route::no_engine;
}

void learn(Work work, const Cpu& cpu, const Ticket& ticket, double seconds) noexcept {
  const Guest guest;
  if (Broker* broker = *process.broker) broker->learn(work, cpu, ticket, seconds);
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

void reconsider() noexcept {
  with_broker(false, [](Broker& broker) {
    broker.reconsider();
    return true;
  });
}

Route start() noexcept {
  return with_broker(Route::no_engine, [](Broker& broker) { return broker.start(); });
}

bool expects_a_device() noexcept {
  return with_broker(false, [](Broker& broker) { return broker.expects_a_device(); });
}

bool keep(Range bytes) noexcept {
  return with_broker(false, [&](Broker& broker) {
    broker.promises().make(bytes);
    return true;
  });
}

bool release(Range bytes) noexcept {
  return with_broker(false, [&](Broker& broker) { return broker.promises().end(bytes); });
}

constexpr Engine engine{offer, learn, reconsider, start, expects_a_device, keep, release};

}  // namespace

extern "C" [[gnu::visibility("default")]] OpenEngine open_engine asm(OFFBLAS_OPEN_ENGINE);

const Engine* open_engine(const Front& front) noexcept try {
  // These are made at first use. A child that was forked meanwhile would wait for ever, and no fork happens
  // now.
  kernel_sources();
  global_source();
  variants_of(Family::gemm);
  thread_local_bytes();

  process = {&front, &cleared_in_children<std::atomic<Broker*>>()};
  return &engine;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace offblas
