// No wait here is endless: each looks now and then at whether the worker lives, runs, and gets anywhere.
#include "driver/remote/proxy.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "driver/remote/compiler_crashes.hpp"
#include "driver/spin.hpp"

namespace offblas {
namespace {

constexpr std::chrono::milliseconds look_interval(5);

// A longer gap between looks means that the program itself was stopped, perhaps with its worker.
constexpr double longest_gap_seconds = 0.1;

constexpr double most_seconds_stopped = 2;
constexpr double most_seconds_starting = 120;
constexpr double most_seconds_building = 600;

}  // namespace

Proxy::Proxy(std::unique_ptr<WorkerProcess> worker, std::filesystem::path kernel_cache)
    : worker_(std::move(worker)), board_(worker_->board()), kernel_cache_(std::move(kernel_cache)) {}

void Proxy::end(const char* cause) noexcept {
  if (const char* none = nullptr; loss_.compare_exchange_strong(none, cause)) worker_->kill();
}

void Proxy::watch(Wait& wait, double patience_seconds) {
  const auto now = std::chrono::steady_clock::now();
  if (now - wait.last_look >= look_interval) {
    const double gap =
        std::min(std::chrono::duration<double>(now - wait.last_look).count(), longest_gap_seconds);
    wait.last_look = now;
    wait.seconds += gap;
    wait.seconds_stopped = wait.seconds > 1 && worker_->is_stopped() ? wait.seconds_stopped + gap : 0;
    if (!worker_->is_alive()) end("its worker process died");
    if (wait.seconds_stopped > most_seconds_stopped) end("its worker process was stopped");
    if (wait.seconds > patience_seconds) end("it made no progress");
  }
  if (const char* cause = loss_) throw WorkerLost(cause);
}

void Proxy::watch_progress() {
  std::uint64_t progress = board_.obeyed;
  for (const auto& passed : board_.passed) progress += passed;
  if (std::exchange(progress_, progress) != progress) wait_ = {std::chrono::steady_clock::now()};
  watch(wait_, patience_seconds_);
}

const Greeting& Proxy::await_greeting() {
  Wait wait{std::chrono::steady_clock::now()};
  for (auto stage = board_.stage.load(); stage != Board::Stage::greeted; stage = board_.stage) {
    board_.stage.sleep_while(stage, 2 * look_interval);
    try {
      watch(wait, most_seconds_starting);
    } catch (const WorkerLost&) {
      if (board_.stage != Board::Stage::greeted) throw;  // One that has no device greets, and ends.
    }
  }
  return greeting_ = decode_greeting(board_.greeting.read());
}

std::vector<BuiltKernel> Proxy::build(const std::string& label, const std::string& source) {
  const CompilerCrashes crashes(kernel_cache_, info(), label);
  if (crashes.are_too_many())
    throw BuildError("the driver's compiler has crashed on this kernel before; to try again, delete " +
                     crashes.file().string());
  const std::lock_guard lock(building_);
  Wait wait;
  // A worker that is dead already, or dies of a command that is on its way, is not the compiler's doing.
  const auto has_obeyed = [&, sent = board_.sent.load()] {
    watch(wait, most_seconds_building);
    return board_.obeyed >= sent;
  };
  poll_until(has_obeyed, has_obeyed);
  board_.build.write(source);
  board_.is_building.announce(1);
  try {
    while (board_.is_building == 1) {
      watch(wait, most_seconds_building);
      board_.is_building.sleep_while(1, 2 * look_interval);
    }
  } catch (const WorkerLost&) {
    if (board_.obeyed == board_.sent) crashes.add_one();  // Otherwise a command may have killed it.
    throw;
  }
  crashes.forget();
  BuildResult result = decode_build_result(board_.build.read());
  if (!result.failure.empty()) throw BuildError(result.failure);
  return std::move(result.kernels);
}

void Proxy::rouse() {
  if (board_.is_asleep == 1 && board_.is_asleep.exchange(0) == 1) board_.is_asleep.wake_all();
}

void Proxy::await_messages(std::uint64_t messages) {
  const auto is_over = [&] { return board_.obeyed >= messages; };
  poll_until(is_over, [&] {
    watch_progress();
    return is_over();
  });
}

void Proxy::post(const Message& message) {
  if (const char* cause = loss_) throw WorkerLost(cause);
  const std::uint64_t number = board_.sent;
  const size_t slots = board_.messages.size();
  if (number >= slots) await_messages(number - slots + 1);
  board_.messages.at(number % slots) = message;
  board_.sent = number + 1;
  rouse();
}

bool Proxy::has_passed(Mark mark) {
  if (board_.passed.at(static_cast<size_t>(mark.queue)) >= mark.number) return true;
  if (board_.has_failed) throw DeviceError(std::string(board_.failure.read()), board_.lacked_memory);
  watch_progress();
  return false;
}

bool Proxy::drain() noexcept try {
  post(Drain{});
  await_messages(board_.sent);
  return !board_.has_failed;
} catch (const std::exception&) {
  return false;
}

std::byte* Proxy::open_ring(Index bytes) {
  auto [memory, offset] = worker_->extend(bytes);
  std::byte* ring = rings_.emplace_back(std::move(memory)).data();
  post(MapRing{ring, offset, bytes});
  await_messages(board_.sent);  // A driver may write to the memory as it pins it.
  return ring;
}

void Proxy::close_ring(std::byte* ring, Index bytes) noexcept {
  try {
    post(UnmapRing{ring});
    await_messages(board_.sent);  // A driver may touch the memory as it lets go.
  } catch (const std::exception&) {
    // The worker's side has gone with it.
  }
  madvise(ring, bytes, MADV_REMOVE);  // A spare's file outlives its worker.
  rings_.remove_if([&](const SharedMemory& memory) { return memory.data() == ring; });
}

}  // namespace offblas
