// What routing needs to know of a call, and what the call should take on a device.
#pragma once

#include "core/task.hpp"
#include "host_cache/resident/pattern.hpp"

namespace offblas {

// An operand that is only read, and so could be resident.
struct Input {
  Pattern operand;
  double bytes;  // Of its elements, without the gaps between them.
  bool admit = false;
};

// On the path of every routed call, so it does not allocate.
class Inputs {
 public:
  void add(const Input& input) { items_.at(count_++) = input; }
  void remove_if(auto&& condition) { count_ = std::remove_if(begin(), end(), condition) - begin(); }

  Input* begin() { return items_.data(); }
  Input* end() { return begin() + count_; }
  const Input* begin() const { return items_.data(); }
  const Input* end() const { return begin() + count_; }

 private:
  std::array<Input, 4> items_{};
  Index count_ = 0;
};

// The bytes that cross the link if everything fits, and nothing is resident.
double traffic(const auto& op) {
  double total = 0;
  const View* last_input = nullptr;
  for_each_operand(op, [&](const View& view, Access access) {
    if (last_input != nullptr && last_input->storage == view.storage) return;
    if (!access.writes) last_input = &view;
    total += ((access.reads ? 1 : 0) + (access.writes ? 1 : 0)) * stored_bytes(view);
  });
  return total;
}

struct Workload {
  explicit Workload(const Operation& op);
  explicit Workload(const Task& task);

  std::uint64_t shape = 0;  // The same for calls that differ by less than a factor of 1.4 in each size.
  Types types;
  double flops;
  double bytes;
  double chain_seconds = 0;  // In steps that each wait for the last, however wide the device is.
  Inputs inputs;
};

struct DeviceRates {
  double latency_seconds;
  double link_bytes_per_second;
  double memory_bytes_per_second;
  double flops_per_second;
};

// What is assumed until a device has started.
inline constexpr DeviceRates good_gpu{1e-4, 2e10, 1e12, 1e13};

double modelled_seconds(const Workload& load, const DeviceRates& rates, double resident_bytes = 0);

}  // namespace offblas
