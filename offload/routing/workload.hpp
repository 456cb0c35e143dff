// What routing needs to know of a call.
#pragma once

#include "host_cache/resident/pattern.hpp"
#include "offload/front/model.hpp"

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

struct Workload : Effort {
  explicit Workload(const Operation& op);
  explicit Workload(const Task& task);

  std::uint64_t shape = 0;  // The same for calls that differ by less than a factor of 1.4 in each size.
  Types types;
  double cpu_efficiency = 1;  // The share of its GEMM rate at which a CPU library does this kind of work.
  Inputs inputs;
};

}  // namespace offblas
