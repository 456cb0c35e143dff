// Each task's algorithm, workspace and programs.
#include "core/lapack/lapack.hpp"

namespace offblas {
namespace {

using Kind = Task::Kind;

// Right-hand sides are taken this many at a time, so that the first go down while the last come up.
constexpr Index right_side_cols = 4096;

void transform_a(Context& context, const Task& task) {
  if (task.kind > Kind::qr) context.feed.need_a(task.a.cols());
  switch (task.kind) {
    case Kind::lu: return factor_lu(context, task.a, task.list);
    case Kind::cholesky: return factor_cholesky(context, task.a);
    case Kind::qr: return factor_qr(context, task.a, task.list, task.settled);
    case Kind::lu_inverse: return invert_by_lu(context, task.a);
    case Kind::cholesky_inverse: return invert_by_cholesky(context, task.a);
    case Kind::triangular_inverse: return invert_triangle(context, task.a, true);
    case Kind::form_q: return form_q(context, task.a, task.list);
    default: return;
  }
}

void transform_b(Context& context, const Task& task, const View& b) {
  switch (task.kind) {
    case Kind::lu:
    case Kind::lu_solve: return solve_by_lu(context.queue, task.a, task.list, b);
    case Kind::apply_q: return apply_q(context, task.a, task.list, b, task.adjoint);
    default: return solve_by_cholesky(context.queue, task.a, b);
  }
}

Index workspace_elements(const Task& task) {
  const View& a = task.a;
  switch (task.kind) {
    case Kind::qr:
    case Kind::form_q: return reflection_elements(a.rows(), task.list.rows(), a.cols());
    case Kind::apply_q:
      return reflection_elements(a.rows(), a.cols(), std::min(task.b.cols(), right_side_cols));
    case Kind::lu_inverse:
    case Kind::cholesky_inverse: return Workspace::elements(a.rows(), a.cols());
    case Kind::triangular_inverse: return triangle_inversion_elements(a.rows());
    default: return 0;
  }
}

}  // namespace

void run(Context& context, const Task& task) {
  transform_a(context, task);
  context.feed.deliver(task.strands_of_a());
  for (Index first = 0; first < task.b.cols() && !context.feed.has_stopped(); first += right_side_cols) {
    const Range cols{first, std::min(first + right_side_cols, task.b.cols())};
    context.feed.need_b(cols.end);
    transform_b(context, task, cols_of(task.b, cols));
    context.feed.deliver(task.strands_of_a() + cols.end);
  }
}

Index workspace_bytes(const Task& task) { return workspace_elements(task) * size_of(task.a.element()); }

Programs programs_for(const Task& task) {
  const Types types = types_of(task);
  Programs programs{{Program::gemm, types}, {Program::sum_slices, types}};
  const auto add_if = [&](bool needed, Program program) {
    if (needed) programs.emplace_back(program, types);
  };
  const bool has_one_right_side = task.b.cols() == 1;
  add_if(task.kind != Kind::cholesky || task.b.cols() > 0, Program::invert);
  add_if(task.kind == Kind::lu, Program::lu_panel);
  add_if(task.kind == Kind::lu || task.kind == Kind::lu_solve, Program::swap_rows);
  add_if(task.kind == Kind::cholesky, Program::cholesky_panel);
  add_if(task.kind == Kind::qr, Program::qr_panel);
  add_if(workspace_elements(task) > 0, Program::assign);
  add_if(has_one_right_side, Program::gemv_fast);
  add_if(has_one_right_side && task.kind != Kind::lu, Program::gemv_fast_rotated);
  return programs;
}

void assign(Queue& queue, const View& to, const View& from, const std::optional<View>& weights) {
  queue.launch_items(queue.kernels(Program::assign, {to.element(), to.element()})["assign"], to.window.area(),
                     to, from, weights.value_or(from), static_cast<std::int32_t>(weights.has_value()));
}

}  // namespace offblas
