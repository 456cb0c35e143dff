// The implicit device of the process: starting its worker, compiling for it, and running calls on it.
#pragma once

#include "offload/engine/experience.hpp"
#include "offload/engine/session.hpp"
#include "offload/front/engine.hpp"

namespace offblas {

// Safe from any thread.
class DefaultDevice {
 public:
  DefaultDevice(const Front& front, DeviceUse& use);

  // These begin the work in the background, unless it has begun, and wait as BackgroundJob::ends_within()
  // does. They give Route::device, or why a call cannot go there now.
  Route start(Types types, double patience_seconds);
  Route prepare(const Programs& programs, double patience_seconds);

  // Closes the device, and forgets whatever the old settings led to. Running calls go on to their end.
  void reconsider();

  bool is_gpu() const;
  bool has_ever_started() const { return has_ever_started_; }
  bool is_open() const { return session() != nullptr; }
  bool is_busy() const { return background_jobs_ > 0; }

  // Route::device, or why no call can go there. Anything else stays until reconsider().
  Route obstacle() const { return obstacle_; }

  DeviceRates rates(Types types) const { return experience_.rates(types); }

  // How long start() and prepare() are likely to take from now. Zero once they are over.
  double seconds_until_ready(const Programs& programs);

  // There is a sign of large calls to come. This starts the device, if its kernels are compiled.
  void anticipate(Types types);

  // Finds out, once, whether operands can be resident. Until then they are taken to be able to.
  void look_for_obstacles();
  bool may_keep_operands() const { return tracks_writes() || !promises_.empty(); }
  bool may_keep(const Pattern& operand) const;
  Promises& promises() { return promises_; }
  bool holds(const Pattern& operand) const;

  // Unless this gives Route::device, host memory is untouched.
  Route execute(const Operation& op, const Cpu& cpu, const Residency& residency);
  Route execute(const Task& task, const Cpu& cpu, const Residency& residency, Progress& progress);

  // The first failure of any kind gets one line on stderr.
  void announce(const Failure& failure);

 private:
  using SessionPointer = std::shared_ptr<Session>;

  SessionPointer session() const;
  SessionPointer drop_session();
  bool tracks_writes() const;
  void apply_settings();

  // Why there is no session, where there was one a moment ago.
  Route why_closed() const { return has_announced_ ? Route::device_failed : Route::cpu_mode; }

  BackgroundJob in_background(std::function<void()> work);
  void open();
  std::unique_ptr<Proxy> start_worker(const Settings& settings);
  void give_up_on(const Session* session, const Failure& failure);
  bool give_back();

  // On the runner. `work` is as for Session::attempt, which this adds the failure's consequences to.
  std::optional<Failure> attempt(Session& open, double modelled_seconds, double footprint, Gains* gains,
                                 auto&& work);
  void serve_line(Session& open);

  // These wait for the runner.
  std::optional<Failure> run(const SessionPointer& open, Request& request, Gains* gains);
  void with_pipeline(Session& open, const std::function<void(Pipeline&)>& work);
  bool vet(Session& open, const Programs::value_type& program);

  void note(const Session& open, const Failure& failure);
  void build(Session& open, const Programs::value_type& program);
  void gauge(Session& open, const Programs::value_type& program);

  // Preparing Program::emulated_gemm settles how the products of its type are computed.
  Programs emulations_for(const Programs& programs, const DeviceInfo& device) const;
  void settle_emulation(Session& open, Types types);

  // What has become of a call so far.
  struct Course {
    bool changed_host = false;  // From then on, the CPU does what the device cannot.
    bool is_emulated = false;
  };
  Route execute(const SessionPointer& open, const Operation& op, const Cpu& cpu, const Residency& residency,
                Course& course);

  const Front& front_;
  DeviceUse& use_;
  std::atomic<Route> obstacle_ = Route::device;
  std::atomic<bool> has_ever_started_ = false;
  std::atomic<bool> may_track_writes_ = true;
  std::atomic<int> background_jobs_ = 0;
  std::atomic<bool> has_announced_ = false;
  std::atomic<bool> has_looked_for_obstacles_ = false;
  Promises promises_;

  Experience experience_;
  JobThread runner_;
  JobThread builder_;                    // It starts workers too.
  std::uint64_t skipped_devices_ = 0;    // The builder's,
  bool has_named_a_bad_device_ = false;  // and so is this.

  mutable std::mutex mutex_;
  SessionPointer session_;
  std::optional<BackgroundJob> start_;  // Of the session that is open, or is to be.
  std::map<Programs::value_type, BackgroundJob> preparations_;
  int failed_workers_ = 0;
  std::chrono::steady_clock::time_point last_failure_;
};

}  // namespace offblas
