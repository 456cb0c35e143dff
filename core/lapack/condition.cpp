// The host estimates the norm of the inverse by Hager's and Higham's method, and the device does its solves.
// One that overflows is declined: LAPACK has a slow solve that cannot.
#include "core/lapack/indefinite_factors.hpp"
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

using Vector = std::vector<Complex64>;

constexpr int most_columns_tried = 4;

double sum_of_sizes(const Vector& x) {
  double sum = 0;
  for (const Complex64 value : x) sum += std::abs(value);
  return sum;
}

Vector signs_of(Vector x) {
  for (Complex64& value : x) value = value != 0.0 ? value / std::abs(value) : 1;
  return x;
}

struct NormEstimate {
  double norm;
  Vector image;  // Of the vector that gave it.
};

// A lower bound on the 1-norm of a matrix that is only known by `times(x, adjoint)`. It climbs from one
// column to the next that the gradient points to. The steps are those of LAPACK's lacn2, so they agree.
NormEstimate estimate_norm(Index n, bool is_complex,
                           const std::function<Vector(const Vector&, bool)>& times) {
  const auto size = static_cast<double>(n);
  Vector image = times(Vector(n, 1 / size), false);
  double estimate = sum_of_sizes(image);
  if (n == 1) return {estimate, image};

  Index column = 0;
  for (int tried = 0; tried < most_columns_tried; ++tried) {
    const Vector signs = signs_of(image);
    const Vector gradient = times(signs, true);
    const auto steepest =
        std::ranges::max_element(gradient, {}, [](Complex64 value) { return std::abs(value); });
    if (tried > 0 &&
        (is_complex ? std::abs(gradient[column]) : gradient[column].real()) == std::abs(*steepest))
      break;
    column = steepest - gradient.begin();
    Vector unit(n);
    unit[column] = 1;
    image = times(unit, false);
    const double before = std::exchange(estimate, sum_of_sizes(image));
    if (estimate <= before || (!is_complex && signs_of(image) == signs)) break;
  }

  // This catches the matrices on which the climb is known to stop early.
  Vector alternating(n);
  for (Index i = 0; i < n; ++i)
    alternating[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (size - 1));
  const Vector last_image = times(alternating, false);
  const double last = sum_of_sizes(last_image) / (1.5 * size);
  return last > estimate ? NormEstimate{last, last_image} : NormEstimate{estimate, image};
}

void upload(Host& host, const View& list, const Vector& values) {
  HostMatrix copy(list);
  for (Index i = 0; i < list.rows(); ++i) copy.set(i, 0, values[i]);
  copy.upload(host);
}

class Inversion {
 public:
  Inversion(Workspace& workspace, const Condition& task)
      : task_(task),
        scaling_(workspace),
        x_(workspace.take(task.a.rows(), 1)),
        norms_(workspace.take_real(task.a.rows(), 1)) {
    if (task.factors == Condition::Factors::indefinite) indefinite_.emplace(workspace, task.a);
  }

  // Returns the norm of the matrix.
  double prepare(Queue& queue, Host& host) const {
    scaling_.require_finite(queue, host, task_.a);
    if (indefinite_) indefinite_->load(queue, host, task_.pivots);
    if (task_.factors != Condition::Factors::triangle) return task_.norm;
    return std::ranges::max(
        column_norms(queue, host, task_.by_rows ? transposed(task_.a) : task_.a, NormKind::sum, norms_));
  }

  Vector times(Context& context, Host& host, Vector x, bool is_adjoint) const {
    upload(host, x_, x);
    solve_in_place(context, is_adjoint != task_.by_rows);
    HostMatrix copy(x_);
    copy.download(host);
    for (Index i = 0; i < x_.rows(); ++i) x[i] = copy.value(i);
    return x;
  }

 private:
  // The rows that LU has exchanged make no difference to a norm.
  void solve_in_place(Context& context, bool is_adjoint) const {
    const View a = is_adjoint ? adjoint(task_.a) : task_.a;
    switch (task_.factors) {
      case Condition::Factors::lu: return solve_without_pivots(context.queue, a, x_);
      case Condition::Factors::cholesky: return solve_by_cholesky(context.queue, task_.a, x_);
      case Condition::Factors::triangle: return solve(context.queue, a, x_);
      case Condition::Factors::indefinite: return indefinite_->solve(context, x_, x_);
    }
  }

  const Condition& task_;
  Scaling scaling_;
  View x_;
  View norms_;
  std::optional<IndefiniteFactors> indefinite_;
};

}  // namespace

Index Condition::workspace_bytes() const {
  Workspace measure(a.element());
  const Inversion inversion(measure, *this);
  return measure.used_bytes() + matrix_bytes(a.element(), a.rows(), 1);
}

Index Condition::run(Context& context, Host& host) const {
  const Inversion inversion(context.workspace, *this);
  const double of_matrix = inversion.prepare(context.queue, host);
  const auto [of_inverse, image] = estimate_norm(
      a.rows(), is_complex(a.element()),
      [&](const Vector& x, bool is_adjoint) { return inversion.times(context, host, x, is_adjoint); });
  const double result = 1 / of_inverse / of_matrix;
  if (!std::isnormal(result)) throw Declined();
  keep_values(host, reciprocal, {result}, 0);
  upload(host, witness, image);
  host.keep(witness);
  return 0;
}

}  // namespace offblas
