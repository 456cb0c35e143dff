// Stands in for the engine, in `device` mode, and logs the time of each call on the side that it is told to
// use. bench/record.py makes traces of the log.
#include <dlfcn.h>
#include <fmt/format.h>

#include <chrono>

#include "host_cache/resident/reuse.hpp"
#include "offload/run/workload.hpp"

namespace offblas {
namespace {

enum class Phase : int { cpu, calm, crowded };

struct {
  const Front* front = nullptr;
  const Engine* engine = nullptr;
  std::atomic<Phase> phase = Phase::cpu;
  std::FILE* log = nullptr;
  Reuse reuse;
  std::atomic<int> callers = 0;
  std::atomic<double> last_crowding = 0;
} state;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void write_down(Work work, const Cpu& cpu, double seconds) {
  const double end = now();
  const Workload load(work);
  double repeated_bytes = 0;
  const bool has_a_cache = state.front->settings().cache != CacheMode::off;
  for (const Input& input : load.inputs)
    repeated_bytes += has_a_cache && state.reuse.repeats(input.operand) ? input.bytes : 0;
  fmt::print(state.log, "{} {} {} {} {:.4g} {:.4g} {:.3g} {:.3g} {} {:.3g};{:.4g};{};{:.6f};{:.6f}\n",
             cpu.routine, load.shape % 1'000'000'007, static_cast<int>(load.types.input), cpu.threads,
             load.flops, load.bytes, load.chain_seconds, load.swept_bytes, load.cpu_efficiency,
             load.cpu_overhead_seconds, repeated_bytes, std::max(state.callers.load(), cpu.team),
             end - seconds, end);
}

// A product that is just large enough for all of the library's threads keeps them spinning.
void crowd(const Cpu& cpu) {
  constexpr Index n = 256;
  static std::array<std::array<double, n * n>, 2> arrays{};
  if (now() < state.last_crowding + 0.02) return;
  state.last_crowding = now();
  const View a = column_major(arrays[0].data(), Element::f64, n, n, n);
  cpu.run(cpu, product({one, a, a}, zero, column_major(arrays[1].data(), Element::f64, n, n, n)));
}

Route offer(Work work, const Cpu& cpu, Ticket& ticket, Progress& progress) noexcept {
  ++state.callers;
  if (state.phase == Phase::cpu) return Route::cpu_is_faster;
  if (state.phase == Phase::crowded) crowd(cpu);
  const double start = now();
  const Route route = state.engine->offer(work, cpu, ticket, progress);
  if (route != Route::device) return route;
  write_down(work, cpu, now() - start);
  --state.callers;
  return route;
}

void learn(Work work, const Cpu& cpu, const Ticket& ticket, double seconds) noexcept {
  state.phase == Phase::cpu ? write_down(work, cpu, seconds)
                            : state.engine->learn(work, cpu, ticket, seconds);
  --state.callers;
}

}  // namespace

// Closes the log, and appends from now on to another.
extern "C" [[gnu::visibility("default")]] void record_phase(Phase phase, const char* path) {
  if (state.log != nullptr) std::fclose(state.log);
  state.log = std::fopen(path, "a");
  state.phase = phase;
}

extern "C" [[gnu::visibility("default")]] OpenEngine open_recorder asm(OFFBLAS_OPEN_ENGINE);

const Engine* open_recorder(const Front& front) noexcept {
  void* real = dlopen(fmt::format("{}/real_engine.so", front.directory).c_str(), RTLD_NOW);
  state.front = &front;
  state.engine = reinterpret_cast<OpenEngine*>(dlsym(real, OFFBLAS_OPEN_ENGINE))(front);
  if (state.log == nullptr) record_phase(Phase::cpu, "/dev/null");
  static Engine recorder = *state.engine;
  recorder.offer = offer;
  recorder.learn = learn;
  return &recorder;
}

}  // namespace offblas
