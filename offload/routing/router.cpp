// A shape that has run on both sides goes to the faster. Until then, the device needs a clear lead on paper.
#include "offload/routing/router.hpp"

#include <chrono>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace offblas {
namespace {

// The lead that the device needs over a CPU time that has been measured, and over one that is a guess.
constexpr double margin = 1.1;
constexpr double margin_on_paper = 3;

// A side's first calls also allocate and wake its threads, so it takes a few to judge it by.
constexpr int least_trials = 2;
constexpr int most_trials = 6;
constexpr double trial_seconds = 0.03;

// The threads of another BLAS spin for this long after its last call, and can stall one call that much.
constexpr double longest_stall_seconds = 0.1;

// The slower side gets another try once that costs under this share of the time spent since its last.
constexpr double retry_share = 0.01;

// A busy host can double the CPU's time for a while. So after a narrower loss it is tried again at once, and
// then at growing intervals, which keeps a wrong choice about as short as the spell that caused it.
constexpr double most_passing_slowdown = 2;
constexpr double retry_interval_growth = 1.5;

// Our own threads spin for a while after a device call, which slows a BLAS on every core. So a try goes on
// for longer than they do, and is not believed before that if it is slow.
constexpr double least_seconds_of_a_try = 3e-3;

// If one good core would beat the device, a library that did not was probably kept from its cores. It is
// tried again however slow it seemed, at first after this share of its own time.
constexpr double first_interval_of_a_suspect = 0.1;
constexpr double growth_for_a_suspect = 4;

// Each product of a probe may do this share of the work of the call that it is for.
constexpr double probe_share = 0.03;
constexpr double enough_probe_seconds = 0.02;

// A short call is far below the library's best rate, so it speaks only for calls up to this many times its
// work.
constexpr double reach_of_a_short_call = 10;
constexpr double any_flops = std::numeric_limits<double>::infinity();

// Flops a second in products of growing size, until they take long enough to judge by. The first of a size
// may be waking the library's threads, and touching their buffers.
double probe(const Cpu& cpu, Types types, double most_flops, double sufficient_rate) {
  double rate = 0;
  for (const Index size : {128, 256, 512, 512, 1024}) {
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
    if (taken.count() > enough_probe_seconds || rate > sufficient_rate) break;
  }
  return rate;
}

}  // namespace

// Quick to believe good news: disturbances only ever slow a call down.
void Router::Pace::add(double seconds, double units) {
  if (seconds_unused > 0 || seconds_in_a_row >= least_seconds_of_a_try) last_interval = seconds_unused;
  seconds_in_a_row = seconds + (std::exchange(seconds_unused, 0) > 0 ? 0 : seconds_in_a_row);
  const double sample = seconds / units;
  const double weight = seconds_in_a_row < least_seconds_of_a_try ? 0 : 0.25;
  const double drifted = std::lerp(seconds_per_unit, std::min(sample, 2 * seconds_per_unit), weight);
  seconds_per_unit = samples++ == 0 ? sample : std::min(sample, drifted);
  seconds_sampled += seconds;
}

// After a narrow loss: while a try goes on, and when the next is due.
bool Router::History::owes_the_cpu_a_try(const Bid& bid) {
  if (cpu.seconds_unused == 0) return cpu.samples > 0 && cpu.seconds_in_a_row < least_seconds_of_a_try;
  return device(bid).is_settled() &&
         cpu.seconds_unused > std::max(least_seconds_of_a_try, retry_interval_growth * cpu.last_interval);
}

bool Router::Pace::is_settled() const {
  return samples >= most_trials || (samples >= least_trials && seconds_sampled > trial_seconds);
}

double Router::History::device_seconds(const Bid& bid) {
  const Pace& pace = device(bid);
  if (pace.samples == 0) return bid.modelled_seconds;
  return bid.modelled_seconds *
         (pace.is_settled() ? pace.seconds_per_unit : std::min(1.0, pace.seconds_per_unit));
}

double Router::known_cpu_seconds(const Workload& load, const Cpu& cpu) {
  const Pace& pace = history(load, cpu).cpu;
  if (pace.samples > 0) return load.flops * pace.seconds_per_unit;
  const Peak& best = peak(load, cpu);
  return load.flops <= best.most_flops ? load.flops / (best.flops_per_second * load.cpu_efficiency) : 0;
}

double Router::cpu_seconds(const Workload& load, const Cpu& cpu, double unbeatable_seconds) {
  std::unique_lock lock(mutex_);
  if (load.flops >= least_probed_flops && history(load, cpu).cpu.samples == 0) {
    Peak& best = peak(load, cpu);
    if (!std::exchange(best.probed, true)) {
      lock.unlock();
      const double rate = probe(cpu, load.types, load.flops * probe_share,
                                load.flops / load.cpu_efficiency / std::max(unbeatable_seconds, 1e-9));
      lock.lock();
      best.flops_per_second = std::max(best.flops_per_second, rate);
      if (rate > 0) best.most_flops = any_flops;
    }
  }
  return known_cpu_seconds(load, cpu);
}

bool Router::knows_cpu(const Workload& load, const Cpu& cpu) {
  const std::lock_guard lock(mutex_);
  return history(load, cpu).cpu.samples > 0 || peak(load, cpu).probed;
}

double Router::device_seconds(const Workload& load, const Cpu& cpu, const Bid& bid) {
  const std::lock_guard lock(mutex_);
  return history(load, cpu).device_seconds(bid);
}

bool Router::prefers_device(const Workload& load, const Cpu& cpu, const Bid& bid) {
  const std::lock_guard lock(mutex_);
  History& past = history(load, cpu);
  const double cpu_time = known_cpu_seconds(load, cpu);
  const double device_time = past.device_seconds(bid) * bid.callers;
  const bool is_measured = past.cpu.samples > 0;
  const Pace& pace = past.device(bid);
  if (device_time * (is_measured ? margin : margin_on_paper) + bid.wait_seconds < cpu_time) {
    // The CPU's trials cost little if its calls are short, or if it is not far behind.
    const bool is_close = cpu_time < device_time * margin_on_paper;
    if (is_measured && !past.cpu.is_settled() && (is_close || cpu_time * most_trials < trial_seconds))
      return false;
    if (past.cpu.samples == 1 && cpu_time < longest_stall_seconds) return false;
    if (cpu_time < most_passing_slowdown * device_time && past.owes_the_cpu_a_try(bid)) return false;
    const bool is_suspect = load.flops < most_flops_of_a_core * load.cpu_efficiency * device_time;
    if (is_suspect &&
        (!is_measured || past.cpu.seconds_unused > std::max(first_interval_of_a_suspect * cpu_time,
                                                            growth_for_a_suspect * past.cpu.last_interval)))
      return false;
    return !(cpu_time < 4 * margin_on_paper * device_time &&
             cpu_time < retry_share * past.cpu.seconds_unused);
  }
  // A model that has the device a little behind may be wrong, and a short call is cheap to try.
  const bool is_promising =
      !pace.is_settled() && device_time < cpu_time && cpu_time * most_trials < trial_seconds;
  return past.cpu.is_settled() && device_time + bid.wait_seconds < margin_on_paper * cpu_time &&
         (is_promising || std::max(device_time, least_seconds_of_a_try) + bid.wait_seconds <
                              retry_share * pace.seconds_unused);
}

void Router::learn_cpu(const Workload& load, const Cpu& cpu, double seconds) {
  const std::lock_guard lock(mutex_);
  History& past = history(load, cpu);
  past.cpu.add(seconds, load.flops);
  past.uploading.seconds_unused += seconds;
  past.resident.seconds_unused += seconds;
  // Only calls with much arithmetic for each byte say what the library can do at best.
  if (load.flops <= 8 * load.bytes) return;
  Peak& best = peak(load, cpu);
  best.flops_per_second = std::max(best.flops_per_second, load.flops / seconds / load.cpu_efficiency);
  best.most_flops = std::max(best.most_flops,
                             seconds > enough_probe_seconds ? any_flops : reach_of_a_short_call * load.flops);
}

void Router::learn_device(const Workload& load, const Cpu& cpu, const Bid& bid, double seconds) {
  const std::lock_guard lock(mutex_);
  History& past = history(load, cpu);
  past.device(bid).add(seconds, bid.modelled_seconds);
  past.cpu.seconds_unused += seconds;
}

}  // namespace offblas
