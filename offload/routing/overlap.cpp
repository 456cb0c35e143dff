// Each operand is taken as equally spaced runs of bytes.
#include "offload/routing/overlap.hpp"

#include <vector>

#include "host_cache/host_address.hpp"

namespace offblas {
namespace {

struct Runs {
  Index first;
  Index length;
  Index spacing;
  Index count;

  Index end() const { return first + (count - 1) * spacing + length; }

  bool meets(Range bytes) const {
    // The first run that ends after the bytes begin.
    const Index run = bytes.begin < first + length ? 0 : (bytes.begin - first - length) / spacing + 1;
    return run < count && first + run * spacing < bytes.end;
  }
};

Runs runs_of(const View& view) {
  const Storage& storage = view.storage;
  const Box box = hull(direct_box(view), mirrored_box(view));
  const Index size = size_of(storage.element);
  const auto address = [&](Index row, Index col) {
    return reinterpret_cast<Index>(host_address(storage, row, col));
  };
  const Index first = address(box.rows.begin, box.cols.begin);
  const Index last = address(box.rows.end - 1, box.cols.end - 1);
  if (box.cols.size() == 1 && storage.row_stride != 0) {
    return {std::min(first, last), size, std::abs(storage.row_stride) * size, box.rows.size()};
  }
  if (storage.growth == 0 && storage.col_stride >= box.rows.size()) {
    return {first, box.rows.size() * size, storage.col_stride * size, box.cols.size()};
  }
  return {first, last - first + size, 1, 1};  // Packed or banded: all of its extent.
}

bool meet(Runs a, Runs b) {
  if (a.end() <= b.first || b.end() <= a.first) return false;
  if (a.count > b.count) std::swap(a, b);
  for (Index run = 0; run < a.count; ++run) {
    if (b.meets(Range{0, a.length}.shifted(a.first + run * a.spacing))) return true;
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

bool operands_overlap(const Task& task) { return output_meets_another(task); }

}  // namespace offblas
