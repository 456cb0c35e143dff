// To a standard problem by B = L L^H, to a tridiagonal one by reflectors, and back with the vectors.
#include "core/lapack/band_solver.hpp"
#include "core/lapack/grading.hpp"
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

using Form = Eigen::Form;

struct Steps {
  Steps(Workspace& workspace, const Eigen& task)
      : scaling(workspace),
        grading(workspace, task.a.rows(), task.a.rows(), spread_for_spectra(task.a)),
        c(workspace.take(task.a.rows(), task.a.rows())),
        reduction(workspace, c.rows(), c.rows()),
        solver(workspace, BandSolver::Shape::tridiagonal, c.rows(),
               task.vectors.window.empty() ? BandSolver::Vectors::none : BandSolver::Vectors::right) {}

  Scaling scaling;
  Grading grading;
  View c;
  TwoSided reduction;
  BandSolver solver;
};

void apply(Queue& queue, bool inverse, const View& triangle, const View& x) {
  run(queue,
      Triangular{inverse ? Triangular::Action::solve : Triangular::Action::multiply, one, triangle, x});
}

// C = M A M^H, where M is the inverse of L, or L^H.
void make_standard(Context& context, const Eigen& task, const View& c) {
  assign(context.queue, c, task.a);
  assign(context.queue, task.factor, task.b);
  factor_cholesky(context, task.factor);
  const bool inverse = task.form == Form::a_x_is_lambda_b_x;
  const View m = inverse ? cholesky_factor(task.factor) : adjoint(cholesky_factor(task.factor));
  apply(context.queue, inverse, m, c);
  apply(context.queue, inverse, conjugated(m), transposed(c));
}

// Values are compared as the caller will see them.
Range chosen_among(const std::vector<double>& values, int exponent, const Eigen& task) {
  const auto count_up_to = [&](double bound) -> Index {
    return std::ranges::count_if(values, [&](double scaled) {
      double value = std::ldexp(scaled, exponent);
      if (!is_double(task.a.element())) value = static_cast<float>(value);
      if (std::isinf(value)) throw Declined();
      return value <= bound;
    });
  };
  return intersection(task.numbers, {count_up_to(task.low), count_up_to(task.high)});
}

}  // namespace

Index Eigen::workspace_bytes() const {
  const Element element = a.element();
  Workspace measure(element);
  const Steps steps(measure, *this);
  return std::max(steps.solver.peak_bytes(),
                  measure.used_bytes() + reflection_bytes(element, a.rows(), a.rows(), vectors.cols()));
}

Index Eigen::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  Steps steps(context.workspace, *this);
  // LAPACK reduces an upper triangle from its last column back, and the end matters where sizes differ.
  const bool is_reversed = is_upper(a);
  View standard = is_reversed ? reversed(a) : a;
  if (form != Form::standard) {
    steps.grading.exponent_if_even(queue, host, a);  // B's factor would mix its large rows into the small.
    steps.scaling.require_finite(queue, host, b);
    make_standard(context, *this, steps.c);
    host.keep(factor);
    if (is_reversed) {
      reverse_rows(queue, steps.c);
      reverse_rows(queue, transposed(steps.c));
    }
    standard = hermitian(lower(steps.c));
  }
  const int exponent = steps.grading.copy_if_even(queue, host, lower(steps.c), standard);
  const auto found = steps.solver.solve(queue, host, steps.reduction.tridiagonalise(context, host, steps.c));
  const Range chosen = chosen_among(found, exponent, *this);
  if (chosen.empty()) return 0;
  keep_values(host, values, {found.begin() + chosen.begin, found.begin() + chosen.end}, exponent);
  if (vectors.window.empty()) return chosen.size();

  const View z = cols_of(vectors, {0, chosen.size()});
  steps.solver.copy_vectors(queue, z, false, chosen.begin);
  steps.reduction.left().apply(context, z);
  if (is_reversed) reverse_rows(queue, z);
  if (form == Form::b_a_x_is_lambda_x) {
    apply(queue, false, cholesky_factor(factor), z);
  } else if (form != Form::standard) {
    apply(queue, true, adjoint(cholesky_factor(factor)), z);
  }
  host.keep(z);
  return chosen.size();
}

}  // namespace offblas
