// The device's life: opened in the background, used one call at a time, and turned off for good if it fails.
#include "offload/engine/default_device.hpp"

#include <unistd.h>

#include <cstdio>

#include "database/files.hpp"
#include "driver/choice.hpp"
#include "offload/engine/signal_handlers.hpp"
#include "offload/run/task_run.hpp"

namespace offblas {
namespace {

// Below this there is no room for a tile and its scratch.
constexpr Index least_memory_cap = 64 << 10;

// After a lack of memory each attempt gets half the room, until it looks like something else. Whoever has the
// memory may give it back, so the room returns after a while.
constexpr int most_failures_in_a_row = 8;
constexpr std::chrono::seconds retreat_time(30);

std::atomic<bool> ever_started = false;

// For a device that nobody has measured, the guess is low for FP64, which most GPUs ration.
DeviceRates rates_of(const Device& device, char precision) {
  const DeviceInfo& info = device.info();
  const auto measured_or = [&](Family family, double guess) {
    const auto choices = device.database().choices(family, precision);
    return choices.empty() || choices.front().entry->rate <= 0 ? guess : choices.front().entry->rate;
  };
  const bool gpu = info.identity.type == "gpu";
  const double per_cycle = precision == 'd' || precision == 'z' ? (gpu ? 3 : 4) : (gpu ? 64 : 8);
  const double cycles = static_cast<double>(info.compute_units * std::max(info.megahertz, Index{500})) * 1e6;
  const Link& link = device.database().link();
  return {link.latency_seconds, link.bytes_per_second,
          measured_or(Family::gemv_fast, info.shares_host_memory ? 2e10 : 2e11),
          measured_or(Family::gemm, per_cycle * cycles)};
}

}  // namespace

DefaultDevice::DefaultDevice(const Settings& settings, DeviceUse& use, ForkBarriers& barriers,
                             void (*at_exit)())
    : settings_(settings),
      use_(use),
      loading_(barriers.loading),
      exit_guard_(at_exit, barriers.exit_handlers) {
  if (settings.memory && *settings.memory < least_memory_cap) obstacle_ = Route::memory_cap;
  if (settings.cache == CacheMode::off) look_for_obstacles();
}

bool DefaultDevice::has_ever_started() { return ever_started; }

void DefaultDevice::look_for_obstacles() {
  std::call_once(looked_for_obstacles_, [this] {
    const char* obstacle = obstacle_to_residents(settings_);
    use_.cache.obstacle = obstacle;
    may_keep_operands_ = obstacle == nullptr;
  });
}

void DefaultDevice::as_a_guest(const std::function<void()>& drivers_work) {
  if (obstacle_ != Route::device)
    throw std::runtime_error("the device is off");  // The program may be waiting to exit.
  exit_guard_.during([&] { keeping_signal_handlers(drivers_work); });
}

void DefaultDevice::open() {
  const std::lock_guard no_forks(loading_);
  look_for_obstacles();
  exit_guard_.gate_new_libraries();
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
  if (!choice.index) obstacle_ = Route::no_device;
  if (!choice.index || obstacle_ != Route::device) return;  // The program may be waiting to exit.
  Device& device = device_.emplace(devices[*choice.index], all_sources(), kernel_cache_directory());
  device.wrap_builds([this](const std::function<void()>& build) { as_a_guest(build); });
  use_.name = device.info().reported_name.c_str();
  use_.index = static_cast<int>(*choice.index);
  use_.named = true;
  if (obstacle_ != Route::device) return;

  for (const char precision : precisions) rates_[precision] = rates_of(device, precision);
  Link link = device.database().link();
  const auto share_of_cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / ranks.local_count;
  link.copy_threads = std::min(link.copy_threads, share_of_cores - 1);
  const Index cap = settings_.memory.value_or(device.info().memory_bytes / 2 / choice.sharers);
  const Residents::Options options{.enabled = may_keep_operands_,
                                   .verifies = settings_.cache == CacheMode::verify,
                                   .keeps_changing = settings_.mode == Mode::device};
  use_.pinned_bytes = pipeline_.emplace(*device_, cap, link, use_.cache, options).pinned_bytes();
  is_open_ = true;
}

bool DefaultDevice::tidy() try {
  if (!is_open_ || obstacle_ != Route::device) return false;
  if (retreat_end_ && std::chrono::steady_clock::now() > *retreat_end_) {
    pipeline_->restore_room();
    retreat_end_.reset();
  }
  pipeline_->residents().sweep();
  return retreat_end_ || pipeline_->residents().device_bytes() > 0;
} catch (const std::exception&) {
  return true;
}

void DefaultDevice::announce(const Failure& failure) {
  if (has_announced_.exchange(true)) return;
  std::fprintf(
      stderr, "offblas: the device failed, and %s: %s\n",
      obstacle_ == Route::device ? "gets smaller tiles before the CPU takes over" : "the CPU takes over",
      failure.cause.data());
}

void DefaultDevice::turn_off(const Failure& failure) {
  Route expected = Route::device;
  if (obstacle_.compare_exchange_strong(expected, Route::device_failed)) announce(failure);
}

void DefaultDevice::recover(const Failure& failure, double footprint) {
  if (!failure.lacked_memory || ++failures_in_a_row_ == most_failures_in_a_row) {
    turn_off(failure);
    return pipeline_->close();
  }
  announce(failure);
  // What was kept for later calls may be all that is in the way.
  const Index room = pipeline_->room().total_bytes;
  pipeline_->retreat(failures_in_a_row_ == 1
                         ? room
                         : std::max(least_memory_cap, std::min(room, static_cast<Index>(footprint)) / 2));
  retreat_end_ = std::chrono::steady_clock::now() + retreat_time;
}

BackgroundJob DefaultDevice::in_background(std::function<void()> work) {
  auto end = thread_->post([this, work = std::move(work)] {
    try {
      if (obstacle_ == Route::device) work();
    } catch (const std::exception& error) {
      turn_off(Failure(error));
      if (is_open_) pipeline_->close();
    }
    --background_jobs_;
  });
  ++background_jobs_;
  return {std::move(end)};
}

bool DefaultDevice::start(double patience_seconds) {
  if (is_open_) return true;
  std::unique_lock lock(mutex_);
  if (thread_ == nullptr) {
    ever_started = true;
    thread_ = new DeviceThread([this] { return tidy(); });
    start_ = in_background([this] { as_a_guest([this] { open(); }); });
  }
  const BackgroundJob job = start_;
  lock.unlock();
  return job.is_over(patience_seconds);
}

bool DefaultDevice::prepare(const Programs& programs, double patience_seconds) {
  std::unique_lock lock(mutex_);
  if (prepared_.insert(programs).second) {
    // One at a time, so that a program that exits waits for no more than one.
    for (const auto& program : programs)
      latest_preparation_ = in_background([this, program] { offblas::prepare(*device_, {program}); });
  }
  // The thread does one thing at a time, so another routine's compilation holds this one up too.
  const BackgroundJob job = latest_preparation_;
  lock.unlock();
  return job.is_over(patience_seconds);
}

void DefaultDevice::close() {
  obstacle_ = Route::exiting;
  std::unique_lock lock(mutex_);
  DeviceThread* thread = thread_;
  lock.unlock();
  if (thread != nullptr) thread->wait_until_idle();
}

DeviceRates DefaultDevice::rates(Types types) const {
  return is_open_ ? rates_.at(precision_of(types.input)) : good_gpu;
}

Route DefaultDevice::route_unless_able(Types types) const {
  if (const Route obstacle = obstacle_; obstacle != Route::device) return obstacle;
  return device_->info().supports(types) ? Route::device : Route::no_fp64;
}

void DefaultDevice::record_use(const Cpu& cpu) {
  use_.peak_device_bytes = std::max(use_.peak_device_bytes.load(), pipeline_->device_bytes());
  const Index up = pipeline_->bytes_up();
  const Index down = pipeline_->bytes_down();
  const Index moved = up - use_.bytes_up.exchange(up) + down - use_.bytes_down.exchange(down);
  if (cpu.gains != nullptr) cpu.gains->bytes_moved += moved;
}

std::optional<Failure> DefaultDevice::attempt(const Cpu& cpu, double footprint, auto&& work) try {
  std::optional<Failure> failure;
  thread_->run([&] {
    if (obstacle_ != Route::device) throw std::runtime_error("the device is off");
    failure = work();
    record_use(cpu);
    if (failure) return recover(*failure, footprint);
    failures_in_a_row_ = 0;
  });
  return failure;
} catch (const std::exception& error) {  // Nothing has run.
  turn_off(Failure(error));
  return Failure(error);
}

Route DefaultDevice::execute(const Operation& op, const Cpu& cpu, const Residency& residency,
                             bool& changed_host) {
  // Until host memory has changed, a failure can hand the whole call back, to be forwarded as it came.
  Route handed_back = Route::device;
  const auto leave_to_the_cpu = [&](const Operation& part, Route reason) {
    if (changed_host) return cpu.run(cpu, part);
    handed_back = reason;
  };
  const auto try_again = [&](const Operation& part) {
    if (obstacle_ != Route::device) return leave_to_the_cpu(part, obstacle_);
    handed_back = execute(part, cpu, {}, changed_host);
  };
  const auto run_block = [&](const Operation& block, bool fits) {
    if (handed_back != Route::device) return;
    if (!fits) return leave_to_the_cpu(block, Route::memory_cap);
    const auto failure = attempt(cpu, traffic(block), [&] {
      // Parts of a call that has to stream through would only push each other out.
      return pipeline_->run(block, &block == &op ? residency : Residency{});
    });
    if (failure && !failure->changed_host) return try_again(block);
    changed_host = true;
    if (failure) std::ranges::for_each(failure->unfinished, try_again);
  };
  for_each_block(op, pipeline_->room(), std::ref(run_block));
  return handed_back;
}

Route DefaultDevice::execute(const Operation& op, const Cpu& cpu, const Residency& residency) {
  bool changed_host = false;
  return execute(op, cpu, residency, changed_host);
}

Route DefaultDevice::execute(const Task& task, const Cpu& cpu, const Residency& residency,
                             Progress& progress) {
  for (bool is_first = true; !progress.is_complete && progress.strands == 0; is_first = false) {
    if (obstacle_ != Route::device) return obstacle_;
    if (!fits(task, pipeline_->room())) return Route::memory_cap;
    attempt(cpu, traffic(task),
            [&] { return pipeline_->run(task, is_first ? residency : Residency{}, progress); });
  }
  return Route::device;
}

}  // namespace offblas
