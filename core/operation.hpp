// The five operations that every BLAS routine is described by, and a sixth for NumPy's stacks.
#pragma once

#include <array>
#include <span>
#include <variant>

#include "core/view.hpp"

namespace offblas {

// A scalar coefficient. Its kind decides what is computed, which matters once Inf and NaN are about: what
// an absent factor multiplies is not read, a factor of one copies, a real one scales each part alone.
struct Factor {
  enum class Kind : std::uint8_t { absent, one, real, complex };  // As in kernels/element.cl.

  Kind kind = Kind::absent;
  double real = 0;
  double imag = 0;

  constexpr bool present() const { return kind != Kind::absent; }
  constexpr bool is_one() const { return kind == Kind::one; }
};

inline constexpr Factor zero{};
inline constexpr Factor one{Factor::Kind::one, 1};
inline constexpr Factor minus_one{Factor::Kind::real, -1};

// A factor that multiplies, whatever its value.
template <class T>
constexpr Factor literal(T value) {
  if constexpr (Complex<T>) {
    return {Factor::Kind::complex, value.real(), value.imag()};
  } else {
    return {Factor::Kind::real, static_cast<Wide<T>>(value)};
  }
}

// A factor as BLAS treats alpha and beta.
template <class T>
constexpr Factor factor(T value) {
  const Factor given = literal(value);
  if (given.imag != 0) return given;
  return given.real == 0 ? zero : given.real == 1 ? one : Factor{Factor::Kind::real, given.real};
}

constexpr Factor conjugated(Factor factor) { return {factor.kind, factor.real, -factor.imag}; }

struct Term {
  Factor alpha;
  View a;
  View b;
};

// Which GEMM program a product gets. Its parts keep that of the whole call: see core/blas/outline.hpp.
enum class Outline : std::uint8_t { usual, thin, few_rows, few_cols };

// C = beta C + the sum of alpha A B over the terms, on the stored part of C. Made by product().
struct Product {
  std::array<Term, 2> slots;
  int term_count = 0;
  Factor beta;
  View c;
  Outline outline = Outline::usual;

  constexpr std::span<Term> terms() { return std::span(slots).first(term_count); }
  constexpr std::span<const Term> terms() const { return std::span(slots).first(term_count); }
  constexpr Index depth() const { return term_count == 0 ? 0 : slots[0].a.cols(); }
};

constexpr Term transposed(const Term& term) { return {term.alpha, transposed(term.b), transposed(term.a)}; }

constexpr Product transposed(Product product) {
  for (Term& term : product.terms()) term = transposed(term);
  product.c = transposed(product.c);
  return product;
}

// Drops a term that adds nothing, and turns the product so that the columns of C are those of its storage.
constexpr Product product(const Term& term, Factor beta, const View& c) {
  const int count = term.alpha.present() && term.a.cols() > 0 ? 1 : 0;
  return {{c.transposed ? transposed(term) : term}, count, beta, c.transposed ? transposed(c) : c};
}

constexpr Product product(const Term& first, const Term& second, Factor beta, const View& c) {
  Product result = product(first, beta, c);
  result.slots[1] = c.transposed ? transposed(second) : second;
  result.term_count *= 2;
  return result;
}

// B = alpha A B or B = alpha A^-1 B, in place, with A triangular.
struct Triangular {
  enum class Action : std::uint8_t { multiply, solve };

  Action action;
  Factor alpha;
  View a;
  View b;
};

// Element by element, and at once: x = xx x + xy y and y = yx x + yy y. X is left alone if both of its
// factors are absent. Only vectors may change x, or have a zero stride.
struct Map {
  View x;
  View y;
  Factor yx{};
  Factor yy{};
  Factor xx{};
  Factor xy{};

  constexpr bool writes_x() const { return xx.present() || xy.present(); }
  constexpr bool reads_x() const { return xx.present() || yx.present(); }
  constexpr bool reads_y() const { return xy.present() || yy.present(); }

  // With a zero stride on an output, each element depends on the one before.
  constexpr bool is_recurrence() const {
    return y.storage.row_stride == 0 || (writes_x() && x.storage.row_stride == 0);
  }
};

// The running state of a reduction. kernels/reduce.cl lays it out alike.
template <class Real>
struct Tally {
  Index position = std::numeric_limits<Index>::max();  // Of the best element so far.
  // A sum's real and imaginary parts; the sums of small, medium and large squares; or the best key.
  std::array<Real, 3> parts{};
};

// Folds x, or for `dot` x and y, into the Tally that `tally` holds. Its element is the type of the sums.
struct Reduction {
  enum class Kind : std::uint8_t {  // As in kernels/reduce.cl.
    dot,
    sum,
    sum_of_magnitudes,
    sum_of_squares,
    largest_magnitude,
    smallest_magnitude,
    largest,
    smallest
  };

  Kind kind;
  View x;
  View y{};
  View tally{};
};

// The same product on each of `members` sets of matrices. The views hold their members side by side.
struct Batch {
  Term term;
  Factor beta;
  View c;
  Index members;
};

// The same problem for each of many small matrices. The views hold their members side by side, except for an
// input that all of them share. An empty one is not there.
struct Stack {
  enum class Kind : std::uint8_t {
    product,      // X = A B.
    solve,        // A X = B, or the identity.
    determinant,  // X, or with `values`, its sign, and there the logarithm of its size.
    cholesky,     // X X^H = A, from the lower triangle.
    qr,           // X is replaced by its factors, and Y gets their tau.
    form_q,       // X, from the factors in A and their tau in B.
    eigen,        // A = X values X^H, from the lower triangle.
    svd           // A = X values Y^T, where A is not wide.
  };

  Kind kind;
  View a;
  View b;
  View x;
  View y{};
  View values{};
  View verdicts{};  // A Verdict for each member.
};

// A member that the device declines stays open, and is then the CPU's.
enum class Verdict : std::int32_t { open, done, done_by_the_cpu };

using Operation = std::variant<Product, Triangular, Map, Reduction, Batch, Stack>;

struct Access {
  bool reads;
  bool writes;

  // For at most one input: all of it is read before any output is written, so it may lie in an output's
  // place.
  bool is_read_first = false;
};

inline constexpr Access read_only{true, false};

template <class Op, class Wanted>
concept Is = std::is_same_v<std::remove_const_t<Op>, Wanted>;

// Calls visit(view, access) for the operands that are referenced, in an order that parts of the operation
// share: the first is always an output.
constexpr void for_each_operand(Is<Product> auto& op, auto&& visit) {
  visit(op.c, Access{op.beta.present(), true});
  for (auto& term : op.terms()) {
    visit(term.a, read_only);
    visit(term.b, read_only);
  }
}

constexpr void for_each_operand(Is<Triangular> auto& op, auto&& visit) {
  visit(op.b, Access{true, true});
  visit(op.a, read_only);
}

constexpr void for_each_operand(Is<Map> auto& op, auto&& visit) {
  visit(op.y, Access{op.reads_y(), true});
  if (op.reads_x() || op.writes_x()) visit(op.x, Access{op.reads_x(), op.writes_x()});
}

constexpr void for_each_operand(Is<Reduction> auto& op, auto&& visit) {
  visit(op.tally, Access{true, true});
  visit(op.x, read_only);
  if (op.kind == Reduction::Kind::dot) visit(op.y, read_only);
}

constexpr void for_each_operand(Is<Batch> auto& op, auto&& visit) {
  visit(op.c, Access{op.beta.present(), true});
  if (!op.term.alpha.present()) return;
  visit(op.term.a, read_only);
  visit(op.term.b, read_only);
}

constexpr void for_each_operand(Is<Stack> auto& op, auto&& visit) {
  const auto if_present = [&](auto& view, Access access) {
    if (!view.window.empty()) visit(view, access);
  };
  visit(op.verdicts, Access{false, true});
  if_present(op.values, Access{false, true});
  if_present(op.y, Access{false, true});
  if_present(op.x, Access{op.kind == Stack::Kind::qr, true});
  if_present(op.a, read_only);
  if_present(op.b, read_only);
}

constexpr void for_each_operand(Is<Operation> auto& op, auto&& visit) {
  std::visit([&](auto& alternative) { for_each_operand(alternative, visit); }, op);
}

// The element types that an operation reads and writes.
struct Types {
  Element input;
  Element output;

  auto operator<=>(const Types&) const = default;
};

constexpr Types types_of(const auto& op) {
  Types types{};
  for_each_operand(op, [&](const View& view, Access access) {
    types.input = view.element();
    if (access.writes) types.output = view.element();
  });
  return types;
}

constexpr Types types_of(const Stack& op) {
  const Element element = (op.a.window.empty() ? op.x : op.a).element();
  return {element, element};
}

constexpr Types types_of(const Operation& op) {
  return std::visit([](const auto& alternative) { return types_of(alternative); }, op);
}

}  // namespace offblas
