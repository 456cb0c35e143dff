// Below its diagonal the old R has zeros, and so have the reflectors in those rows.
#include "core/lapack/grading.hpp"
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

struct FoldMemory {
  FoldMemory(Workspace& workspace, const Fold& task)
      : scaling(workspace),
        grading(workspace, task.a.rows(), task.a.cols(), task.widest_spread),
        a(workspace.take(task.old_r.rows() + task.a.rows(), task.a.cols())),
        b(workspace.take(a.rows(), task.b.cols())),
        tau(workspace.take(a.cols(), 1)) {}

  Scaling scaling;
  Grading grading;
  View a;
  View b;
  View tau;
};

void put_on_top(Queue& queue, const View& to, const View& top, const View& rest) {
  if (!top.window.empty()) assign(queue, rows_of(to, {0, top.rows()}), top);
  assign(queue, rows_of(to, {top.rows(), to.rows()}), rest);
}

void give(Queue& queue, Host& host, const View& output, const View& from) {
  if (output.window.empty()) return;
  assign(queue, output, from);
  host.keep(output);
}

}  // namespace

Index Fold::workspace_bytes() const {
  Workspace measure(a.element());
  const Index rows = FoldMemory(measure, *this).a.rows();
  return measure.used_bytes() + reflection_bytes(a.element(), rows, a.cols(), std::max(a.cols(), b.cols()));
}

Index Fold::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  const FoldMemory memory(context.workspace, *this);
  const Range square{0, a.cols()};
  const int exponent = memory.grading.exponent_if_even(queue, host, a);
  if (std::abs(exponent) > roomy_exponent(a.element()) / 2) throw Declined();
  put_on_top(queue, memory.a, old_r, a);
  factor_qr(context, memory.a, memory.tau);
  give(queue, host, r, upper(rows_of(memory.a, square)));
  give(queue, host, factors, rows_of(memory.a, {old_r.rows(), memory.a.rows()}));
  give(queue, host, tau, memory.tau);
  if (b.window.empty()) return exponent;

  if (memory.scaling.exponent_of(queue, host, b) > roomy_exponent(a.element())) throw Declined();
  put_on_top(queue, memory.b, old_c, b);
  project(context, memory.a, memory.tau, memory.b);
  give(queue, host, c, rows_of(memory.b, square));
  column_norms(queue, host, memory.b, NormKind::euclidean, rests, std::vector(b.cols(), square.end));
  host.keep(rests);
  return exponent;
}

Index Unfold::workspace_bytes() const {
  const Index rows = top.rows() + a.rows();
  return 2 * matrix_bytes(a.element(), rows, a.cols()) +
         reflection_bytes(a.element(), rows, a.cols(), a.cols());
}

Index Unfold::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  const View v = context.workspace.take(top.rows() + a.rows(), a.cols());
  const View c = context.workspace.take(v.rows(), v.cols());
  put_on_top(queue, v, zeros(top), a);
  put_on_top(queue, c, old_top, zeros(c));
  apply_q(context, v, tau, c, false);
  give(queue, host, top, c);
  give(queue, host, u, rows_of(c, {top.rows(), c.rows()}));
  return 0;
}

}  // namespace offblas
