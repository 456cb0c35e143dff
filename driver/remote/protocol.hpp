// All that a program and its worker share: one file in memory, with a Board at its start and the rings after
// it. Locks on the file's first bytes tell each whether the other is alive, however that ends.
#pragma once

#include "driver/driver.hpp"
#include "driver/remote/futex.hpp"

namespace offblas {

// A running program can outlive an upgrade, so the number goes up with every change to this file.
inline constexpr const char* protocol_name = "offblas-5-" OFFBLAS_VERSION;

inline constexpr int workers_descriptor = 3;

// Each holds a lock on its own byte. These are POSIX locks, which a forked child does not inherit.
enum class Party : std::uint8_t { program, worker, launcher, compiler };

bool take_lock(int file, Party party, bool waits = false);
void release_lock(int file, Party party);
std::optional<pid_t> holder_of_lock(int file, Party party);

// A ring goes by its address in the program.
struct MapRing {
  std::byte* ring;
  Index offset;
  Index bytes;
};

struct UnmapRing {
  std::byte* ring;
};

struct Drain {};

using Message = std::variant<Command, MapRing, UnmapRing, Drain>;
static_assert(std::is_trivially_copyable_v<Message>);

// What is too large or too rare for a message.
class Letter {
 public:
  void write(std::string_view text);
  std::string_view read() const { return {text_.data(), std::min(size_, text_.size())}; }

 private:
  size_t size_;
  std::array<char, 256 << 10> text_;
};

// How a worker's start ends.
struct Greeting {
  enum class Kind : std::uint8_t { open, no_device, failed, declined };

  Kind kind{};
  std::string cause;  // Of a failure.
  size_t index = 0;
  bool unmatched = false;  // As in DeviceChoice.
  DeviceInfo device;
  double start_seconds = 0;
  size_t listed = 1;     // The devices that the program is to use together,
  int times_listed = 1;  // and how many of them are this one.
};

struct BuildResult {
  std::vector<BuiltKernel> kernels;
  std::string failure;
};

std::string encode(const Greeting& greeting);
std::string encode(const BuildResult& result);
Greeting decode_greeting(std::string_view text);
BuildResult decode_build_result(std::string_view text);

// A program that is to be compiled into the cache.
struct Wish {
  enum class Need : std::uint8_t { none, some_time, now };
  static constexpr pid_t done = -1;

  std::atomic<Need> need;
  std::atomic<pid_t> compiler;  // Zero until one has taken it.
};

// It starts as zeros.
struct Board {
  enum class Stage : int { spawned, running, opened, greeted };
  enum class Owner : int { nobody, program, expired };

  // Set before the worker starts.
  std::uint64_t environment_key;  // A spare serves only a program that has the same.
  std::uint64_t skipped_devices;  // A bit for each that has killed an earlier worker.
  bool shuns_exclusive_devices;
  int station;                   // Which of the listed devices it opens.
  int processors_for_compilers;  // Unless this is zero, the worker opens no device, and only grants wishes.

  Futex<Owner> owner;
  Futex<Stage> stage;
  std::atomic<int> large_calls;  // Threads that are in one, in all the processes that could take this spare.
  std::atomic<double> seconds_spent;           // By a spare, between such calls.
  std::atomic<std::uint64_t> starting_device;  // Its bit.
  Letter greeting;
  std::atomic<int> sharers;  // The ranks that have the device open, with this one.

  // Few, so that a transfer never waits long behind launches.
  std::array<Message, 16> messages;
  alignas(64) std::atomic<std::uint64_t> sent;
  Futex<int> is_asleep;
  alignas(64) std::atomic<std::uint64_t> obeyed;
  alignas(64) std::array<std::atomic<std::uint64_t>, queue_count> passed;

  // From a failure until the next Drain, the worker passes no mark, and obeys only what gives something back.
  std::atomic<bool> has_failed;
  bool lacked_memory;
  Letter failure;

  // The letter holds a source while this is 1, and then the result.
  Futex<int> is_building;
  Letter build;

  std::array<Wish, 2048> wishes;  // By the numbers of the programs.
  Futex<int> wishes_made;
  Futex<int> wishes_granted;
};

// The rings follow it, in the order in which they are opened.
inline constexpr Index board_bytes = 1 << 20;
static_assert(sizeof(Board) <= board_bytes);

// Makes the file at least so long. Throws std::system_error.
void extend_file(int file, Index bytes);

// Owns part of the file, mapped. A forked child does not get it.
class SharedMemory {
 public:
  SharedMemory(int file, Index offset, Index bytes, int flags = 0);
  SharedMemory(SharedMemory&& other) noexcept
      : memory_(std::exchange(other.memory_, nullptr)), bytes_(other.bytes_) {}
  SharedMemory& operator=(SharedMemory&&) = delete;
  ~SharedMemory();

  std::byte* data() const { return memory_; }
  Index bytes() const { return bytes_; }

 private:
  std::byte* memory_;
  Index bytes_;
};

}  // namespace offblas
