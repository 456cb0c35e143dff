// The life of a device: its worker is started in the background, and replaced if it fails.
#pragma once

#include "offload/engine/experience.hpp"
#include "offload/engine/session.hpp"
#include "offload/front/engine.hpp"

namespace offblas {

// Once a worker has greeted.
inline constexpr double seconds_to_open_a_session = 0.03;

// Safe from any thread.
class Supervisor {
 public:
  Supervisor(const Front& front, DeviceUse& use, Experience& experience, int station);

  // Begins in the background, unless it has begun, and waits as BackgroundJob::ends_within() does. Gives
  // Route::device, or why a call cannot go there now.
  Route start(Types types, double patience_seconds);

  // How long that is likely to take from now. Zero once it is over.
  double seconds_until_open() const;

  // Closes the device, and forgets whatever the old settings led to. Running calls go on to their end.
  void reconsider();

  // Null unless the device is open.
  std::shared_ptr<Session> session() const;
  bool has_ever_started() const { return has_ever_started_; }
  WorkerProcess::Orders orders() const;
  const NoticeToSpare& spare() const { return spare_; }

  // Route::device, or why no call can go there. Anything else stays until reconsider().
  Route obstacle() const { return obstacle_; }
  void distrust_the_device() { obstacle_ = Route::device_failed; }

  // Why there is no session, where there was one a moment ago.
  Route why_closed() const { return has_announced_ ? Route::device_failed : Route::cpu_mode; }

  // The first failure of any kind gets one line on stderr. One that the device cannot outlive ends its
  // session.
  void announce(const Failure& failure);
  void note(const Session& open, const Failure& failure);

  // The runner has the pipeline. The background thread starts workers and builds kernels.
  JobThread& runner() { return runner_; }
  BackgroundJob in_background(std::function<void()> work);
  bool is_busy() const { return background_jobs_ > 0; }

  // Finds out, once, whether operands can be resident. Until then they are taken to be able to.
  void look_for_obstacles();
  bool may_keep(const Pattern& operand, const Session* open) const;
  Promises& promises() { return promises_; }

 private:
  using SessionPointer = std::shared_ptr<Session>;

  SessionPointer drop_session();
  void apply_settings();
  void open();
  std::unique_ptr<Proxy> start_worker(const Settings& settings);
  void give_up_on(const Session* session, const Failure& failure);
  bool give_back();

  const Front& front_;
  DeviceUse& use_;
  Experience& experience_;
  int station_;
  NoticeToSpare spare_;
  std::atomic<Route> obstacle_ = Route::device;
  std::atomic<bool> has_ever_started_ = false;
  std::atomic<bool> may_track_writes_ = true;
  std::atomic<int> background_jobs_ = 0;
  std::atomic<bool> has_company_ = station_ > 0;
  std::atomic<bool> has_announced_ = false;
  std::atomic<bool> has_looked_for_obstacles_ = false;
  std::atomic<std::uint64_t> skipped_devices_ = 0;
  Promises promises_;

  JobThread runner_;
  JobThread builder_;
  bool has_named_a_bad_device_ = false;  // The builder's.

  mutable std::mutex mutex_;
  SessionPointer session_;
  std::optional<BackgroundJob> start_;  // Of the session that is open, or is to be.
  int failed_workers_ = 0;
  std::chrono::steady_clock::time_point last_failure_;
};

}  // namespace offblas
