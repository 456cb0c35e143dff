// The devices that OFFBLAS_DEVICE lists, which by default are one.
#pragma once

#include "offload/engine/station.hpp"

namespace offblas {

// Safe from any thread.
class Team {
 public:
  Team(const Front& front, Record& record, int cores)
      : front_(front), record_(record), lead_(front, record.device_uses[0], 0, cores) {}

  Station& lead() { return lead_; }

  // The lead is ready for the work. Unless this gives Route::device, its inputs are as they were.
  Route execute(Work work, const Cpu& cpu, const Workload& load, const Residency& residency,
                Progress& progress);

  // After a change of settings.
  void reconsider();

 private:
  // Starts the others, and waits for them only in `device` mode.
  size_t find_ready(Work work, const Cpu& cpu, const Workload& load, std::span<Station*> ready);
  Station* helper(size_t number, bool makes);

  const Front& front_;
  Record& record_;
  Station lead_;
  std::mutex mutex_;
  std::array<std::unique_ptr<Station>, most_devices> helpers_;  // From number 1 on.
};

}  // namespace offblas
