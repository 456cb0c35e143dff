// Fitting a pipeline to the machine, and getting it going again after the failures that allow that.
#include "offload/engine/session.hpp"

#include "offload/run/ring_size.hpp"

namespace offblas {
namespace {

// After a lack of memory each attempt gets half the room, until it looks like something else. Whoever has the
// memory may give it back, so the room returns after a while.
constexpr int most_failures_in_a_row = 8;
constexpr std::chrono::seconds retreat_time(30);

// Others may want the device's memory. Buffers take milliseconds to get again, and resident operands many
// calls.
constexpr std::chrono::seconds idle_life_of_buffers(5);
constexpr std::chrono::seconds idle_life_of_residents(60);

// A worker that finishes nothing for this long is stuck. Another program's kernels may hold a GPU for
// seconds, and a driver for CPUs compiles again as it launches.
constexpr double least_patience_seconds = 30;
constexpr double least_patience_with_a_cpu = 600;
constexpr double patience_in_modelled_times = 100;

Link link_for(const Device& device, const GroupLimits& limits, int ranks) {
  Link link = device.database().link();
  link.copy_threads = std::min(link.copy_threads, limits.online_processors() / ranks - 1);
  return link;
}

}  // namespace

Session::Session(std::unique_ptr<Proxy> proxy, const Settings& settings, DeviceUse& use, bool tracks_writes,
                 Promises& promises)
    : proxy_(std::move(proxy)),
      settings_(settings),
      use_(use),
      spare_host_bytes_(spare_host_bytes(limits_)),
      device_(*proxy_, all_sources(settings.environment)),
      pipeline_(device_, memory_cap(), most_ring_bytes(spare_host_bytes_, sharers_of_the_host()),
                link_for(device_, limits_, settings.ranks.local_count), use.cache,
                {.tracks_writes = tracks_writes,
                 .verifies = settings.cache == CacheMode::verify,
                 .keeps_changing = settings.mode == Mode::device,
                 .promises = settings.cache != CacheMode::off ? &promises : nullptr}),
      line_([this] { record_use(nullptr); }) {
  use_.pinned_bytes = pipeline_.pinned_bytes();
  use_.cap_bytes = pipeline_.memory_cap();
}

Index usual_memory_cap(const DeviceInfo& device, Index spare_host_bytes, int sharers) {
  const Index bytes =
      device.shares_host_memory ? std::min(device.memory_bytes, spare_host_bytes) : device.memory_bytes;
  return std::max(least_memory_cap, bytes / 2 / std::max(1, sharers));
}

Index Session::memory_cap() const {
  const DeviceInfo& device = proxy_->info();
  return settings_.memory ? std::min(*settings_.memory, device.memory_bytes)
                          : usual_memory_cap(device, spare_host_bytes_,
                                             proxy_->board().sharers * proxy_->greeting().times_listed);
}

int Session::sharers_of_the_host() const {
  return settings_.ranks.local_count * static_cast<int>(proxy_->greeting().listed);
}

void Session::record_use(Gains* gains) {
  use_.peak_device_bytes = std::max(use_.peak_device_bytes.load(), pipeline_.device_bytes());
  const Index up = pipeline_.bytes_up() - std::exchange(recorded_up_, pipeline_.bytes_up());
  const Index down = pipeline_.bytes_down() - std::exchange(recorded_down_, pipeline_.bytes_down());
  use_.bytes_up += up;
  use_.bytes_down += down;
  if (gains != nullptr) gains->bytes_moved += up + down;
}

void Session::recover(Failure& failure, double footprint) {
  if (failure.allows_another_try() && failure.kind != Failure::Kind::unvetted &&
      ++failures_in_a_row_ == most_failures_in_a_row)
    failure.kind = Failure::Kind::other;
  if (failure.kind == Failure::Kind::other) return;
  if (failure.kind == Failure::Kind::stall) device_.end_cooperation();
  // What was kept for later calls may be all that is in the way.
  const Index room = pipeline_.room().total_bytes;
  if (failure.kind != Failure::Kind::memory || failures_in_a_row_ == 1) return pipeline_.retreat(room);
  pipeline_.retreat(std::max(least_memory_cap, std::min(room, static_cast<Index>(footprint)) / 2));
  retreat_end_ = std::chrono::steady_clock::now() + retreat_time;
}

std::optional<Failure> Session::attempt(double modelled_seconds, double footprint, Gains* gains,
                                        const std::function<std::optional<Failure>(Pipeline&)>& work) {
  proxy_->set_patience(
      (device_.info().identity.type == "cpu" ? least_patience_with_a_cpu : least_patience_seconds) +
      patience_in_modelled_times * modelled_seconds);
  std::optional<Failure> failure = work(pipeline_);
  record_use(gains);
  last_use_ = std::chrono::steady_clock::now();
  if (failure) {
    recover(*failure, footprint);
  } else {
    failures_in_a_row_ = 0;
    pipeline_.set_memory_cap(use_.cap_bytes = memory_cap());  // Other ranks come and go.
  }
  return failure;
}

bool Session::give_back() {
  if (retreat_end_ && std::chrono::steady_clock::now() > *retreat_end_) {
    pipeline_.restore_room();
    retreat_end_.reset();
  }
  pipeline_.residents().sweep();
  const auto idle = std::chrono::steady_clock::now() - last_use_;
  if (idle > idle_life_of_residents) pipeline_.residents().clear();
  if (idle > idle_life_of_buffers) pipeline_.free_idle_buffers();
  return retreat_end_ || pipeline_.device_bytes() > 0;
}

}  // namespace offblas
