// Each operand is taken as equally spaced runs of bytes.
#include "offload/run/overlap.hpp"

#include <vector>

#include "host_cache/runs.hpp"

namespace offblas {
namespace {

bool meet(Runs a, Runs b) {
  if (a.end() <= b.first || b.end() <= a.first) return false;
  if (a.count > b.count) std::swap(a, b);
  for (Index run = 0; run < a.count; ++run) {
    if (b.meets(a[run])) return true;
  }
  return false;
}

bool output_meets_another(const auto& op) {
  std::vector<Runs> outputs;
  bool found = false;
  for_each_operand(op, [&](const View& view, Access access) {
    const Runs runs = runs_of(view);
    for (const Runs& output : outputs) found = found || meet(output, runs);
    if (access.writes) outputs.push_back(runs);
  });
  return found;
}

}  // namespace

bool operands_overlap(const Operation& op) {
  if (const auto* batch = std::get_if<Batch>(&op)) {
    // Members that add into one C, as a stride of zero has them do.
    const Storage& c = batch->c.storage;
    return !c.indirect && batch->members > 1 && std::abs(c.member_stride) < batch->c.window.rows.size();
  }
  const auto* map = std::get_if<Map>(&op);
  if (map != nullptr && !map->writes_x() && !map->x.transposed && !map->is_recurrence() &&
      map->x.storage == map->y.storage)
    return false;
  return output_meets_another(op);
}

// Any other task has read all of its inputs before it writes.
bool operands_overlap(const Task& task) { return has_strands(task) && output_meets_another(task); }

}  // namespace offblas
