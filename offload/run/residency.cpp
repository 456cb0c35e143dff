// The settings, the kernel and the program can each rule out resident operands.
#include "offload/run/residency.hpp"

#include "host_cache/resident/blind_spot.hpp"
#include "host_cache/resident/write_tracker.hpp"

namespace offblas {

std::uint64_t new_series() {
  static constinit std::atomic<std::uint64_t> last = 0;
  return ++last;
}

std::string obstacle_to_residents(const Settings& settings) {
  if (settings.cache == CacheMode::off) return "OFFBLAS_CACHE is off";
  if (settings.ranks.local_count > 1) return under_mpi;
  if (const char* obstacle = WriteTracker().obstacle()) return obstacle;
  return unseen_writer(read_memory_map(), open_descriptors());
}

}  // namespace offblas
