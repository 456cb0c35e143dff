// A scaled copy of the active block is reduced. Products then apply its reflectors to what lies above that
// block, and beside it.
#include "core/lapack/grading.hpp"
#include "core/lapack/scaling.hpp"
#include "core/lapack/two_sided.hpp"

namespace offblas {
namespace {

struct HessenbergMemory {
  HessenbergMemory(Workspace& workspace, const Hessenberg& task)
      : scaling(workspace),
        copy(workspace.take(task.active.size(), task.active.size())),
        grading(workspace, copy.rows(), copy.rows(),
                task.is_for_a_spectrum ? spread_for_spectra(copy) : narrow_spread),
        reduction(workspace, copy.rows(), copy.rows()) {}

  Scaling scaling;
  View copy;
  Grading grading;
  TwoSided reduction;
};

Range numbers_of_reflectors(Range active) { return {active.begin, active.end - 1}; }

// Its diagonal is the one below A's.
View reflectors_in(const View& a, Range active) {
  return rebased(block(a, {active.begin + 1, active.end}, numbers_of_reflectors(active)));
}

Index bytes_to_reflect(const View& a, Range active) {
  return reflection_bytes(a.element(), active.size(), active.size(), a.cols());
}

// Where many rows are equal, so are their rounding errors. Those then have a low rank, and leave errors of
// their own, and so on: the form is graded, though A is not. It is scaled to about one.
bool falls_far_below_rounding(Host& host, const View& subdiagonal) {
  const double least = std::pow(epsilon_of(subdiagonal.element()), 1.5);
  return std::ranges::any_of(HostMatrix(subdiagonal).download(host).column(0, subdiagonal.rows()),
                             [&](double value) { return value != 0 && std::abs(value) < least; });
}

}  // namespace

Index Hessenberg::workspace_bytes() const {
  Workspace measure(a.element());
  const HessenbergMemory memory(measure, *this);
  return measure.used_bytes() + bytes_to_reflect(a, active);
}

Index Hessenberg::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  HessenbergMemory memory(context.workspace, *this);
  const int exponent = memory.grading.copy_if_even(queue, host, memory.copy, block(a, active, active));
  const View subdiagonal = memory.reduction.find_hessenberg_form(context, memory.copy);
  if (falls_far_below_rounding(host, subdiagonal)) throw Declined();
  const Reflectors& q = memory.reduction.left();

  assign(queue, factors, a);
  if (active.begin > 0) q.apply_from_the_right(context, block(factors, {0, active.begin}, active));
  if (active.end < a.cols()) q.apply(context, block(factors, active, {active.end, a.cols()}), true);
  assign(queue, upper(block(factors, active, active)), memory.copy, {}, exponent);
  assign(queue, lower(reflectors_in(factors, active)), q.vectors);
  assign(queue, diagonal_of(reflectors_in(factors, active)), subdiagonal, {}, exponent);
  offblas::run(queue, product({}, zero, tau));
  assign(queue, rows_of(tau, numbers_of_reflectors(active)), q.tau);
  memory.scaling.keep_if_finite(queue, host, factors);
  host.keep(tau);
  return 0;
}

Index FormHessenbergQ::workspace_bytes() const { return bytes_to_reflect(a, active); }

Index FormHessenbergQ::run(Context& context, Host& host) const {
  const Range changed{active.begin + 1, active.end};
  assign(context.queue, q, identity(q));
  apply_q(context, reflectors_in(a, active), rows_of(tau, numbers_of_reflectors(active)),
          block(q, changed, changed), false);
  host.keep(q);
  return 0;
}

}  // namespace offblas
