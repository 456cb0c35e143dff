// These follow the kernels in all that concerns special values. They are not tuned.
#include "offload/front/plain_loops.hpp"

#include "core/norm.hpp"
#include "host_cache/host_address.hpp"

namespace offblas {
namespace {

template <class Value>
Value conjugate(Value value) {
  if constexpr (Complex<Value>) return std::conj(value);
  return value;
}

// The standard operators go to great lengths over Inf, which the reference and the kernels do not.
template <class Value>
Value multiply(Value a, Value b) {
  if constexpr (Complex<Value>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

// Smith's method, as in kernels/element.cl.
template <class Value>
Value divide(Value a, Value b) {
  if constexpr (Complex<Value>) {
    if (std::fabs(b.real()) < std::fabs(b.imag()))
      return divide(Value(a.imag(), -a.real()), Value(b.imag(), -b.real()));
    const auto ratio = b.imag() / b.real();
    return Value(a.real() + a.imag() * ratio, a.imag() - a.real() * ratio) / (b.real() + b.imag() * ratio);
  } else {
    return a / b;
  }
}

template <class Value>
Value scale(Factor factor, Value value) {
  using Real = RealOf<Value>;
  if constexpr (Complex<Value>) {
    if (factor.kind == Factor::Kind::complex) {
      return multiply(Value(static_cast<Real>(factor.real), static_cast<Real>(factor.imag)), value);
    }
  }
  return factor.is_one() ? value : static_cast<Real>(factor.real) * value;
}

// alpha x + beta y. The operands are functions, so that an absent one is not read.
template <class Value>
Value combine(Factor alpha, auto&& x, Factor beta, auto&& y) {
  if (!beta.present()) return alpha.present() ? scale<Value>(alpha, x()) : Value{};
  return alpha.present() ? scale<Value>(alpha, x()) + scale<Value>(beta, y()) : scale<Value>(beta, y());
}

// A view of elements of type T, which compute as Value.
template <class T, class Value = Wide<T>>
class Matrix {
 public:
  explicit Matrix(const View& view) : view_(view), dense_(is_dense(view)) {}

  bool is_zero_by_structure(Index i, Index j) const {
    const Place at = place(i, j);
    return !dense_ && !stores(at) && (view_.structure.mirror == Mirror::none || !stores({at.col, at.row}));
  }

  Value operator()(Index i, Index j) const {
    const Place at = place(i, j);
    if (dense_) return load(at);
    if (at.row == at.col && view_.structure.diagonal != Diagonal::stored) {
      return view_.structure.diagonal == Diagonal::unit ? Value(1) : Value(std::real(load(at)));
    }
    if (stores(at)) return load(at);
    if (is_zero_by_structure(i, j)) return {};
    const Place across{at.col, at.row};
    return view_.structure.mirror == Mirror::conjugate ? conjugate(load(across)) : load(across);
  }

  // Whether the reference passes over this element. It never does so on the diagonal of a triangle.
  bool skips(Index i, Index j, Value value) const {
    if (!view_.skips_zeros || value != Value{}) return false;
    return place(i, j).row != place(i, j).col || std::min(view_.structure.below, view_.structure.above) != 0;
  }

  // Adds `weight` times some rows of a column to `sums`, if that is all there is to it.
  bool add_plain_column(Range rows, Index j, Value weight, Value* sums) const {
    if (!dense_ || view_.skips_zeros || view_.storage.growth != 0) return false;
    const T* element = address(place(rows.begin, j));
    const Index stride = view_.transposed ? view_.storage.col_stride : view_.storage.row_stride;
    for (Index i = 0; i < rows.size(); ++i) sums[i] += multiply(viewed(element[i * stride]), weight);
    return true;
  }

  void store(Index i, Index j, Value value) const {
    const Place at = place(i, j);
    const bool real = at.row == at.col && view_.structure.diagonal == Diagonal::real;
    *address(at) = narrowed<T>(real ? std::real(value) : value);
  }

 private:
  struct Place {
    Index row, col;
  };

  Place place(Index i, Index j) const {
    return {view_.window.rows.begin + (view_.transposed ? j : i),
            view_.window.cols.begin + (view_.transposed ? i : j)};
  }

  bool stores(Place at) const {
    return at.row - at.col <= view_.structure.below && at.col - at.row <= view_.structure.above;
  }

  T* address(Place at) const {
    return static_cast<T*>(view_.storage.memory) + view_.storage.index(at.row, at.col);
  }

  Value load(Place at) const { return viewed(*address(at)); }

  Value viewed(T stored) const {
    const Value value(static_cast<Wide<T>>(stored));
    return view_.conjugated ? conjugate(value) : value;
  }

  View view_;
  bool dense_;
};

// Adds alpha A B, for some rows of one column, to `total`. `other` is the product's other term, or this one.
template <class Input, class Value>
void add_term(const Term& term, const Term& other, Range rows, Index j, std::span<Value> total) {
  const Matrix<Input> a(term.a), b(term.b), other_a(other.a), other_b(other.b);
  const Range depth = nonzero_block(rows_of(term.a, rows)).cols;
  std::array<Value, 64> sums{};
  for (Index l = depth.begin; l < depth.end; ++l) {
    const Value y = b(l, j);
    if (b.skips(l, j, y) && other_b(l, j) == Value{}) continue;
    if (a.add_plain_column(rows, l, y, sums.data())) continue;
    for (Index i = rows.begin; i < rows.end; ++i) {
      if (a.is_zero_by_structure(i, l)) continue;
      const Value x = a(i, l);
      if (!a.skips(i, l, x) || other_a(i, l) != Value{}) sums[i - rows.begin] += multiply(x, y);
    }
  }
  for (Index i = 0; i < rows.size(); ++i) total[i] += scale(term.alpha, sums[i]);
}

template <class Input, class Output>
void loop(const Product& op) {
  using Value = Wide<Output>;
  const Matrix<Output> c(op.c);
  for (Index j = 0; j < op.c.cols(); ++j) {
    const Range stored = nonzero_block(cols_of(op.c, {j, j + 1})).rows;
    for (Index first = stored.begin; first < stored.end; first += 64) {
      const Range rows{first, std::min(first + 64, stored.end)};
      std::array<Value, 64> total{};
      for (int t = 0; t < op.term_count; ++t) {
        add_term<Input, Value>(op.slots[t], op.slots[op.term_count - 1 - t], rows, j, total);
      }
      for (Index i = rows.begin; i < rows.end; ++i) {
        c.store(i, j,
                combine<Value>(
                    op.term_count > 0 ? one : zero, [&] { return total[i - first]; }, op.beta,
                    [&] { return c(i, j); }));
      }
    }
  }
}

template <class Input, class T>
void loop(const Triangular& op) {
  using Value = Wide<T>;
  const Matrix<T> a(op.a), b(op.b);
  const bool solves = op.action == Triangular::Action::solve;
  const Index size = op.a.rows();
  for (Index j = 0; j < op.b.cols(); ++j) {
    for (Index step = 0; step < size; ++step) {
      // A solve needs the rows that are done, a product those that are not.
      const Index i = solves == is_upper(op.a) ? size - 1 - step : step;
      const Range reach = nonzero_block(rows_of(op.a, {i, i + 1})).cols;
      Value sum{};
      for (Index l = reach.begin; l < reach.end; ++l) {
        if (!(solves && l == i) && !a.skips(i, l, a(i, l)) && !b.skips(l, j, b(l, j)))
          sum += multiply(a(i, l), b(l, j));
      }
      Value result = solves ? scale(op.alpha, b(i, j)) - sum : scale(op.alpha, sum);
      if (solves && op.a.structure.diagonal != Diagonal::unit && !b.skips(i, j, result))
        result = divide(result, a(i, i));
      b.store(i, j, result);
    }
  }
}

template <class Input, class T>
void loop(const Map& op) {
  const Matrix<T> x(op.x), y(op.y);
  for (Index j = 0; j < op.y.cols(); ++j) {
    for (Index i = 0; i < op.y.rows(); ++i) {
      const auto old_x = [&] { return x(i, j); };
      const auto old_y = [&] { return y(i, j); };
      const auto new_x = combine<Wide<T>>(op.xx, old_x, op.xy, old_y);
      y.store(i, j, combine<Wide<T>>(op.yx, old_x, op.yy, old_y));
      if (op.writes_x()) x.store(i, j, new_x);
    }
  }
}

template <class Input, class Output>
void loop(const Reduction& op) {
  using Kind = Reduction::Kind;
  using Real = RealOf<Output>;
  const Matrix<Input, Wide<Output>> x(op.x), y(op.y);
  auto& tally = *static_cast<Tally<Real>*>(op.tally.storage.memory);
  for (Index i = 0; i < op.x.rows(); ++i) {
    const auto value = op.kind == Kind::dot ? multiply(x(i, 0), y(i, 0)) : x(i, 0);
    const Real real = std::real(value);
    const Real imag = std::imag(value);
    if (op.kind == Kind::dot) {
      tally.parts[0] += real;
      tally.parts[1] += imag;
    } else if (op.kind == Kind::sum || op.kind == Kind::sum_of_magnitudes) {
      tally.parts[0] += op.kind == Kind::sum ? real + imag : std::fabs(real) + std::fabs(imag);
    } else if (op.kind == Kind::sum_of_squares) {
      Blue<Real>::add_square(tally, real);
      Blue<Real>::add_square(tally, imag);
    } else {
      const Index position = op.x.window.rows.begin + i;
      Real key = op.kind >= Kind::largest ? real : std::fabs(real) + std::fabs(imag);
      if (op.kind == Kind::smallest || op.kind == Kind::smallest_magnitude) key = -key;
      if (position == 0 || (!std::isnan(key) && key > tally.parts[0])) {
        tally = {position, {std::isnan(key) ? std::numeric_limits<Real>::infinity() : key}};
      }
    }
  }
}

template <class Input, class Output>
void loop(const Batch& op) {
  for (Index member = 0; member < op.members; ++member) loop<Input, Output>(member_product(op, member));
}

// Its caller has loops of its own.
void loop_by_types(const Stack& /*op*/) {}

template <class Op>
void loop_by_types(const Op& op) {
  const auto [input, output] = types_of(op);
  switch (input) {
    case Element::f16: return output == input ? loop<Half, Half>(op) : loop<Half, float>(op);
    case Element::bf16: return loop<Bfloat, float>(op);
    case Element::f32:
      if constexpr (std::is_same_v<Op, Reduction>) {
        if (output == Element::f64) return loop<float, double>(op);
      }
      return loop<float, float>(op);
    case Element::f64: return loop<double, double>(op);
    case Element::c32: return loop<Complex32, Complex32>(op);
    case Element::c64: return loop<Complex64, Complex64>(op);
    case Element::i32:
    case Element::i64: return;  // No operation has them.
  }
}

}  // namespace

void run_plain_loops(const Operation& op) {
  std::visit([](const auto& alternative) { loop_by_types(alternative); }, op);
}

}  // namespace offblas
