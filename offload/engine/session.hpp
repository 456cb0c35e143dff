// One worker, and all that lasts as long as it does: the kernels, the buffers and the resident operands.
#pragma once

#include <set>

#include "core/blas/routines.hpp"
#include "driver/remote/proxy.hpp"
#include "host_cache/host_limits.hpp"
#include "offload/engine/job_thread.hpp"
#include "offload/engine/waiting_line.hpp"

namespace offblas {

// Below this there is no room for a tile and its scratch.
inline constexpr Index least_memory_cap = 64 << 10;

// Without OFFBLAS_MEMORY.
Index usual_memory_cap(const DeviceInfo& device, Index spare_host_bytes, int sharers);

class Session {
 public:
  // The worker has a device open.
  Session(std::unique_ptr<Proxy> proxy, const Settings& settings, DeviceUse& use, bool tracks_writes,
          Promises& promises);

  // These are safe from any thread.
  Proxy& proxy() const { return *proxy_; }
  Device& device() { return device_; }
  WaitingLine& line() { return line_; }
  Room room() const { return pipeline_.room(); }
  const Residents& residents() const { return pipeline_.residents(); }
  void share_the_host(int busy_sessions) { pipeline_.share_the_host(busy_sessions); }

  // The building of each program that has been asked for. KernelStore guards it.
  std::map<TypedProgram, BackgroundJob> preparations;

  // The rest is for one thread. These have been used, and so need no vetting.
  std::set<TypedProgram> trusted;

  // `work` returns what the pipeline does. After a failure of the kind `other`, nothing more may run.
  std::optional<Failure> attempt(double modelled_seconds, double footprint, Gains* gains,
                                 const std::function<std::optional<Failure>(Pipeline&)>& work);

  // Leaves what has just crossed the link out of the report, since the program did not ask for it.
  void forget_use() { recorded_up_ = pipeline_.bytes_up(), recorded_down_ = pipeline_.bytes_down(); }

  int copy_threads() const { return pipeline_.copy_threads(); }

  // Gives back what is no longer needed. Returns whether there may be more of that later.
  bool give_back();

 private:
  Index memory_cap() const;
  int sharers_of_the_host() const;
  void record_use(Gains* gains);
  void recover(Failure& failure, double footprint);

  std::unique_ptr<Proxy> proxy_;
  const Settings& settings_;
  DeviceUse& use_;
  GroupLimits limits_;
  Index spare_host_bytes_;
  Device device_;
  Pipeline pipeline_;
  WaitingLine line_;

  Index recorded_up_ = 0;
  Index recorded_down_ = 0;
  int failures_in_a_row_ = 0;
  std::chrono::steady_clock::time_point last_use_;
  std::optional<std::chrono::steady_clock::time_point> retreat_end_;
};

}  // namespace offblas
