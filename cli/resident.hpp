// A problem's operands, copied to the device to stay.
#pragma once

#include "cli/problem.hpp"
#include "core/queue.hpp"
#include "driver/opencl/opencl_driver.hpp"
#include "host_cache/staging/image.hpp"

namespace offblas {

class ResidentProblem {
 public:
  ResidentProblem(const Device& device, const Case& wanted);

  const Problem& problem() const { return problem_; }
  const Operation& on_device() const { return on_device_; }

  // Runs `work` once on fresh operands, waits, and returns the problem's error_share().
  double check(Queue& queue, const std::function<void()>& work);

  // Runs `work` and waits.
  static double seconds(Queue& queue, const std::function<void()>& work);

 private:
  struct Copy {
    ImageLayout layout;
    Buffer buffer;
  };

  static void transfer(const Queue& queue, const Copy& copy, Direction direction);

  Problem problem_;
  std::vector<Copy> copies_;  // The first is the output.
  Buffer first_output_;
  Operation on_device_;
};

// The device that the settings name, or in their absence the best of any type, in this process. Throws if
// there is none.
OpenclDriver chosen_driver(const std::filesystem::path& kernel_cache = {});

inline OpenclDriver& opencl_of(const Queue& queue) {
  return dynamic_cast<OpenclDriver&>(queue.device().driver());
}

}  // namespace offblas
