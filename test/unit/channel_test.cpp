// The small transfers of a task's steps on the host.
#include "host_cache/staging/channel.hpp"

#include <gtest/gtest.h>

#include "driver/idle_driver.hpp"

namespace offblas {
namespace {

constexpr Index small_ring_bytes = 4096;
constexpr Index step_bytes = 1000;

// It has one buffer, and makes no transfer until somebody waits.
class TardyDriver final : public IdleDriver {
 public:
  explicit TardyDriver(Index bytes) : IdleDriver({}), memory(bytes), ring_(small_ring_bytes) {}

  void send(const Command& command) override {
    if (const auto* transfer = std::get_if<Transfer>(&command)) pending_.push_back(*transfer);
  }

  bool has_passed(Mark /*mark*/) override {
    waits += pending_.empty() ? 0 : 1;
    for (const Transfer& transfer : std::exchange(pending_, {})) {
      EXPECT_LE(transfer.staged - ring_.data() + transfer.line_bytes, small_ring_bytes);
      std::byte* place = &memory.at(transfer.offset);
      transfer.direction == Direction::up ? std::copy_n(transfer.staged, transfer.line_bytes, place)
                                          : std::copy_n(place, transfer.line_bytes, transfer.staged);
    }
    return true;
  }

  std::vector<BuiltKernel> build(const std::string& /*label*/, const std::string& /*source*/) override {
    return {};
  }
  std::byte* open_ring(Index /*bytes*/) override { return ring_.data(); }

  std::vector<std::byte> memory;
  int waits = 0;

 private:
  std::vector<std::byte> ring_;
  std::vector<Transfer> pending_;
};

std::vector<std::byte> bytes_of_steps(Index steps) {
  std::vector<std::byte> bytes(steps * step_bytes);
  for (Index at = 0; at < std::ssize(bytes); ++at) bytes[at] = static_cast<std::byte>(at % 251);
  return bytes;
}

TEST(Channel, WaitsForWhatItPutsOnlyWhenTheRingIsFull) {
  const std::vector<std::byte> bytes = bytes_of_steps(10);
  TardyDriver driver(std::ssize(bytes));
  CopyPool copiers(0, small_ring_bytes);
  Channel up(driver, copiers, Direction::up, small_ring_bytes);
  for (Index at = 0; at < std::ssize(bytes); at += step_bytes)
    up.put({}, at, std::span(bytes).subspan(at, step_bytes));
  EXPECT_EQ(driver.waits, 2);
  up.await_queue();
  EXPECT_EQ(driver.memory, bytes);
}

TEST(Channel, BringsARequestAndTheNextFetchInOneWait) {
  TardyDriver driver(0);
  driver.memory = bytes_of_steps(10);
  CopyPool copiers(0, small_ring_bytes);
  Channel down(driver, copiers, Direction::down, small_ring_bytes);
  for (Index at = 0; at < std::ssize(driver.memory); at += 2 * step_bytes) {
    const std::byte* first = down.request({}, at, step_bytes);
    const std::byte* second = down.fetch({}, at + step_bytes, step_bytes);
    EXPECT_TRUE(std::equal(first, first + step_bytes, &driver.memory[at]));
    EXPECT_TRUE(std::equal(second, second + step_bytes, &driver.memory[at + step_bytes]));
  }
  EXPECT_EQ(driver.waits, 5);
}

}  // namespace
}  // namespace offblas
