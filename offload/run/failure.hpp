// What is left when the device fails. Making one must not allocate: the host may be what has run out of
// memory.
#pragma once

#include <cstdio>
#include <list>

#include "core/program.hpp"
#include "driver/driver.hpp"

namespace offblas {

struct PanelStalled : std::runtime_error {
  PanelStalled() : runtime_error("the work-groups of a panel did not all run at once") {}
};

struct WrongResult : std::runtime_error {
  using runtime_error::runtime_error;
};

// A call has come to a program that its rehearsal did not, and that is still to be vetted.
struct Unvetted : std::exception {
  explicit Unvetted(TypedProgram program) : program(std::move(program)) {}

  TypedProgram program;
};

struct Failure {
  // The device can go on after any but the last.
  enum class Kind : std::uint8_t { memory, stall, unvetted, build, other };

  explicit Failure(const std::exception& error) {
    std::snprintf(cause.data(), cause.size(), "%s", error.what());
    const auto* of_the_device = dynamic_cast<const DeviceError*>(&error);
    if (of_the_device != nullptr && of_the_device->lacks_memory) kind = Kind::memory;
    if (dynamic_cast<const PanelStalled*>(&error) != nullptr) kind = Kind::stall;
    if (dynamic_cast<const BuildError*>(&error) != nullptr) kind = Kind::build;
    if (const auto* surprise = dynamic_cast<const Unvetted*>(&error)) {
      kind = Kind::unvetted;
      program = surprise->program;
    }
    is_a_wrong_result = dynamic_cast<const WrongResult*>(&error) != nullptr;
  }

  bool allows_another_try() const { return kind < Kind::build; }

  std::array<char, 512> cause{};
  Kind kind = Kind::other;
  TypedProgram program{};          // That is unvetted.
  bool is_a_wrong_result = false;  // Another worker would be no better.
  bool changed_host = false;
  std::list<Operation> unfinished;  // If it did: independent parts, whose outputs are as they were.
};

}  // namespace offblas
