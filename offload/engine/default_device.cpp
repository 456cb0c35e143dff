// The device's life: a worker is started in the background, used one call at a time, and replaced if it
// fails.
#include "offload/engine/default_device.hpp"

#include <cstdio>

#include "database/files.hpp"
#include "host_cache/resident/blind_spot.hpp"

namespace offblas {
namespace {

// The device is off for good after so many failed workers, with no long calm between them.
constexpr int most_failed_workers = 5;
constexpr std::chrono::minutes long_calm(10);

constexpr double seconds_to_open_a_session = 0.03;

// The rings and our threads take some 300 MiB of address space, which under a limit must be a trifle.
constexpr Index least_spare_address_bytes = Index{8} << 30;

// Whether the main thread has ended, and so have all others but the one that asks.
bool is_last_thread() {
  const std::string status = read_own("status");
  return status.find("\nState:\tZ") != std::string::npos &&
         status.find("\nThreads:\t2\n") != std::string::npos;
}

}  // namespace

DefaultDevice::DefaultDevice(const Front& front, DeviceUse& use)
    : front_(front),
      use_(use),
      experience_(kernel_cache_directory(front.settings().environment)),
      runner_("offblas", [this] { return give_back(); }),
      builder_("offblas-build", [] { return false; }) {
  apply_settings();
}

void DefaultDevice::apply_settings() {
  const Settings& settings = front_.settings();
  experience_.count_on_emulation(settings.fp64 != Fp64Mode::native);
  may_track_writes_ = true;
  has_looked_for_obstacles_ = false;
  if (settings.mode != Mode::cpu && !may_have_a_device(settings)) use_.is_absent = true;
  if (settings.cache == CacheMode::off) look_for_obstacles();
  const bool is_too_small = settings.memory && *settings.memory < least_memory_cap;
  obstacle_ = settings.mode == Mode::cpu ? Route::cpu_mode : is_too_small ? Route::memory_cap : Route::device;
}

// On the builder, so that it comes after any start that is under way.
void DefaultDevice::reconsider() {
  obstacle_ = Route::cpu_mode;
  const auto close = [this] {
    SessionPointer last;
    const std::lock_guard lock(mutex_);
    last = drop_session();
    failed_workers_ = 0;
    skipped_devices_ = 0;
    has_named_a_bad_device_ = false;
    apply_settings();
  };
  in_background(close).wait();
}

// With the mutex held. The caller lets go of it without.
DefaultDevice::SessionPointer DefaultDevice::drop_session() {
  start_.reset();
  preparations_.clear();
  return std::move(session_);
}

bool DefaultDevice::is_gpu() const {
  const SessionPointer open = session();
  return open != nullptr && open->proxy().info().identity.type == "gpu";
}

DefaultDevice::SessionPointer DefaultDevice::session() const {
  const std::lock_guard lock(mutex_);
  return session_;
}

void DefaultDevice::look_for_obstacles() {
  if (has_looked_for_obstacles_) return;
  const std::string obstacle = obstacle_to_residents(front_.settings());
  use_.cache.obstacle = obstacle.c_str();
  if (!obstacle.empty()) may_track_writes_ = false;
  has_looked_for_obstacles_ = true;
}

// Null, with an obstacle, if there will never be one.
std::unique_ptr<Proxy> DefaultDevice::start_worker(const Settings& settings) {
  char* const* environment = settings.environment;
  auto worker = WorkerProcess::take_spare(environment);
  const bool is_spare = worker != nullptr;
  const auto never = [&](Route reason) { return obstacle_ = reason, nullptr; };
  try {
    if (!is_spare) {
      worker = WorkerProcess::start({std::filesystem::path(front_.directory) / OFFBLAS_WORKER_FILE,
                                     environment, skipped_devices_, has_a_gpu_driver(read_memory_map())});
    }
  } catch (const std::system_error&) {
    return never(Route::no_worker);
  }
  auto proxy = std::make_unique<Proxy>(std::move(worker), kernel_cache_directory(environment));
  const Greeting* greeting = nullptr;
  try {
    greeting = &proxy->await_greeting();
  } catch (const WorkerLost&) {
    if (is_spare) return start_worker(settings);
    if (proxy->board().stage == Board::Stage::spawned) return never(Route::no_engine);  // It did not load.
    const std::uint64_t culprit = proxy->board().starting_device;
    if (culprit == 0) throw;
    skipped_devices_ |= culprit;
    return start_worker(settings);
  }
  if (is_spare && greeting->kind != Greeting::Kind::open) return start_worker(settings);
  if (greeting->unmatched && !std::exchange(has_named_a_bad_device_, true)) {
    std::fprintf(stderr,
                 "offblas: ignoring OFFBLAS_DEVICE=%.80s: expected an index, part of a name or the type of a "
                 "device that `offblas info` lists\n",
                 settings.device.data());
  }
  switch (greeting->kind) {
    case Greeting::Kind::no_device: use_.is_absent = true; return never(Route::no_device);
    case Greeting::Kind::declined: return never(Route::no_worker);
    case Greeting::Kind::failed: throw std::runtime_error(greeting->cause);
    case Greeting::Kind::open: break;
  }
  use_.name = greeting->device.reported_name.c_str();
  use_.index = static_cast<int>(greeting->index);
  use_.named = true;
  return proxy;
}

void DefaultDevice::open() try {
  if (is_open() || obstacle_ != Route::device) return;
  const Settings& settings = front_.settings();
  look_for_obstacles();
  auto proxy = start_worker(settings);
  if (!proxy) return;
  auto fresh = std::make_shared<Session>(std::move(proxy), settings, use_, may_track_writes_, promises_);
  experience_.meet(fresh->device(), fresh->proxy().greeting().start_seconds);
  const std::lock_guard lock(mutex_);
  session_ = std::move(fresh);
} catch (const std::exception& error) {
  give_up_on(nullptr, Failure(error));
}

// `session` is null for one that did not start.
void DefaultDevice::give_up_on(const Session* session, const Failure& failure) {
  announce(failure);
  SessionPointer last;
  const std::lock_guard lock(mutex_);
  if (session != nullptr) session->proxy().end();
  if (session != session_.get()) return;
  if (session != nullptr && !session->residents().tracks_writes()) may_track_writes_ = false;
  last = drop_session();
  const auto now = std::chrono::steady_clock::now();
  failed_workers_ = now - std::exchange(last_failure_, now) > long_calm ? 1 : failed_workers_ + 1;
  if (failed_workers_ == most_failed_workers) obstacle_ = Route::device_failed;
}

void DefaultDevice::announce(const Failure& failure) {
  if (failure.kind == Failure::Kind::stall || has_announced_.exchange(true)) return;
  std::fprintf(stderr, "offblas: the device failed, and %s: %s\n",
               failure.kind == Failure::Kind::memory ? "gets smaller tiles before the CPU takes over"
                                                     : "the CPU takes over",
               failure.cause.data());
}

bool DefaultDevice::give_back() try {
  const SessionPointer open = session();
  return open != nullptr && open->give_back() && !is_last_thread();
} catch (const std::exception&) {
  return false;
}

BackgroundJob DefaultDevice::in_background(std::function<void()> work) {
  const auto count_down = [](std::atomic<int>* jobs) { --*jobs; };
  BackgroundJob job = builder_.post([this, count_down, work = std::move(work)] {
    const std::unique_ptr<std::atomic<int>, decltype(count_down)> counted(&background_jobs_, count_down);
    work();
  });
  ++background_jobs_;
  return job;
}

Route DefaultDevice::start(Types types, double patience_seconds) {
  std::unique_lock lock(mutex_);
  if (session_ == nullptr && !start_ && obstacle_ == Route::device &&
      front_.settings().mode == Mode::automatic && spare_address_bytes() < least_spare_address_bytes)
    obstacle_ = Route::memory_cap;
  if (session_ == nullptr && obstacle_ == Route::device) {
    has_ever_started_ = true;
    if (!start_) start_ = in_background([this] { open(); });
    const BackgroundJob job = *start_;
    lock.unlock();
    if (!job.ends_within(patience_seconds)) return Route::device_starting;
    lock.lock();
  }
  if (session_ == nullptr) return obstacle_ != Route::device ? obstacle_.load() : why_closed();
  return supports(session_->proxy().info(), types) ? Route::device : Route::no_fp64;
}

void DefaultDevice::build(Session& open, const Programs::value_type& program) try {
  if (program.first == Program::emulated_gemm) return settle_emulation(open, program.second);
  offblas::prepare(open.device(), {program});
  experience_.note_compiled(program);
  if (!vet(open, program)) throw BuildError("a kernel could not be vetted");
  if (front_.settings().mode == Mode::automatic) gauge(open, program);
} catch (const std::exception& error) {
  note(open, Failure(error));
  throw;
}

void DefaultDevice::note(const Session& open, const Failure& failure) {
  failure.kind == Failure::Kind::other ? give_up_on(&open, failure) : announce(failure);
}

Route DefaultDevice::prepare(const Programs& programs, double patience_seconds) {
  std::vector<BackgroundJob> jobs;
  std::unique_lock lock(mutex_);
  if (session_ == nullptr) return why_closed();
  const size_t before = preparations_.size();
  Programs all = programs;
  std::ranges::copy(emulations_for(programs, session_->proxy().info()), std::back_inserter(all));
  for (const auto& program : all) {
    const auto work = [this, program, known = std::weak_ptr(session_)] {
      if (const SessionPointer open = known.lock(); open && obstacle_ == Route::device) build(*open, program);
    };
    if (!preparations_.contains(program)) preparations_[program] = in_background(work);
    jobs.push_back(preparations_[program]);
  }
  if (preparations_.size() > before) in_background([this] { experience_.save(); });
  lock.unlock();
  try {
    for (const BackgroundJob& job : jobs) {
      if (!job.ends_within(patience_seconds)) return Route::device_starting;
      job.end.get();
    }
  } catch (const std::exception&) {
    return Route::device_failed;
  }
  return Route::device;
}

double DefaultDevice::seconds_until_ready(const Programs& programs) {
  const std::lock_guard lock(mutex_);
  double seconds = 0;
  for (const auto& program : programs) {
    const auto job = preparations_.find(program);
    if (job == preparations_.end() || !job->second.is_over())
      seconds += experience_.seconds_to_build(program);
  }
  if (session_ != nullptr) return seconds;
  double starting = experience_.seconds_to_start();
  if (start_) {
    starting -= std::chrono::duration<double>(std::chrono::steady_clock::now() - start_->beginning).count();
  } else if (WorkerProcess::stage_of_spare(front_.settings().environment) == Board::Stage::greeted) {
    starting = 0;
  }
  return seconds + std::max(starting, 0.0) + seconds_to_open_a_session;
}

// A spare stops compiling once it is taken.
void DefaultDevice::anticipate(Types types) {
  const auto is_compiled = [&](Program program) { return experience_.has_compiled({program, types}); };
  constexpr std::array of_lapack{Program::invert, Program::lu_panel, Program::cholesky_panel,
                                 Program::qr_panel};
  if (is_compiled(Program::gemm) && (std::ranges::all_of(of_lapack, is_compiled) ||
                                     !WorkerProcess::stage_of_spare(front_.settings().environment)))
    start(types, 0);
}

bool DefaultDevice::tracks_writes() const {
  const SessionPointer open = session();
  return may_track_writes_ && (open == nullptr || open->residents().tracks_writes());
}

bool DefaultDevice::may_keep(const Pattern& operand) const {
  return tracks_writes() ||
         (front_.settings().cache != CacheMode::off && promises_.covering(operand.extent()));
}

bool DefaultDevice::holds(const Pattern& operand) const {
  const SessionPointer open = session();
  return open != nullptr && open->residents().holds(operand);
}

}  // namespace offblas
