// The three ways of cutting, for each of the operations.
#include "offload/run/tiling.hpp"

#include "core/blas/routines.hpp"
#include "offload/run/placement.hpp"

namespace offblas {
namespace {

constexpr Index grain = 128;  // Cuts fall on multiples of the kernels' usual tile.

// Each tile costs a few launches, and the last one overlaps with nothing. So a dimension is cut into eight
// panels, or more where those would be wider than `wide_panel`.
constexpr Index usual_panels = 8;
constexpr Index least_panel = 512;
constexpr Index wide_panel = 1024;
constexpr Index least_solved_panel = 2048;  // A solve is a long chain of launches, however narrow.
constexpr double least_tiled_traffic = 1 << 20;
constexpr Index least_stacked_panel = 256;  // Each member keeps only one work-group busy.
constexpr Index scratch_buffers_in_room =
    48;  // One scratch buffer may have no more than this part of the room.

Index output_bytes(const Operation& op) {
  Index total = 0;
  for_each_operand(op, [&](const View& view, Access access) {
    if (access.writes) total += view.bytes();
  });
  return total;
}

// An operation is made of strands: the shortest dimension-long runs that can be computed without the others.
// They are columns where there are several, and otherwise elements.
Index count_strands(const Operation& op) {
  if (const auto* batch = std::get_if<Batch>(&op)) return batch->members;
  if (const auto* stack = std::get_if<Stack>(&op)) return members_of(*stack);
  if (const auto* triangular = std::get_if<Triangular>(&op)) return triangular->b.cols();
  if (std::holds_alternative<Reduction>(op)) return 1;
  const auto* map = std::get_if<Map>(&op);
  if (map != nullptr && map->is_recurrence()) return 1;
  const View& output = map != nullptr ? map->y : std::get<Product>(op).c;
  return output.cols() > 1 ? output.cols() : output.rows();
}

Operation strands(const Operation& op, Range range) {
  const auto of_matrix = [&](const auto& whole, const View& output) -> Operation {
    return output.cols() > 1 ? part(whole, {0, output.rows()}, range) : part(whole, range, {0, 1});
  };
  if (const auto* batch = std::get_if<Batch>(&op)) return part(*batch, range);
  if (const auto* stack = std::get_if<Stack>(&op)) return part(*stack, range);
  if (const auto* triangular = std::get_if<Triangular>(&op)) return part(*triangular, range);
  if (const auto* map = std::get_if<Map>(&op)) return of_matrix(*map, map->y);
  return of_matrix(std::get<Product>(op), std::get<Product>(op).c);
}

// The least that must be committed at once. Products and maps can be cut down to elements.
Index least_commit(const Operation& op) {
  const auto* map = std::get_if<Map>(&op);
  const bool divisible = std::holds_alternative<Product>(op) || (map != nullptr && !map->is_recurrence());
  return divisible ? 0 : output_bytes(op) / count_strands(op);
}

bool fits(const Operation& op, const Room& room) {
  const auto* stack = std::get_if<Stack>(&op);
  if (stack != nullptr && member_scratch_bytes(*stack) > room.total_bytes / scratch_buffers_in_room)
    return false;
  const auto bytes = Footprint(operands_of(op)).bytes(room.buffer_bytes);
  return bytes && *bytes <= room.total_bytes && least_commit(op) <= room.commit_bytes;
}

// Each of these returns false if the operation cannot be made smaller.
bool shrink(const Product& op, auto&& run) {
  // Cutting the depth would round a 16-bit result more than once.
  const bool depth_too = !is_narrow(op.c.element());
  if (std::max({op.c.rows(), op.c.cols(), depth_too ? op.depth() : 0}) == 1) return false;
  halve(op, grain, depth_too, run);
  return true;
}

bool shrink(const Triangular& op, auto&& run) {
  if (op.a.rows() >= op.b.cols() && op.a.rows() > 1) {
    halve_triangle(op, grain, run);
  } else if (op.b.cols() > 1) {
    for (const Range half : halves(op.b.cols(), grain)) run(part(op, half));
  }
  return op.b.window.area() > 1;
}

bool shrink(const Map& op, auto&& run) {
  const Range rows{0, op.y.rows()};
  const Range cols{0, op.y.cols()};
  if (op.y.window.area() == 1) return false;
  const bool by_rows = rows.size() > cols.size();
  for (const Range half : halves(by_rows ? rows.size() : cols.size(), grain)) {
    run(by_rows ? part(op, half, cols) : part(op, rows, half));
  }
  return true;
}

bool shrink(const Reduction& op, auto&& run) {
  if (op.x.rows() == 1) return false;
  for (const Range half : halves(op.x.rows(), grain)) run(part(op, half));
  return true;
}

bool shrink(const Batch& op, auto&& run) {
  if (op.members == 1) {
    run(member_product(op, 0));
  } else {
    for (const Range half : halves(op.members, 1)) run(part(op, half));
  }
  return true;
}

bool shrink(const Stack& op, auto&& run) {
  if (members_of(op) == 1) return false;
  for (const Range half : halves(members_of(op), 1)) run(part(op, half));
  return true;
}

Index panel_width(Index extent, Index least) {
  const Index even =
      std::max(std::min(divide_up(extent, usual_panels), wide_panel), divide_up(extent, 4 * usual_panels));
  return std::max(least, round_up(even, grain));
}

Index members_of_a_tile(const Stack& op) {
  const Index tiles =
      std::clamp(static_cast<Index>(traffic(op) / least_tiled_traffic / 2), Index{1}, 2 * usual_panels);
  return std::max(divide_up(members_of(op), tiles),
                  op.kind == Stack::Kind::product ? 1 : least_stacked_panel);
}

// C grows from its corner, a panel of rows or of columns at a time. Each new panel of A or B is then
// multiplied with all that the device has of the other, and results flow down while uploads go on.
std::vector<Operation> growing_corner(const Product& op) {
  const Index rows = op.c.rows();
  const Index cols = op.c.cols();
  const Index row_step = op.depth() > 1 && cols > 1 ? panel_width(rows, least_panel) : rows;
  const Index col_step = panel_width(cols, least_panel);
  std::vector<Operation> tiles;
  for (Box done{{0, row_step}, {0, 0}}; done.rows.end < rows || done.cols.end < cols;) {
    Box next = done;
    if (done.rows.end < rows &&
        (done.cols.end >= cols || done.rows.end / row_step <= done.cols.end / col_step)) {
      next.rows = {done.rows.end, done.rows.end += row_step};
    } else {
      next.cols = {done.cols.end, done.cols.end += col_step};
    }
    next = intersection(next, {{0, rows}, {0, cols}});
    const Product tile = part(op, next.rows, next.cols);
    if (flops(tile) > 0) tiles.emplace_back(tile);
  }
  return tiles;
}

void cut_commits(const Operation& op, Index bytes, std::vector<Operation>& commits) {
  if (flops(op) == 0) return;
  const Index count = count_strands(op);
  // Around the diagonal, a wide part of a triangle would take much of the other triangle along.
  const auto* product = std::get_if<Product>(&op);
  const bool wasteful =
      product != nullptr && count > grain && !is_dense(product->c) && product->c.rows() < 8 * count;
  if (count == 1 || (output_bytes(op) <= bytes && !wasteful)) {
    commits.push_back(op);
  } else {
    for (const Range half : halves(count, 16)) cut_commits(strands(op, half), bytes, commits);
  }
}

}  // namespace

void for_each_block(const Operation& op, const Room& room, const BlockVisitor& visit) {
  if (flops(op) == 0) return;
  const auto* batch = std::get_if<Batch>(&op);
  const bool has_large_members =
      batch != nullptr && flops(op) > most_member_flops * static_cast<double>(batch->members);
  bool is_whole = false;
  try {
    is_whole = !has_large_members && fits(op, room);
  } catch (const std::bad_alloc&) {
    return visit(op, false);
  }
  if (is_whole) return visit(op, true);
  const auto recurse = [&](const Operation& smaller) { for_each_block(smaller, room, visit); };
  if (!std::visit([&](const auto& whole) { return shrink(whole, recurse); }, op)) visit(op, false);
}

std::vector<Operation> tiles_of(const Operation& block) {
  const Index count = count_strands(block);
  if (count == 1 || traffic(block) < least_tiled_traffic) return {block};
  if (const auto* product = std::get_if<Product>(&block)) return growing_corner(*product);
  const auto* stack = std::get_if<Stack>(&block);
  const Index least = std::holds_alternative<Triangular>(block) ? least_solved_panel : 1;
  const Index width = stack != nullptr ? members_of_a_tile(*stack) : panel_width(count, least);
  std::vector<Operation> tiles;
  for (Index first = 0; first < count; first += width)
    tiles.push_back(strands(block, {first, std::min(first + width, count)}));
  return tiles;
}

std::vector<Operation> commits_of(const Operation& tile, Index bytes) {
  std::vector<Operation> commits;
  cut_commits(tile, bytes, commits);
  return commits;
}

}  // namespace offblas
