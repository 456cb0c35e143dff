// A driver that runs nothing, for seeing what a device would be given.
#pragma once

#include "driver/driver.hpp"

namespace offblas {

class IdleDriver : public Driver {
 public:
  explicit IdleDriver(DeviceInfo info) : info_(std::move(info)) {}

  const DeviceInfo& info() const override { return info_; }
  void send(const Command& /*command*/) override {}
  bool has_passed(Mark /*mark*/) override { return true; }
  bool drain() noexcept override { return true; }
  std::byte* open_ring(Index /*bytes*/) override { return nullptr; }
  void close_ring(std::byte* /*ring*/, Index /*bytes*/) noexcept override {}

 private:
  DeviceInfo info_;
};

}  // namespace offblas
