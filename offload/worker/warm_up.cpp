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

constexpr int most_builders = 8;

std::atomic<bool> has_errands = false;

// The most wanted first.
Programs likely_programs(const DeviceInfo& device) {
  Programs programs;
  const auto add = [&](Element element, std::initializer_list<Program> some) {
    const Types types{element, element};
    for (const Program program : some) {
      if (supports(device, types)) programs.emplace_back(program, types);
    }
  };
  add(Element::f64, {Program::gemm, Program::pad, Program::sum_slices, Program::by_definition,
                     Program::invert, Program::lu_panel, Program::cholesky_panel, Program::qr_panel,
                     Program::swap_rows, Program::assign, Program::gemv_fast, Program::gemv_fast_rotated,
                     Program::two_sided, Program::symv, Program::secular, Program::gemv});
  add(Element::f32, {Program::gemm, Program::sum_slices, Program::by_definition});
  return programs;
}

struct Errands {
  ~Errands() { has_errands = false; }

  OpenclDriver& driver;
  const Board& board;
  std::vector<Source> sources;
  Measurements known;
  Programs to_compile;
  std::atomic<size_t> next = 0;
  std::mutex mutex;
};

void yield_to_the_program() {
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
  halt_this_thread_at(Crowding::busy_cores);
}

// Once the worker is taken, a compiler that crashed here would take a program's call with it.
void compile_each(const std::shared_ptr<Errands>& errands) try {
  yield_to_the_program();
  Device device(errands->driver, errands->sources);
  const ProgramNames names(device.database());
  for (size_t number = 0; errands->board.owner != Board::Owner::program &&
                          (number = errands->next++) < errands->to_compile.size();) {
    const auto& program = errands->to_compile[number];
    prepare(device, {program});
    const std::lock_guard lock(errands->mutex);
    keep_measurements(kernel_cache_directory(),
                      {errands->known.device, errands->known.start_seconds, {}, {names.of(program)}});
  }
} catch (const std::exception&) {
  // The program meets the same, if it needs that kernel.
}

// A call counts on loading to take no time, and NVIDIA's driver makes it wait for compilations that are under
// way.
void load_and_then_compile(const std::shared_ptr<Errands>& errands, int builders) try {
  yield_to_the_program();
  Device device(errands->driver, errands->sources);
  const ProgramNames names(device.database());
  for (const auto& program : likely_programs(device.info())) {
    if (names.is_among(program, errands->known.compiled)) {
      prepare(device, {program});
    } else {
      errands->to_compile.push_back(program);
    }
  }
  for (int builder = 0; builder < std::min<Index>(builders, std::ssize(errands->to_compile)); ++builder)
    std::thread(compile_each, errands).detach();
} catch (const std::exception&) {
  // Likewise.
}

}  // namespace

bool is_warming_up() { return has_errands; }

void warm_up(OpenclDriver& driver, Server& server, const Board& board, const Greeting& greeting,
             int ranks) try {
  const DeviceInfo& device = driver.info();
  const std::shared_ptr<Errands> errands(new Errands{
      driver, board, all_sources(), read_measurements(kernel_cache_directory(), device.name_with_driver())});
  has_errands = true;
  errands->known.start_seconds = greeting.start_seconds;
  // A CPU's compiler takes several times as long, and would take it from the program.
  const int builders = device.identity.type != "gpu" ? 0 : device.builds_in_parallel ? most_builders : 1;
  const Link link = Database(errands->sources, device.identity, device.limits).link();
  server.prepare_rings(
      ring_bytes(chunk_bytes_within(most_ring_bytes(spare_host_bytes(GroupLimits()), ranks), link)));
  // Not before: a halted builder may hold the driver's locks.
  if (builders > 0) std::thread(load_and_then_compile, errands, builders).detach();
} catch (const std::exception&) {
  // The rest is done when the program asks for it.
}

}  // namespace offblas
