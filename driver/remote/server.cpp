// It spins while more is likely to come, naps while the device is at a long kernel, and otherwise sleeps.
#include "driver/remote/server.hpp"

#include "driver/spin.hpp"

namespace offblas {
namespace {

constexpr int messages_per_poll = 4;
constexpr std::chrono::milliseconds patience(2);
constexpr std::chrono::microseconds nap(20);
constexpr std::chrono::milliseconds time_between_chores(100);

}  // namespace

void Server::obey(Command command) {
  if (board_.has_failed && !std::holds_alternative<Release>(command)) return;
  if (auto* transfer = std::get_if<Transfer>(&command)) {
    const auto next = rings_.upper_bound(transfer->staged);
    const auto ring = next == rings_.begin() ? rings_.end() : std::prev(next);
    if (ring == rings_.end() ||
        transfer->staged - ring->first + transfer->lines * transfer->line_bytes > ring->second.bytes())
      throw std::runtime_error("a transfer lies outside the rings");
    transfer->staged = ring->second.data() + (transfer->staged - ring->first);
  }
  driver_.send(command);
}

void Server::prepare(Rings rings) {
  prepared_ = std::move(rings);
  for (const auto& [offset, ring] : prepared_) driver_.pin(ring.data(), ring.bytes());
}

void Server::obey(const MapRing& message) {
  if (const auto ready = prepared_.find(message.offset);
      ready != prepared_.end() && ready->second.bytes() == message.bytes) {
    rings_.emplace(message.ring, std::move(prepared_.extract(ready).mapped()));
    return;
  }
  for (const auto& [offset, unwanted] : std::exchange(prepared_, {})) driver_.unpin(unwanted.data());
  const auto ring = rings_.try_emplace(message.ring, workers_descriptor, message.offset, message.bytes).first;
  driver_.pin(ring->second.data(), message.bytes);
}

void Server::obey(const UnmapRing& message) {
  const auto ring = rings_.extract(message.ring);
  if (!ring.empty()) driver_.unpin(ring.mapped().data());
}

void Server::obey(Drain /*message*/) {
  if (!driver_.drain()) throw std::runtime_error("waiting for a queue failed");
  board_.has_failed = false;
}

void Server::fail(const std::exception& error) {
  if (board_.has_failed) return;
  const auto* of_the_device = dynamic_cast<const DeviceError*>(&error);
  board_.lacked_memory = of_the_device != nullptr && of_the_device->lacks_memory;
  board_.failure.write(error.what());
  board_.has_failed = true;
}

bool Server::publish() {
  bool is_news = false;
  for (size_t queue = 0; queue < queue_count; ++queue) {
    while (const auto passed = driver_.pass_next(static_cast<QueueId>(queue))) {
      board_.passed.at(queue) = *passed;
      is_news = true;
    }
  }
  return is_news;
}

// Returns whether anything happened.
bool Server::step() {
  int obeyed = 0;
  for (; obeyed < messages_per_poll && board_.obeyed < board_.sent; ++obeyed, ++board_.obeyed) {
    try {
      std::visit([this](const auto& message) { obey(message); },
                 board_.messages.at(board_.obeyed % board_.messages.size()));
    } catch (const std::exception& error) {
      fail(error);
    }
  }
  try {
    if (board_.has_failed) return obeyed > 0;
    if (obeyed == 0) driver_.flush();
    return publish() || obeyed > 0;
  } catch (const std::exception& error) {
    fail(error);
    return true;
  }
}

void Server::serve_messages(const std::function<void()>& chore) {
  ask_for_short_time_slices();
  for (auto chore_time = std::chrono::steady_clock::now();;) {
    if (const auto now = std::chrono::steady_clock::now(); now >= chore_time) {
      chore();
      chore_time = now + time_between_chores;
    }
    if (spin_until([this] { return step(); }, patience)) continue;
    // The program clears the flag when it has sent something, or is about to.
    for (board_.is_asleep = 1; board_.is_asleep == 1 && !step();) {
      const bool is_busy = driver_.has_marks_ahead() && !board_.has_failed;
      board_.is_asleep.sleep_while(1, is_busy ? std::optional(nap) : std::nullopt);
    }
    board_.is_asleep = 0;
  }
}

void Server::serve_builds() {
  while (true) {
    while (board_.is_building == 0) board_.is_building.sleep_while(0);
    BuildResult result;
    try {
      result.kernels = driver_.build("", std::string(board_.build.read()));
    } catch (const BuildError& error) {
      result.failure = error.what();
    }
    board_.build.write(encode(result));
    board_.is_building.announce(0);
  }
}

}  // namespace offblas
