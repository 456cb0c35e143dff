// Workers are started and ended on one thread, so that these never cross.
#include "offload/engine/supervisor.hpp"

#include <cstdio>

#include "database/files.hpp"
#include "host_cache/resident/blind_spot.hpp"

namespace offblas {
namespace {

// The device is off for good after so many failed workers, with no long calm between them.
constexpr int most_failed_workers = 5;
constexpr std::chrono::minutes long_calm(10);

// The rings and our threads take some 300 MiB of address space, which under a limit must be a trifle.
constexpr Index least_spare_address_bytes = Index{8} << 30;

bool has_room_for_a_worker(const Settings& settings) {
  return spare_address_bytes() >= least_spare_address_bytes &&
         helpers_that_fit(GroupLimits(), settings.ranks.local_count) > 0;
}

// Whether the main thread has ended, and so have all others but the one that asks.
bool is_last_thread() {
  const std::string status = read_own("status");
  return status.find("\nState:\tZ") != std::string::npos &&
         status.find("\nThreads:\t2\n") != std::string::npos;
}

}  // namespace

Supervisor::Supervisor(const Front& front, DeviceUse& use, Experience& experience, int station)
    : front_(front),
      use_(use),
      experience_(experience),
      station_(station),
      spare_(front.settings().environment),
      runner_("offblas", [this] { return give_back(); }),
      builder_("offblas-build", [] { return false; }) {
  apply_settings();
}

void Supervisor::apply_settings() {
  const Settings& settings = front_.settings();
  experience_.count_on_emulation(settings.fp64 != Fp64Mode::native);
  may_track_writes_ = station_ == 0;
  has_looked_for_obstacles_ = station_ != 0;
  if (settings.mode != Mode::cpu && !may_have_a_device(settings)) use_.is_absent = true;
  if (settings.cache == CacheMode::off) look_for_obstacles();
  const bool is_too_small = settings.memory && *settings.memory < least_memory_cap;
  obstacle_ = settings.mode == Mode::cpu ? Route::cpu_mode : is_too_small ? Route::memory_cap : Route::device;
}

// On the builder, so that it comes after any start that is under way.
void Supervisor::reconsider() {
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
Supervisor::SessionPointer Supervisor::drop_session() {
  start_.reset();
  return std::move(session_);
}

Supervisor::SessionPointer Supervisor::session() const {
  const std::lock_guard lock(mutex_);
  return session_;
}

void Supervisor::look_for_obstacles() {
  if (has_looked_for_obstacles_) return;
  const std::string obstacle = obstacle_to_residents(front_.settings());
  use_.cache.obstacle = obstacle.c_str();
  if (!obstacle.empty()) may_track_writes_ = false;
  has_looked_for_obstacles_ = true;
}

WorkerProcess::Orders Supervisor::orders() const {
  return {std::filesystem::path(front_.directory) / OFFBLAS_WORKER_FILE, front_.settings().environment,
          skipped_devices_, station_};
}

// Null, with an obstacle, if there will never be one.
std::unique_ptr<Proxy> Supervisor::start_worker(const Settings& settings) {
  char* const* environment = settings.environment;
  auto worker = station_ == 0 ? WorkerProcess::take_spare(environment) : nullptr;
  const bool is_spare = worker != nullptr;
  const auto never = [&](Route reason) {
    obstacle_ = reason;
    return nullptr;
  };
  try {
    if (!is_spare) {
      WorkerProcess::Orders own = orders();
      own.shuns_exclusive_devices = has_a_gpu_driver(read_memory_map());
      worker = WorkerProcess::start(own);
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
  has_company_ = greeting->listed > 1;
  return proxy;
}

void Supervisor::open() try {
  if (session() != nullptr || obstacle_ != Route::device) return;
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
void Supervisor::give_up_on(const Session* session, const Failure& failure) {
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

void Supervisor::announce(const Failure& failure) {
  const bool is_mended = failure.kind == Failure::Kind::stall || failure.kind == Failure::Kind::unvetted;
  if (is_mended || has_announced_.exchange(true)) return;
  std::fprintf(stderr, "offblas: the device failed, and %s: %s\n",
               failure.kind == Failure::Kind::memory ? "gets smaller tiles before the CPU takes over"
               : has_company_                        ? "the others take over"
                                                     : "the CPU takes over",
               failure.cause.data());
}

bool Supervisor::give_back() try {
  const SessionPointer open = session();
  return open != nullptr && open->give_back() && !is_last_thread();
} catch (const std::exception&) {
  return false;
}

BackgroundJob Supervisor::in_background(std::function<void()> work) {
  const auto count_down = [](std::atomic<int>* jobs) { --*jobs; };
  BackgroundJob job = builder_.post([this, count_down, work = std::move(work)] {
    const std::unique_ptr<std::atomic<int>, decltype(count_down)> counted(&background_jobs_, count_down);
    work();
  });
  ++background_jobs_;
  return job;
}

Route Supervisor::start(Types types, double patience_seconds) {
  std::unique_lock lock(mutex_);
  if (session_ == nullptr && !start_ && obstacle_ == Route::device &&
      front_.settings().mode == Mode::automatic && !has_room_for_a_worker(front_.settings()))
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

void Supervisor::note(const Session& open, const Failure& failure) {
  failure.kind == Failure::Kind::other ? give_up_on(&open, failure) : announce(failure);
}

double Supervisor::seconds_until_open() const {
  const std::lock_guard lock(mutex_);
  if (session_ != nullptr) return 0;
  double starting = spare_.seconds_left(experience_.seconds_to_start());
  if (start_)
    starting -= std::chrono::duration<double>(std::chrono::steady_clock::now() - start_->beginning).count();
  return std::max(starting, 0.0) + seconds_to_open_a_session;
}

bool Supervisor::may_keep(const Pattern& operand, const Session* open) const {
  return (may_track_writes_ && (open == nullptr || open->residents().tracks_writes())) ||
         (front_.settings().cache != CacheMode::off && promises_.covering(operand.extent()));
}

}  // namespace offblas
