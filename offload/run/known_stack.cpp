// Each result is multiplied back, to give the matrix that it came from or the identity.
#include "offload/run/known_stack.hpp"

#include <random>

#include "core/lapack/algorithm.hpp"
#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"

namespace offblas {
namespace {

using Kind = Stack::Kind;

// Of two members, each positive definite and well conditioned.
class KnownStack {
 public:
  KnownStack(Element element, Index order, const std::function<void(const Stack&)>& run)
      : element_(element), order_(order), run_(run), a_(fresh(order, order, element)) {
    std::minstd_rand random(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (Index col = 0; col < members * order; ++col) {
      const Index own = col % order;
      for (Index row = own; row < order; ++row) {
        const Complex64 small =
            Complex64(uniform(random), uniform(random)) / (2.0 * static_cast<double>(order));
        store(host_address(a_.storage, row, col), element, row == own ? 1 + small.real() : small);
        store(host_address(a_.storage, own, col - own + row), element,
              std::conj(at(a_, col / order, row, own)));
      }
    }
  }

  bool is_right(Program program) {
    const View x = fresh(order_, order_, element_);
    const View y = fresh(order_, order_, element_);
    const View list = fresh(order_, 1, element_);
    const View values = fresh(order_, 1, real_part_of(element_));
    switch (program) {
      case Program::stack_product: return does({Kind::product, a_, a_, x}) && gives(x, a_, a_);
      case Program::stack_solve:
        return does({Kind::solve, a_, {}, x}) && gives(identity(a_), a_, x) &&
               does({Kind::cholesky, a_, {}, x}) && gives(a_, x, adjoint(x)) && has_its_determinant(x);
      case Program::stack_qr:
        std::memcpy(x.storage.memory, a_.storage.memory, a_.bytes());
        return does({Kind::qr, {}, {}, x, list}) && does({Kind::form_q, x, list, y}) &&
               gives(a_, y, upper(x));
      case Program::stack_eigen:
        return does({Kind::eigen, a_, {}, x, {}, values}) && gives(a_, x, adjoint(x), values);
      default: return does({Kind::svd, a_, {}, x, y, values}) && gives(a_, x, transposed(y), values);
    }
  }

 private:
  static constexpr Index members = 2;

  View fresh(Index rows, Index cols, Element element) {
    void* memory = arrays_.emplace_back(members * rows * cols * size_of(element)).data();
    View view = column_major(memory, element, rows, members * cols, rows);
    view.storage.member_cols = cols;
    view.storage.member_stride = rows * cols;
    return view;
  }

  static Complex64 at(const View& view, Index member, Index row, Index col) {
    if (view.transposed) std::swap(row, col);
    if (row - col > view.structure.below || col - row > view.structure.above) return 0;
    if (view.structure.diagonal == Diagonal::unit) return 1;
    const Complex64 value =
        load(host_address(view.storage, row, member * view.storage.member_cols + col), view.element());
    return view.conjugated ? std::conj(value) : value;
  }

  // The bound is far above any rounding, since a sound device that failed it would never be used.
  bool is_near(Complex64 a, Complex64 b) const {
    return std::abs(a - b) <= 64 * static_cast<double>(order_) * epsilon_of(element_);
  }

  bool does(Stack op) {
    op.verdicts = fresh(1, 1, Element::i32);
    run_(op);
    return std::ranges::count(verdicts_of(op), Verdict::done) == members;
  }

  // Whether that is the product of `left`, any `weights` as a diagonal, and `right`.
  bool gives(const View& wanted, const View& left, const View& right, const View& weights = {}) const {
    for (Index place = 0; place < members * order_ * order_; ++place) {
      const Index member = place / order_ / order_;
      const Index row = place % order_;
      const Index col = place / order_ % order_;
      Complex64 sum;
      for (Index l = 0; l < order_; ++l)
        sum += at(left, member, row, l) * at(right, member, l, col) *
               (weights.window.empty() ? 1 : at(weights, member, l, 0));
      if (!is_near(sum, at(wanted, member, row, col))) return false;
    }
    return true;
  }

  bool has_its_determinant(const View& cholesky) {
    const View determinant = fresh(1, 1, element_);
    Complex64 product = 1;
    for (Index row = 0; row < order_; ++row) product *= std::norm(at(cholesky, 1, row, row));
    return does({Kind::determinant, a_, {}, determinant}) && is_near(at(determinant, 1, 0, 0), product);
  }

  Element element_;
  Index order_;
  const std::function<void(const Stack&)>& run_;
  std::deque<std::vector<std::byte>> arrays_;
  View a_;
};

}  // namespace

// In both kernels, some lanes then have nothing to do.
bool does_known_stacks(Program program, Element element, const std::function<void(const Stack&)>& run) {
  return KnownStack(element, 5, run).is_right(program) && KnownStack(element, 33, run).is_right(program);
}

}  // namespace offblas
