// A shape that has run on both sides goes to the faster. Until then, the device needs a clear lead on paper.
#include "offload/router.hpp"

#include <chrono>
#include <vector>

#include "core/cost.hpp"
#include "offload/tiling.hpp"

namespace offblas {
namespace {

// The lead that the device needs over a CPU time that has been measured, and over one that is a guess.
constexpr double margin = 1.1;
constexpr double margin_on_paper = 3;

// The slower side gets another try once that costs under this share of the time spent since its last.
constexpr double retry_share = 0.01;

// A probe may do this share of the work of the call that it is for.
constexpr double probe_share = 0.01;
constexpr double least_probed_flops = 1e10;
constexpr double enough_probe_seconds = 0.02;

constexpr DeviceRates good_gpu{1e-4, 2e10, 1e13};

// Flops a second in products of growing size, until they take long enough to judge by.
double probe(const Cpu& cpu, Types types, double most_flops) {
  double rate = 0;
  for (Index size = 128; size <= 1024; size *= 2) {
    std::vector<std::byte> factor(size * size * size_of(types.input));
    std::vector<std::byte> result(size * size * size_of(types.output));
    const View a = column_major(factor.data(), types.input, size, size, size);
    const Product op =
        product({one, a, a}, zero, column_major(result.data(), types.output, size, size, size));
    if (flops(op) > most_flops) break;
    const auto start = std::chrono::steady_clock::now();
    cpu.run(cpu, op);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    rate = std::max(rate, flops(op) / taken.count());
    if (taken.count() > enough_probe_seconds) break;
  }
  return rate;
}

}  // namespace

double modelled_seconds(const Operation& op, const DeviceRates& rates) {
  const double moving = traffic(op) / rates.bytes_per_second;
  double computing = flops(op) / rates.flops_per_second;
  // A triangle is a chain of launches, a few for each diagonal block.
  if (const auto* triangular = std::get_if<Triangular>(&op))
    computing += static_cast<double>(triangular->a.rows()) * 5e-7;
  // The two overlap, except while the pipeline fills and drains.
  return rates.latency_seconds + std::max(moving, computing) + 0.25 * std::min(moving, computing);
}

// Quick to believe good news: disturbances only ever slow a call down.
void Router::Pace::add(double seconds, double flops) {
  const double sample = seconds / flops;
  seconds_per_flop =
      samples++ == 0 ? sample
                     : std::min(sample, seconds_per_flop +
                                            (std::min(sample, 2 * seconds_per_flop) - seconds_per_flop) / 4);
  seconds_unused = 0;
}

Router::History& Router::history(const Operation& op, const Cpu& cpu) {
  Shape shape = 0;
  for_each_operand(op, [&](const View& view, Access /*access*/) {
    for (const Index extent : {view.rows(), view.cols()})
      shape = shape * 41 + std::bit_width(static_cast<Shape>(extent));
    shape = shape * 4 + (view.transposed ? 2 : 0) + (view.storage.row_stride != 1 ? 1 : 0);
  });
  return histories_[{cpu.routine, shape}];
}

Router::Peak& Router::peak(const Operation& op, const Cpu& cpu) {
  return peaks_[{cpu.library, types_of(op)}];
}

double Router::known_cpu_seconds(const Operation& op, const Cpu& cpu) {
  const Pace& pace = history(op, cpu).cpu;
  const double rate = peak(op, cpu).flops_per_second;
  return pace.samples > 0 ? flops(op) * pace.seconds_per_flop : rate > 0 ? flops(op) / rate : 0;
}

double Router::cpu_seconds(const Operation& op, const Cpu& cpu) {
  std::unique_lock lock(mutex_);
  Peak& best = peak(op, cpu);
  if (flops(op) >= least_probed_flops && !best.probed && history(op, cpu).cpu.samples == 0) {
    best.probed = true;
    lock.unlock();
    const double rate = probe(cpu, types_of(op), flops(op) * probe_share);
    lock.lock();
    best.flops_per_second = std::max(best.flops_per_second, rate);
  }
  return known_cpu_seconds(op, cpu);
}

bool Router::prefers_device(const Operation& op, const Cpu& cpu, double modelled, double wait_seconds) {
  const std::lock_guard lock(mutex_);
  const auto& [on_cpu, on_device] = history(op, cpu);
  const double cpu_time = known_cpu_seconds(op, cpu);
  // The first call of a shape also allocates, so it takes a second one to overrule the model.
  const double measured = flops(op) * on_device.seconds_per_flop;
  const double device_time = on_device.samples == 0   ? modelled
                             : on_device.samples == 1 ? std::min(modelled, measured)
                                                      : measured;
  if (device_time * (on_cpu.samples > 0 ? margin : margin_on_paper) + wait_seconds < cpu_time) {
    const bool is_close =
        cpu_time < device_time * (on_cpu.samples > 1 ? margin_on_paper : 4 * margin_on_paper);
    return !(is_close && cpu_time < retry_share * on_cpu.seconds_unused);
  }
  return on_cpu.samples > 0 && device_time + wait_seconds < std::min(margin_on_paper * cpu_time,
                                                                     retry_share * on_device.seconds_unused);
}

void Router::learn_cpu(const Operation& op, const Cpu& cpu, double seconds) {
  const std::lock_guard lock(mutex_);
  History& past = history(op, cpu);
  past.cpu.add(seconds, flops(op));
  past.device.seconds_unused += seconds;
  // Only calls with much arithmetic for each byte say what the library can do at best.
  double& rate = peak(op, cpu).flops_per_second;
  if (flops(op) > 8 * traffic(op)) rate = std::max(rate, flops(op) / seconds);
  if (modelled_seconds(op, good_gpu) * 2 < seconds) seconds_at_stake_ += seconds;
}

void Router::learn_device(const Operation& op, const Cpu& cpu, double seconds) {
  const std::lock_guard lock(mutex_);
  History& past = history(op, cpu);
  past.device.add(seconds, flops(op));
  past.cpu.seconds_unused += seconds;
}

double Router::seconds_at_stake() {
  const std::lock_guard lock(mutex_);
  return seconds_at_stake_;
}

}  // namespace offblas
