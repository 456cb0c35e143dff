// An open device: its driver, its parameters and its kernels.
#pragma once

#include <map>
#include <mutex>

#include "core/operation.hpp"
#include "core/program.hpp"
#include "database/database.hpp"
#include "driver/driver.hpp"

namespace offblas {

constexpr char precision_of(Element element) { return "hhsdcz"[static_cast<size_t>(element)]; }

inline bool supports(const DeviceInfo& device, Types types) {
  return device.has_fp64 || !is_double(types.output);
}

struct Kernel {
  KernelId id;
  Index group_size;
  bool in_double;
};

// A program, built with the best parameters that build.
struct Kernels {
  const Entry* entry;
  Tuning adapted;  // The entry's, as this program takes it.
  std::map<std::string, Kernel, std::less<>> by_name;

  const Tuning& tuning() const { return adapted; }

  // In a rehearsal, one kernel with no name stands for them all.
  Kernel& operator[](std::string_view name) {
    const auto found = by_name.find(name);
    return found != by_name.end() ? found->second : by_name.at("");
  }
};

// One thread may build kernels while another launches those that are ready.
class Device {
 public:
  Device(Driver& driver, std::vector<Source> sources);

  Driver& driver() const { return driver_; }
  const DeviceInfo& info() const { return driver_.info(); }
  const Database& database() const { return database_; }

  // Builds on first use. Throws BuildError if no entry of the database builds.
  Kernels& kernels(Program program, Types types);

  // Makes `entry` the only one that its family may use in its precision, and forgets the last such entry.
  void impose(const Entry& entry);

  // Work-groups can wait for each other only if all of them run at once. NVIDIA's do, unless something else
  // has part of the device.
  bool groups_cooperate() const { return groups_cooperate_; }
  void end_cooperation() { groups_cooperate_ = false; }

 private:
  using Key = TypedProgram;

  Kernels* find(Key key);
  Kernels build(Key key, const Entry& entry) const;
  Kernels build_the_best(Key key) const;

  Driver& driver_;
  Database database_;
  bool groups_cooperate_;
  std::optional<Entry> imposed_;
  std::mutex building_;
  std::mutex mutex_;
  std::map<Key, Kernels> built_;
  std::map<Key, BuildError> refused_;  // Under `building_`.
};

}  // namespace offblas
