// What a call should take on a device. Part of the front, so libc is all that it may use.
#pragma once

#include "core/task.hpp"

namespace offblas {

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

// A triangle is a chain of launches, a few for each diagonal block.
inline constexpr double solve_seconds_per_row = 5e-7;

// The time in steps that each wait for the last, however wide the device is.
inline double chain_seconds(const Operation& op) {
  const auto* triangular = std::get_if<Triangular>(&op);
  return triangular != nullptr ? static_cast<double>(triangular->a.rows()) * solve_seconds_per_row : 0;
}

// A task has more round trips than an operation, and a factorisation settles one column after another.
inline double chain_seconds(const Task& task) {
  constexpr double task_seconds = 1e-4;
  constexpr std::array factoring_seconds_per_col{6e-6, 2e-6, 9e-6};  // LU, Cholesky, QR.
  const double per_col = task.writes_list() ? factoring_seconds_per_col[static_cast<size_t>(task.kind)]
                                            : 2 * solve_seconds_per_row;
  return task_seconds + static_cast<double>(std::min(task.a.rows(), task.a.cols())) * per_col;
}

struct Effort {
  double flops;
  double bytes;
  double chain_seconds;
};

Effort effort_of(const auto& op) { return {flops(op), traffic(op), chain_seconds(op)}; }

struct DeviceRates {
  double latency_seconds;
  double link_bytes_per_second;
  double memory_bytes_per_second;
  double flops_per_second;
};

// What is assumed until a device has started, and by the report's estimate.
inline constexpr DeviceRates good_gpu{1e-4, 2e10, 1e12, 1e13};

// Starting a driver takes up to this long.
inline constexpr double start_seconds = 0.75;

inline double modelled_seconds(const Effort& effort, const DeviceRates& rates, double resident_bytes = 0) {
  const double moving = (effort.bytes - resident_bytes) / rates.link_bytes_per_second;
  const double computing =
      std::max(effort.flops / rates.flops_per_second, effort.bytes / rates.memory_bytes_per_second) +
      effort.chain_seconds;
  // The two overlap, except while the pipeline fills and drains.
  return rates.latency_seconds + std::max(moving, computing) + 0.25 * std::min(moving, computing);
}

inline double saving_with_a_good_gpu(const Effort& effort, double cpu_seconds, double resident_bytes = 0) {
  const double modelled = modelled_seconds(effort, good_gpu, resident_bytes);
  return 2 * modelled < cpu_seconds ? cpu_seconds - modelled : 0;
}

}  // namespace offblas
