// A call's effort and shape, and the inputs that could stay on the device.
#pragma once

#include "host_cache/extent.hpp"
#include "host_cache/resident/pattern.hpp"
#include "offload/front/engine.hpp"
#include "offload/routing/terms.hpp"

namespace offblas {

// An operand that is only read, and so could be resident.
struct Input {
  Pattern operand;
  double bytes;  // Of its elements, without the gaps between them.
  bool admit = false;
};

// Whether any output lies across this stretch of memory.
bool meets_an_output(const auto& op, Range extent) {
  bool found = false;
  for_each_operand(op, [&](const View& view, Access access) {
    found = found || (access.writes && meet(extent_of(view), extent));
  });
  return found;
}

// On the path of every routed call, so it does not allocate. An input for which it has no room is uploaded
// with each call, like any that is not resident.
class Inputs {
 public:
  void add(const Input& input) {
    if (count_ < std::ssize(items_)) items_[count_++] = input;
  }

  void remove_if(auto&& condition) { count_ = std::remove_if(begin(), end(), condition) - begin(); }

  Input* begin() { return items_.data(); }
  Input* end() { return begin() + count_; }
  const Input* begin() const { return items_.data(); }
  const Input* end() const { return begin() + count_; }

 private:
  std::array<Input, most_inputs> items_{};
  Index count_ = 0;
};

struct Workload : Effort {
  explicit Workload(Work work);

  std::uint64_t shape = 0;  // As in Call.
  Types types;
  Inputs inputs;
};

}  // namespace offblas
