// They are a worker's children, and all that passes to and from them is on its board.
#include "driver/remote/compilers.hpp"

namespace offblas {
namespace {

constexpr std::chrono::milliseconds poll_interval(20);
constexpr std::chrono::seconds longest_silence(60);

// One that lingers must not keep others from the device.
WorkerProcess::Orders for_compilers(WorkerProcess::Orders orders, int processors) {
  orders.shuns_exclusive_devices = true;
  orders.processors_for_compilers = processors;
  return orders;
}

}  // namespace

Compilers::Compilers(WorkerProcess::Orders orders, int processors)
    : foreman_(WorkerProcess::start(for_compilers(std::move(orders), processors))),
      board_(foreman_->board()) {}

void Compilers::ask_for(size_t program, Wish::Need need) {
  if (need_of(program) >= need) return;
  board_.wishes.at(program).need = need;
  ++board_.wishes_made;
  board_.wishes_made.wake_all();
}

void Compilers::await(size_t program) {
  if (need_of(program) == Wish::Need::none) return;
  ask_for(program, Wish::Need::now);
  auto limit = std::chrono::steady_clock::now() + longest_silence;
  for (int granted = board_.wishes_granted; !has_done(program) && foreman_->is_alive();) {
    board_.wishes_granted.sleep_while(granted, poll_interval);
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(granted, board_.wishes_granted) != granted) limit = now + longest_silence;
    if (now > limit) foreman_->kill();
  }
}

}  // namespace offblas
