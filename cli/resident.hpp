// A problem's operands, copied to the device to stay.
#pragma once

#include "cli/problem.hpp"
#include "core/queue.hpp"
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
    cl::Buffer buffer;
  };

  void transfer(const Queue& queue, const Copy& copy, bool up) const;

  Problem problem_;
  std::vector<Copy> copies_;  // The first is the output.
  cl::Buffer first_output_;
  Operation on_device_;
};

// The device that the settings name, or in their absence the best of any type. Throws if there is none.
DeviceInfo chosen_device();

}  // namespace offblas
