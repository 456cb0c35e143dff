// In `auto`, start-up and compilation happen behind calls that go on to the CPU.
#include "offload/default_device.hpp"

#include <unistd.h>

#include <cstdio>

#include "core/routines.hpp"
#include "database/files.hpp"
#include "offload/overlap.hpp"

namespace offblas {
namespace {

// Starting a driver and compiling a routine's kernels each take about this long.
constexpr double start_seconds = 0.75;
constexpr double compile_seconds = 0.75;

// A program that exits during start-up has to wait for it, so one that has little to gain does not begin.
constexpr double least_seconds_at_stake = 0.3;

// Below this there is no room for a tile and its scratch.
constexpr Index least_memory_cap = 64 << 10;

std::atomic<bool> ever_started = false;

bool is_done(const std::shared_future<void>& task) {
  return !task.valid() || task.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

// For a device that nobody has measured. It is low for FP64, which most GPUs ration.
double guessed_flops_per_second(const DeviceInfo& device, char precision) {
  const bool gpu = device.identity.type == "gpu";
  const double per_cycle = precision == 'd' || precision == 'z' ? (gpu ? 3 : 4) : (gpu ? 64 : 8);
  return per_cycle * static_cast<double>(device.compute_units * std::max(device.megahertz, Index{500})) * 1e6;
}

}  // namespace

bool DefaultDevice::has_ever_started() { return ever_started; }

void DefaultDevice::open() {
  const auto devices = survey_devices();
  const std::string_view wanted = settings_.device.data();
  const Ranks& ranks = settings_.ranks;
  const DeviceChoice choice =
      choose_device(devices, wanted, settings_.mode == Mode::device, {ranks.local, ranks.local_count});
  if (choice.unmatched) {
    std::fprintf(stderr,
                 "offblas: ignoring OFFBLAS_DEVICE=%.80s: expected an index, part of a name or the type of a "
                 "device that `offblas info` lists\n",
                 wanted.data());
  }
  if (!choice.index) {
    obstacle_ = Route::no_device;
    return;
  }
  const Device& device = device_.emplace(devices[*choice.index], all_sources(), kernel_cache_directory());
  device.info().reported_name.copy(use_.name.data(), use_.name.size() - 1);
  use_.index = static_cast<int>(*choice.index);
  use_.named = true;
  for (const char precision : precisions) {
    const auto choices = device.database().choices(Family::gemm, precision);
    const double measured = choices.empty() ? 0 : choices.front().entry->rate;
    gemm_rates_[precision] = measured > 0 ? measured : guessed_flops_per_second(device.info(), precision);
  }
  Link link = device.database().link();
  const auto share_of_cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / ranks.local_count;
  link.copy_threads = std::min(link.copy_threads, share_of_cores - 1);
  const Index cap = settings_.memory.value_or(device.info().memory_bytes / 2 / choice.sharers);
  use_.pinned_bytes = pipeline_.emplace(*device_, cap, link).pinned_bytes();
}

void DefaultDevice::turn_off(const std::string& cause) {
  Route expected = Route::device;
  if (obstacle_.compare_exchange_strong(expected, Route::device_failed)) {
    std::fprintf(stderr, "offblas: the device failed, and the CPU takes over: %s\n", cause.c_str());
  }
}

DefaultDevice::Task DefaultDevice::in_background(std::function<void()> work) {
  return thread_->post([this, work = std::move(work)] {
    try {
      if (obstacle_ == Route::device) keeping_signal_handlers(work);
    } catch (const std::exception& error) {
      turn_off(explain(error));
    }
  });
}

DefaultDevice::Task DefaultDevice::started() {
  const std::lock_guard lock(mutex_);
  if (thread_ == nullptr) {
    ever_started = true;
    thread_ = new DeviceThread;
    start_ = in_background([this] { open(); });
  }
  return start_;
}

DefaultDevice::Task DefaultDevice::prepared(const Operation& op) {
  const auto programs = programs_for(op);
  const std::lock_guard lock(mutex_);
  Task& task = preparations_[programs];
  if (!task.valid())
    latest_preparation_ = task = in_background([this, programs] { prepare(*device_, programs); });
  // The thread does one thing at a time, so another routine's compilation holds this one up too.
  return latest_preparation_;
}

void DefaultDevice::close() {
  obstacle_ = Route::exiting;
  std::unique_lock lock(mutex_);
  DeviceThread* thread = thread_;
  lock.unlock();
  if (thread != nullptr) thread->run([] {});
}

DeviceRates DefaultDevice::rates(const Operation& op) const {
  const Link& link = device_->database().link();
  return {link.latency_seconds, link.bytes_per_second, gemm_rates_.at(precision_of(types_of(op).input))};
}

Route DefaultDevice::route_unless_able(const Operation& op) const {
  if (const Route obstacle = obstacle_; obstacle != Route::device) return obstacle;
  return device_->info().supports(types_of(op)) ? Route::device : Route::no_fp64;
}

Route DefaultDevice::choose(const Operation& op, const Cpu& cpu) {
  if (settings_.mode == Mode::device) {
    started().wait();
    return route_unless_able(op);
  }
  const double cpu_seconds = router_.cpu_seconds(op, cpu);
  if (!ever_started && router_.seconds_at_stake() + cpu_seconds < least_seconds_at_stake)
    return Route::too_little_work;
  const Task start = started();
  if (!is_done(start) && cpu_seconds < start_seconds + compile_seconds) return Route::device_starting;
  start.wait();
  if (const Route route = route_unless_able(op); route != Route::device) return route;

  const double modelled = modelled_seconds(op, rates(op));
  if (!router_.prefers_device(op, cpu, modelled, backlog_seconds_)) return Route::cpu_is_faster;
  const Task preparation = prepared(op);
  if (!is_done(preparation) && cpu_seconds < modelled + compile_seconds) return Route::device_starting;
  preparation.wait();
  return obstacle_;
}

void DefaultDevice::record_use(const Cpu& cpu) {
  use_.peak_device_bytes = std::max(use_.peak_device_bytes.load(), pipeline_->device_bytes());
  const Index up = pipeline_->bytes_up();
  const Index down = pipeline_->bytes_down();
  const Index moved = up - use_.bytes_up.exchange(up) + down - use_.bytes_down.exchange(down);
  if (cpu.bytes_moved != nullptr) *cpu.bytes_moved += moved;
}

Route DefaultDevice::execute(const Operation& op, const Cpu& cpu) {
  // Until host memory has changed, a failure can hand the whole call back, to be forwarded as it came.
  bool changed_host = false;
  Route handed_back = Route::device;
  for_each_block(op, pipeline_->room(), [&](const Operation& block, bool fits) {
    if (handed_back != Route::device) return;
    std::optional<Failure> failure = Failure{"", false, {block}};
    if (fits) {
      thread_->run([&] {
        if (obstacle_ != Route::device) return;
        failure = pipeline_->run(block);
        record_use(cpu);
        if (failure) turn_off(failure->cause);
      });
    }
    changed_host = changed_host || !failure || failure->changed_host;
    if (!changed_host) {
      handed_back = fits ? obstacle_.load() : Route::memory_cap;
    } else if (failure) {
      for (const Operation& rest : failure->unfinished) cpu.run(cpu, rest);
    }
  });
  return handed_back;
}

Route DefaultDevice::offer(const Operation& op, const Cpu& cpu) {
  if (const Route obstacle = obstacle_; obstacle != Route::device) return obstacle;
  if (settings_.memory && *settings_.memory < least_memory_cap) return Route::memory_cap;
  double modelled = 0;
  try {
    if (const Route route = choose(op, cpu); route != Route::device) return route;
    if (operands_overlap(op)) return Route::operands_overlap;
    modelled = modelled_seconds(op, rates(op));
  } catch (const std::exception& error) {
    turn_off(explain(error));
    return Route::device_failed;
  }
  const bool alone = backlog_seconds_.fetch_add(modelled) < 1e-9;
  const auto start = std::chrono::steady_clock::now();
  const Route route = execute(op, cpu);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  backlog_seconds_ -= modelled;
  if (route == Route::device && alone) router_.learn_device(op, cpu, taken.count());
  return route;
}

}  // namespace offblas
