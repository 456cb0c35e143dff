// Each identity between matrices is tried on one vector.
#include "offload/run/known_steps.hpp"

#include <random>

#include "core/lapack/algorithm.hpp"
#include "host_cache/host_address.hpp"

namespace offblas {
namespace {

using Column = std::vector<Complex64>;

class KnownSteps {
 public:
  KnownSteps(Element element, Index n, const std::function<void(const Task&)>& run)
      : element_(element), n_(n), run_(run), probe_(n) {
    std::ranges::generate(probe_, [this] { return draw(); });
  }

  bool does_schur() {
    const View a = matrix([&](Index row, Index col) { return row > col + 1 ? 0 : draw(); });
    const View t = matrix([&](Index row, Index col) { return schur_element(row, col); });
    const SchurTrial task{a, t, matrix(), matrix(), matrix()};
    run_(task);
    Column scaled = probe_;
    for (Index row = 0; row < n_; ++row) scaled[row] *= at(t, row, row);
    if (!is_complex(element_)) {
      scaled[pair] += probe_[pair + 1];
      scaled[pair + 1] -= probe_[pair];
    }
    const Column turned = times(task.z, probe_);
    return std::abs(at(task.z, 0, 0)) < 1 && agree(times(adjoint(task.z), turned), probe_) &&
           agree(times(task.z, times(task.swept, probe_)), times(a, turned)) &&
           agree(times(t, times(task.vectors, probe_)), times(task.vectors, scaled)) &&
           agree({std::abs(at(task.vectors, 0, 0))}, {1});
  }

  bool does_hessenberg() {
    const Hessenberg task{random_matrix(), {0, n_}, matrix(), rows_of(list(element_), {0, n_ - 1})};
    const FormHessenbergQ forming{task.factors, task.active, task.tau, matrix()};
    run_(task);
    run_(forming);
    View h = task.factors;
    h.structure.below = 1;
    const Column turned = times(forming.q, probe_);
    return agree(times(adjoint(forming.q), turned), probe_) &&
           agree(times(forming.q, times(h, probe_)), times(task.a, turned));
  }

  bool does_pivoted_qr() {
    const View a = random_matrix();
    const PivotedQr task{a, matrix(), list(element_), list(Element::i32)};
    run_(task);
    const View r = upper(task.factors);
    return has_a_falling_diagonal(r) && is_an_order(task.order) &&
           agree(in_given_order(task.order, times(adjoint(r), times(r, probe_))),
                 times(adjoint(a), times(a, in_given_order(task.order, probe_))));
  }

  bool does_pivoted_cholesky() {
    const View a =
        matrix([&](Index row, Index col) { return row == col ? 3 + draw().real() : draw() / 16.0; });
    for (Index col = 0; col < n_; ++col) {
      for (Index row = 0; row < col; ++row) set(a, row, col, std::conj(at(a, col, row)));
    }
    const PivotedCholesky task{lower(a), lower(matrix()), list(Element::i32), -1};
    run_(task);
    const View& l = task.factor;
    return has_a_falling_diagonal(l) && is_an_order(task.order) &&
           agree(in_given_order(task.order, times(l, times(adjoint(l), probe_))),
                 times(a, in_given_order(task.order, probe_)));
  }

 private:
  static constexpr Index pair = 5;  // Where a real Schur form has its block.

  Complex64 draw() {
    std::uniform_real_distribution<double> uniform(-1, 1);
    const double real = uniform(random_);
    return {real, is_complex(element_) ? uniform(random_) : 0};
  }

  Complex64 schur_element(Index row, Index col) {
    const auto is_paired = [&](Index i) { return !is_complex(element_) && (i == pair || i == pair + 1); };
    if (is_paired(row) && is_paired(col)) return static_cast<double>(row == col ? 1 : col - row);
    return row > col ? 0 : row == col ? static_cast<double>(row) / 8 : draw() / 16.0;
  }

  View array(Element element, Index cols) {
    return column_major(arrays_.emplace_back(n_ * cols * size_of(element)).data(), element, n_, cols, n_);
  }

  View list(Element element) { return array(element, 1); }
  View matrix() { return array(element_, n_); }

  View matrix(const std::function<Complex64(Index, Index)>& value) {
    const View view = matrix();
    for (Index col = 0; col < n_; ++col) {
      for (Index row = 0; row < n_; ++row) set(view, row, col, value(row, col));
    }
    return view;
  }

  View random_matrix() {
    return matrix([&](Index /*row*/, Index /*col*/) { return draw(); });
  }

  static void set(const View& view, Index row, Index col, Complex64 value) {
    store(host_address(view.storage, row, col), view.element(), value);
  }

  static Complex64 at(const View& view, Index row, Index col) {
    if (view.transposed) std::swap(row, col);
    if (row - col > view.structure.below || col - row > view.structure.above) return 0;
    const Complex64 value = load(host_address(view.storage, row, col), view.element());
    return view.conjugated ? std::conj(value) : value;
  }

  Column times(const View& a, const Column& x) const {
    Column y(n_);
    for (Index col = 0; col < n_; ++col) {
      for (Index row = 0; row < n_; ++row) y[row] += at(a, row, col) * x[col];
    }
    return y;
  }

  bool is_an_order(const View& order) const {
    const Column numbers(n_, 1);
    for (Index row = 0; row < n_; ++row) {
      if (at(order, row, 0).real() < 1 || at(order, row, 0).real() > rows_in(order)) return false;
    }
    return in_given_order(order, numbers) == numbers;
  }

  Column in_given_order(const View& order, const Column& x) const {
    Column y(n_);
    for (Index row = 0; row < n_; ++row) y[static_cast<Index>(at(order, row, 0).real()) - 1] = x[row];
    return y;
  }

  bool has_a_falling_diagonal(const View& triangle) const {
    for (Index i = 1; i < n_; ++i) {
      if (!(std::abs(at(triangle, i, i)) <= 1.01 * std::abs(at(triangle, i - 1, i - 1)))) return false;
    }
    return true;
  }

  // The bound is far above any rounding, since a sound device that failed it would never be used.
  bool agree(const Column& x, const Column& y) const {
    const auto size = [](Complex64 value) { return std::abs(value); };
    const double allowed =
        64 * static_cast<double>(n_) * epsilon_of(element_) * size(std::ranges::max(y, {}, size));
    return std::ranges::equal(x, y, [&](Complex64 a, Complex64 b) { return size(a - b) <= allowed; });
  }

  Element element_;
  Index n_;
  const std::function<void(const Task&)>& run_;
  std::minstd_rand random_;
  std::deque<std::vector<std::byte>> arrays_;
  Column probe_;
};

}  // namespace

// The first order passes a window of the chase.
bool does_known_steps(Program program, Element element, const std::function<void(const Task&)>& run) {
  if (program == Program::schur) return KnownSteps(element, 66, run).does_schur();
  KnownSteps known(element, 12, run);
  if (program == Program::two_sided_pass) return known.does_hessenberg();
  if (program != Program::pivoted) return true;
  const bool does_qr = known.does_pivoted_qr();
  return known.does_pivoted_cholesky() && does_qr;
}

}  // namespace offblas
