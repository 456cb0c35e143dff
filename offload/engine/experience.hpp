// What to expect of the device: how fast it is, and how long it takes to get ready. It comes from the
// database where that has measured the device, and otherwise from this run and earlier ones.
#pragma once

#include <mutex>

#include "core/program_names.hpp"
#include "database/measurements.hpp"
#include "offload/routing/model.hpp"

namespace offblas {

// Safe from any thread. Until a device is open, it goes by the one that the user had last.
class Experience {
 public:
  explicit Experience(std::filesystem::path kernel_cache) : kernel_cache_(std::move(kernel_cache)) {}

  // Those of a good GPU, until it is asked anything else.
  DeviceRates rates(Types types) const;

  double seconds_to_start();
  bool has_compiled(const TypedProgram& program);

  void meet(const Device& device, double start_seconds);
  void note_compiled(const TypedProgram& program);

  // Whether it has given a right result with this driver, in any run.
  bool has_vetted(const TypedProgram& program) const;
  void note_vetted(const TypedProgram& program);

  // The name of a rate that is not known, and that this program would show. Empty if there is none.
  std::string missing_rate(const TypedProgram& program) const;
  bool has_link_rate() const;
  void note_rate(const std::string& name, double rate);

  // Whether rates() may give the speed of emulated products.
  void count_on_emulation(bool counts);

  // Whether emulation is worth measuring. If so, it is taken to be fast until it has been, so that a call
  // will want the device.
  bool assume_emulation_pays(const DeviceInfo& device, Types types);
  std::optional<Emulation::Rates> emulation_rates(Types types) const;
  void note_emulation_rates(Types types, const Emulation::Rates& rates);

  void save();

 private:
  using Rates = std::map<std::string, double>;

  std::optional<double> rate(const std::string& name) const;
  void recall();
  void update_rates();

  std::filesystem::path kernel_cache_;
  mutable std::mutex mutex_;
  std::optional<Measurements> known_;
  std::optional<Measurements> saved_;
  // These two are never saved: the one may be corrected, and the other is no measurement.
  Rates users_rates_;
  Rates assumed_rates_;
  ProgramNames names_;
  std::chrono::steady_clock::time_point last_recall_;
  std::map<char, DeviceRates> guesses_;  // For the open device.
  std::map<char, DeviceRates> rates_;
  bool counts_on_emulation_ = true;
};

}  // namespace offblas
