// The driver keeps what it has built by its source, so the program finds it there when it asks for the same.
#include "offload/worker/warm_up.hpp"

#include <sched.h>

#include <thread>

#include "core/program_names.hpp"
#include "database/files.hpp"
#include "database/measurements.hpp"
#include "offload/run/ring_size.hpp"
#include "offload/worker/courtesy.hpp"

namespace offblas {
namespace {

std::atomic<bool> is_loading = false;

// Once the worker is taken, the program's own kernels come first.
void load_compiled(OpenclDriver& driver, const Board& board, const std::vector<Source>& sources) {
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
  try {
    const Courtesy courtesy;
    Device device(driver, sources);
    const ProgramNames names(device.database());
    const Measurements known = read_measurements(kernel_cache_directory(), device.info().name_with_driver());
    for (const char precision : {'d', 's'}) {
      for (const auto& program : all_programs(precision)) {
        if (board.owner == Board::Owner::nobody && supports(device.info(), program.second) &&
            names.is_among(program, known.compiled))
          prepare(device, program);
      }
    }
  } catch (const std::exception&) {
    // The program meets the same, if it needs that kernel.
  }
  is_loading = false;
}

// Pinning would take all their page faults in one system call, during which a spare cannot be halted.
Server::Rings filled_rings(Index bytes) {
  extend_file(workers_descriptor, board_bytes + 2 * bytes);
  Server::Rings rings;
  for (const Index offset : {board_bytes, board_bytes + bytes}) {
    std::byte* ring = rings.try_emplace(offset, workers_descriptor, offset, bytes).first->second.data();
    for (Index at = 0; at < bytes; at += getpagesize()) ring[at] = {};
  }
  return rings;
}

}  // namespace

bool is_warming_up() { return is_loading; }

std::future<Supplies> gather_supplies(const DeviceInfo& device, int ranks) {
  return std::async(std::launch::async, [&device, ranks] {
    const Courtesy courtesy;
    std::vector<Source> sources = all_sources();
    const Link link = Database(sources, device.identity, device.limits).link();
    const Index chunk_bytes =
        chunk_bytes_within(most_ring_bytes(spare_host_bytes(GroupLimits()), ranks), link);
    return Supplies{std::move(sources), filled_rings(ring_bytes(chunk_bytes))};
  });
}

void warm_up(OpenclDriver& driver, Server& server, const Board& board, std::future<Supplies> supplies) try {
  auto [sources, rings] = supplies.get();
  server.prepare(std::move(rings));
  // Not before: a halted thread may hold the driver's locks. A CPU's driver would take time from the program.
  if (board.owner != Board::Owner::nobody || driver.info().identity.type != "gpu") return;
  is_loading = true;
  std::thread(load_compiled, std::ref(driver), std::cref(board), std::move(sources)).detach();
} catch (const std::exception&) {
  // The rest is done when the program asks for it.
}

}  // namespace offblas
