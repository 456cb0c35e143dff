// Operands are numbered as in the signatures of gufuncs.hpp.
#include "netlib_api/numpy/describe.hpp"

#include <cfenv>

#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"

namespace offblas::numpy {
namespace {

// For a result that is still to be given its place.
View unplaced(Element element, Index rows, Index cols) {
  return column_major(nullptr, element, rows, cols, rows);
}

std::byte* place_of(const View& view, Index row = 0, Index col = 0) {
  return view.transposed ? host_address(view.storage, col, row) : host_address(view.storage, row, col);
}

// As gelsd reads it.
double cutoff_for(const View& rcond) {
  const double given = load(place_of(rcond), rcond.element()).real();
  return given > 0 && given < 1 ? given : epsilon_of(rcond.element()) / 2;
}

// In the element's own precision, so that it overflows where NumPy's does, and raises the same flag.
void finish_determinant(const Determinant& task, const View& result) {
  const double logarithm = load(place_of(task.logarithm), task.logarithm.element()).real();
  const double size =
      is_double(result.element()) ? std::exp(logarithm) : std::exp(static_cast<float>(logarithm));
  const Complex64 sign = load(place_of(task.sign), result.element());
  store(place_of(result), result.element(), is_complex(result.element()) ? sign * size : sign.real() * size);
}

// The residuals are known only if the columns are independent.
void finish_fit(const LeastSquares& task, Index rank, const View& x, const View& residuals) {
  for (Index col = 0; col < x.cols(); ++col) {
    double squares = 0;
    for (Index row = 0; row < task.x.rows(); ++row) {
      const Complex64 value = load(place_of(task.x, row, col), x.element());
      if (row < x.rows()) store(place_of(x, row, col), x.element(), value);
      if (row >= x.rows()) squares += value.real() * value.real() + value.imag() * value.imag();
    }
    store(place_of(residuals, col), residuals.element(),
          rank == x.rows() ? squares : std::numeric_limits<double>::quiet_NaN());
  }
}

}  // namespace

bool is_consistent(const Gufunc& gufunc, const LoopCall& call) {
  const auto has_the_order = [&](int list) {
    return call.member(list).rows() == std::min(call.sizes[1], call.sizes[2]);
  };
  switch (gufunc.routine) {
    case Routine::qr: return has_the_order(1) && call.is_spread_out(0);
    case Routine::form_q:
    case Routine::svdvals: return has_the_order(1);
    case Routine::svd: return has_the_order(2);
    case Routine::lstsq: return has_the_order(6);
    default: return true;
  }
}

std::optional<Stack> stack_of(const Gufunc& gufunc, const LoopCall& call) {
  using Kind = Stack::Kind;
  const auto all = [&](int operand) { return call.stack(operand); };
  const auto stack = [&](Stack op) {
    op.verdicts = unplaced(Element::i32, 1, call.members());
    op.verdicts.storage.member_cols = op.verdicts.storage.member_stride = 1;
    return op;
  };
  const View a = all(0);
  switch (gufunc.routine) {
    case Routine::matmul: return stack({Kind::product, a, all(1), all(2)});
    case Routine::solve: return stack({Kind::solve, a, all(1), all(2)});
    case Routine::inv: return stack({Kind::solve, a, {}, all(1)});
    case Routine::cholesky:
      return stack(gufunc.is_upper ? Stack{Kind::cholesky, transposed(a), {}, transposed(all(1))}
                                   : Stack{Kind::cholesky, a, {}, all(1)});
    case Routine::det: return stack({Kind::determinant, a, {}, all(1)});
    case Routine::slogdet: return stack({Kind::determinant, a, {}, all(1), {}, all(2)});
    case Routine::qr: return stack({Kind::qr, {}, {}, a, all(1)});
    case Routine::form_q: return stack({Kind::form_q, a, all(1), all(2)});
    case Routine::eigh:
    case Routine::eigvalsh:
      return stack({Kind::eigen,
                    gufunc.is_upper ? adjoint(a) : a,
                    {},
                    gufunc.routine == Routine::eigh ? all(2) : View{},
                    {},
                    all(1)});
    case Routine::svdvals:
      return stack({Kind::svd, call.sizes[1] < call.sizes[2] ? transposed(a) : a, {}, {}, {}, all(1)});
    case Routine::svd:
      return stack(call.sizes[1] < call.sizes[2]
                       ? Stack{Kind::svd, transposed(a), {}, transposed(all(3)), all(1), all(2)}
                       : Stack{Kind::svd, a, {}, all(1), transposed(all(3)), all(2)});
    case Routine::lstsq:
    case Routine::eig:
    case Routine::eigvals: break;
  }
  return {};
}

std::optional<Task> task_of(const Gufunc& gufunc, const LoopCall& call, Index number) {
  const auto own = [&](int operand) { return call.member(operand, number); };
  const View a = own(0);
  const Element element = a.element();
  const View mirrored = hermitian(gufunc.is_upper ? upper(a) : lower(a));
  switch (gufunc.routine) {
    case Routine::matmul:
      if (const View b = own(1);
          a.storage != b.storage || a.window != b.window || a.transposed == b.transposed || a.rows() == 1)
        return {};
      return Gram{a, own(2)};
    case Routine::solve: return Solution{a, own(1), own(2)};
    case Routine::inv: return Solution{a, {}, own(1)};
    case Routine::cholesky:
      return gufunc.is_upper ? CholeskyFactor{with_real_diagonal(lower(transposed(a))), transposed(own(1))}
                             : CholeskyFactor{with_real_diagonal(lower(a)), own(1)};
    case Routine::det: return Determinant{a, unplaced(element, 1, 1), unplaced(real_part_of(element), 1, 1)};
    case Routine::slogdet: return Determinant{a, own(1), own(2)};
    case Routine::qr: return QrFactors{a, a, own(1)};
    case Routine::form_q: return QOfFactors{cols_of(a, {0, own(1).rows()}), own(1), own(2)};
    case Routine::eigh: return Eigen{mirrored, own(1), own(2)};
    case Routine::eigvalsh: return Eigen{mirrored, own(1)};
    case Routine::svd: return Svd{a, own(2), own(1), own(3)};
    case Routine::svdvals: return Svd{a, own(1), {}, {}};
    case Routine::eig: return GeneralEigen{a, {own(1)}, {}, own(2)};
    case Routine::eigvals: return GeneralEigen{a, {own(1)}};
    case Routine::lstsq: break;
  }
  return LeastSquares{a, own(1), unplaced(element, std::max(a.rows(), a.cols()), own(1).cols()), own(6),
                      cutoff_for(own(2))};
}

Index interim_bytes(const Gufunc& gufunc, const Task& task) {
  if (const auto* fit = std::get_if<LeastSquares>(&task)) return fit->x.bytes();
  return gufunc.routine == Routine::det ? 2 * sizeof(Complex64) : 0;
}

void place_interim(Task& task, std::byte* memory) {
  if (auto* fit = std::get_if<LeastSquares>(&task)) fit->x.storage.memory = memory;
  if (auto* determinant = std::get_if<Determinant>(&task)) {
    determinant->sign.storage.memory = memory;
    determinant->logarithm.storage.memory = memory + sizeof(Complex64);
  }
}

void finish(const Task& task, const Progress& progress, const LoopCall& call, Index number) {
  const auto own = [&](int operand) { return call.member(operand, number); };
  if (const auto* determinant = std::get_if<Determinant>(&task)) finish_determinant(*determinant, own(1));
  if (const auto* fit = std::get_if<LeastSquares>(&task)) {
    std::fenv_t flags;  // NumPy says nothing of residuals that overflow.
    std::fegetenv(&flags);
    finish_fit(*fit, progress.count, own(3), own(4));
    std::fesetenv(&flags);
    store(place_of(own(5)), Element::i32, static_cast<double>(progress.count));
  }
}

}  // namespace offblas::numpy
