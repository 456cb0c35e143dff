// Counting the ranks that use one card, whatever each of them sees of the others' devices.
#pragma once

#include <optional>
#include <string>

#include "driver/descriptor.hpp"

namespace offblas {

// The process counts from now until it ends.
class Sharers {
 public:
  explicit Sharers(const std::string& card);

  // With this one. Nothing if they cannot be counted.
  std::optional<int> count() const;

 private:
  Descriptor file_;
  bool is_counted_ = false;
};

}  // namespace offblas
