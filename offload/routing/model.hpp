// What a call should take on a device. The fronts read this, so libc is all that it may use.
#pragma once

#include "core/lapack/task.hpp"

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

struct Effort {
  double flops;
  double bytes;
  double chain_seconds;       // In steps that each wait for the last, however wide the device is.
  double swept_bytes = 0;     // Read again and again from the device's memory.
  double cpu_efficiency = 1;  // The share of its GEMM rate at which a CPU library does this kind of work.
  double cpu_overhead_seconds = 0;  // What it takes for small matrices, however many cores it has.

  // On a CPU whose GEMM does so many flops a second.
  double cpu_seconds_at(double rate) const { return cpu_overhead_seconds + flops / (rate * cpu_efficiency); }
};

// A good GPU has about a thousand work-groups under way. Each sweeps its member again and again.
inline Effort effort_of(const Stack& op) {
  constexpr double groups_at_once = 1024;
  constexpr double reads_of_a_group = 4e9;  // In a second.
  const MemberCost cost = member_cost(op);
  const View matrix = matrix_of(op);
  const auto members = static_cast<double>(members_of(op));
  Effort effort{flops(op), traffic(op), cost.chain_seconds};
  effort.cpu_overhead_seconds =
      members * static_cast<double>(matrix.window.area()) * cost.cpu_seconds_per_element;
  if (op.kind == Stack::Kind::product) return effort;
  const double reads = cost.multiply_adds / cost.reuse;
  effort.chain_seconds =
      std::max(1.0, members / groups_at_once) * cost.chain_seconds + reads / reads_of_a_group;
  effort.swept_bytes = members * reads * static_cast<double>(size_of(matrix.element()));
  return effort;
}

inline Effort effort_of(const Operation& op) {
  if (const auto* stack = std::get_if<Stack>(&op)) return effort_of(*stack);
  const auto* triangular = std::get_if<Triangular>(&op);
  return {flops(op), traffic(op), triangular != nullptr ? rows_in(triangular->a) * solve_seconds_per_row : 0};
}

inline Effort effort_of(const Task& task) {
  constexpr double seconds_of_more_round_trips = 1e-4;
  const Cost cost = cost_of(task);
  return {flops(task), traffic(task), seconds_of_more_round_trips + cost.chain_seconds,
          cost.swept_elements * static_cast<double>(size_of(matrix_of(task).element())), cost.cpu_efficiency};
}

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
      effort.swept_bytes / rates.memory_bytes_per_second + effort.chain_seconds;
  // The two overlap, except while the pipeline fills and drains.
  return rates.latency_seconds + std::max(moving, computing) + 0.25 * std::min(moving, computing);
}

inline double saving_with_a_good_gpu(const Effort& effort, double cpu_seconds, double resident_bytes = 0) {
  const double modelled = modelled_seconds(effort, good_gpu, resident_bytes);
  return 2 * modelled < cpu_seconds ? cpu_seconds - modelled : 0;
}

}  // namespace offblas
