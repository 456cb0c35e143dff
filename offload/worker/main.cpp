// offblas-worker: it opens the device that its environment's settings choose, and serves one program.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "database/files.hpp"
#include "driver/choice.hpp"
#include "driver/descriptor.hpp"
#include "driver/remote/server.hpp"
#include "driver/remote/sharers.hpp"
#include "host_cache/host_limits.hpp"
#include "offload/front/settings.hpp"
#include "offload/worker/courtesy.hpp"
#include "offload/worker/foreman.hpp"
#include "offload/worker/warm_up.hpp"

namespace offblas {
namespace {

using Owner = Board::Owner;

constexpr std::chrono::seconds life_of_a_spare(60);
constexpr std::chrono::milliseconds time_between_looks_at_memory(100);

// A kernel that is nearly compiled is worth having in the cache for the program's next run.
constexpr std::chrono::milliseconds grace_for_builds(1400);

// A process that is ending loses its locks a moment before it has ended.
constexpr int most_milliseconds_of_an_exit = 100;

constexpr long pidfd_open_call = 434;  // Older headers lack it.

// With any linker that a driver has started, and with none of its exit handlers.
[[noreturn]] void end() {
  if (getpgrp() == getpid()) kill(0, SIGKILL);
  _exit(0);
}

void leave_the_programs_ways() {
  for (int number = 0; number < workers_descriptor; ++number) open("/dev/null", O_RDWR);
  fcntl(workers_descriptor, F_SETFD, FD_CLOEXEC);
  for (int number = 1; number < NSIG; ++number) std::signal(number, number == SIGXFSZ ? SIG_IGN : SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_TIMERSLACK, 1000);  // Naps are short.
}

// The program's children have the file open too, and would keep the rings' memory. Our other threads may
// still be filling a ring, so the file is cut for good: a hole would get its pages back.
void free_rings() {
  std::signal(SIGBUS, [](int) { end(); });
  fcntl(workers_descriptor, F_ADD_SEALS, F_SEAL_GROW);
  std::ignore = ftruncate(workers_descriptor, board_bytes);
}

[[noreturn]] void end_after_builds(const Board& board, bool frees_rings) {
  const auto limit = std::chrono::steady_clock::now() + grace_for_builds;
  while (board.is_building == 1 && std::chrono::steady_clock::now() < limit)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  if (frees_rings) free_rings();
  end();
}

void end_unless_taken(Board& board) {
  if (auto nobody = Owner::nobody; board.owner.compare_exchange_strong(nobody, Owner::expired))
    end_after_builds(board, true);
}

// A spare gives up its memory before the program runs short.
void await_an_owner(Board& board, int local_ranks) {
  const auto expiry = std::chrono::steady_clock::now() + life_of_a_spare;
  const GroupLimits limits;
  while (board.owner == Owner::nobody && std::chrono::steady_clock::now() < expiry &&
         helpers_that_fit(limits, local_ranks) > 0)
    board.owner.sleep_while(Owner::nobody, time_between_looks_at_memory);
  end_unless_taken(board);
}

// A program that has only closed the file may still be reading a result from a ring.
void end_with_the_program(Board& board, int local_ranks) {
  await_an_owner(board, local_ranks);
  const pid_t process = holder_of_lock(workers_descriptor, Party::program).value_or(0);
  const Descriptor program(syscall(pidfd_open_call, process, 0));
  take_lock(workers_descriptor, Party::program, true);
  pollfd ending{program.get(), POLLIN, 0};
  end_after_builds(board, poll(&ending, 1, most_milliseconds_of_an_exit) > 0);
}

void end_with_the_launcher(Board& board) {
  take_lock(workers_descriptor, Party::launcher, true);
  end_unless_taken(board);
}

void keep_out_of_the_way(Board& board) {
  watch_large_calls(board, [&] {
    return board.owner != Owner::program && (board.stage != Board::Stage::greeted || is_warming_up());
  });
}

DeviceChoice choice_by(const Settings& settings, const Survey& survey) {
  return choose_device(survey.devices, settings.device.data(), settings.mode == Mode::device,
                       {settings.ranks.local, settings.ranks.local_count});
}

// Of the first device that starts.
std::unique_ptr<OpenclDriver> open_device(Board& board, const Survey& survey, const DeviceChoice& choice,
                                          Greeting& greeting) {
  greeting = {.kind = Greeting::Kind::no_device, .unmatched = choice.unmatched};
  if (!choice.index) return nullptr;
  std::vector<size_t> order = choice.reserves;
  order.insert(order.begin(), *choice.index);
  if (board.station >= std::max<Index>(std::ssize(choice.listed), 1)) return nullptr;
  if (board.station > 0) order = {choice.listed[board.station]};
  for (const size_t index : order) {
    const std::uint64_t bit = std::uint64_t{1} << index % 64;
    if (board.shuns_exclusive_devices && is_in_exclusive_mode(survey.devices[index])) {
      greeting.kind = Greeting::Kind::declined;
      return nullptr;
    }
    try {
      if ((board.skipped_devices & bit) != 0) throw std::runtime_error("its driver crashed as it started");
      board.starting_device = bit;
      auto driver = std::make_unique<OpenclDriver>(survey, index, kernel_cache_directory());
      greeting = {Greeting::Kind::open, "", index, choice.unmatched, driver->info()};
      greeting.listed = std::max<size_t>(choice.listed.size(), 1);
      greeting.times_listed = std::max(static_cast<int>(std::ranges::count(choice.listed, index)), 1);
      return driver;
    } catch (const std::exception& error) {
      greeting.kind = Greeting::Kind::failed;
      greeting.cause = error.what();
    }
  }
  return nullptr;
}

[[noreturn]] void lead_compilers(Board& board, const Settings& settings) {
  grant_wishes(board, settings.ranks.local_count, [&] {
    const Survey survey;
    Greeting unheard;
    return open_device(board, survey, choice_by(settings, survey), unheard);
  });
  end();
}

[[noreturn]] void serve(Board& board, const Settings& settings) {
  const auto beginning = std::chrono::steady_clock::now();
  board.stage.announce(Board::Stage::running);
  std::thread(end_with_the_program, std::ref(board), settings.ranks.local_count).detach();
  const bool is_spare = board.owner == Owner::nobody;
  std::optional<Courtesy> courtesy;
  if (is_spare) {
    std::thread(end_with_the_launcher, std::ref(board)).detach();
    std::thread(keep_out_of_the_way, std::ref(board)).detach();
    courtesy.emplace();
  }

  const Survey survey;
  const DeviceChoice choice = choice_by(settings, survey);
  std::future<Supplies> supplies;
  // In `device` mode a worker starts however little memory is left, and only the program can fit the rings to
  // that.
  if (choice.index && (is_spare || settings.mode == Mode::automatic))
    supplies = gather_supplies(survey.devices[*choice.index], settings.ranks.local_count);
  Greeting greeting;
  const auto driver = open_device(board, survey, choice, greeting);
  const Sharers sharers(settings.ranks.local_count > 1 ? greeting.device.card : "");
  const auto count_sharers = [&] { board.sharers = sharers.count().value_or(choice.sharers); };
  count_sharers();
  greeting.start_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - beginning).count() - seconds_halted();
  const auto greet = [&] {
    board.greeting.write(encode(greeting));
    board.stage.announce(Board::Stage::greeted);
  };
  if (!driver) greet(), free_rings(), end();

  board.stage.announce(Board::Stage::opened);
  Server server(board, *driver);
  if (supplies.valid()) warm_up(*driver, server, board, std::move(supplies));
  courtesy.reset();
  greet();
  std::thread([&] { server.serve_builds(); }).detach();
  server.serve_messages(count_sharers);
}

}  // namespace
}  // namespace offblas

int main(int count, char** arguments) {
  using namespace offblas;
  if (count != 2 || std::string_view(arguments[1]) != protocol_name) {
    std::fputs("offblas-worker is started by the library of its own release, and by nothing else\n", stderr);
    return 2;
  }
  leave_the_programs_ways();
  const SharedMemory memory(workers_descriptor, 0, sizeof(Board));
  Board& board = *reinterpret_cast<Board*>(memory.data());
  Settings settings;
  read_settings(settings);
  board.processors_for_compilers > 0 ? lead_compilers(board, settings) : serve(board, settings);
}
