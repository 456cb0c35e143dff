// The storage schemes, written from the BLAS standard and without the library's own views.
#include "test/routines/builder.hpp"

namespace offblas::test {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace

Builder::Builder(std::string routine, Element element, const Trial& trial)
    : element(element), trial_(trial), random_(trial.seed) {
  call_.routine = std::move(routine);
  call_.in_c = trial.in_c;
}

void Builder::layout(bool in_fortran_too) {
  trial_.row_major = trial_.row_major && (trial_.in_c || in_fortran_too);
  if (trial_.in_c || in_fortran_too) option("RC", 101, trial_.row_major ? "R" : "C");
}

char Builder::option(std::string_view letters, int first_code, std::string_view among) {
  if (among.empty()) among = letters;
  const char letter = among[below(std::ssize(among))];
  call_.arguments.emplace_back(Letter{static_cast<char>(below(4) == 0 ? std::tolower(letter) : letter),
                                      first_code + static_cast<int>(letters.find(letter))});
  return letter;
}

Index Builder::integer(Index value) {
  call_.arguments.emplace_back(value);
  return value;
}

Index Builder::size() {
  // Among middling sizes, a dimension of one takes paths of its own.
  if (!trial_.plain_scalars && trial_.sizes.begin > 1 && below(8) == 0) return integer(1);
  return integer(trial_.sizes.begin + below(trial_.sizes.size()));
}

Complex64 Builder::draw() {
  std::uniform_real_distribution<double> uniform(-1, 1);
  return rounded({uniform(random_), uniform(random_)}, element);
}

bool Builder::scalar(bool real, bool may_be_trivial) {
  const Index kind = may_be_trivial ? below(5) : 4;
  const Element type = real ? real_element() : element;
  const Complex64 drawn = draw();
  const Complex64 value = kind < 2 ? Complex64(static_cast<double>(kind))
                                   : rounded(drawn + std::copysign(0.25, drawn.real()), type);
  call_.arguments.emplace_back(Scalar{type, value});
  return kind != 0;
}

void Builder::array(std::vector<Complex64> values) {
  const size_t size = values.size();
  call_.arguments.emplace_back(Array{element, std::move(values), std::vector<bool>(size)});
}

// Fills the elements with i - j in `diagonals`. The array ends with the last of them.
void Builder::lay_out(Index rows, Index cols, Range diagonals, Use use, Pattern pattern,
                      const std::function<Index(Index, Index)>& address) {
  if (pattern.uplo == 'U') diagonals.end = 1;
  if (pattern.uplo == 'L') diagonals.begin = 0;
  Array array{element, {}, {}};
  std::vector<std::pair<size_t, Index>> referenced;
  const auto draw_scale = [&] {
    return trial_.graded ? std::ldexp(1.0, -static_cast<int>(below(element == Element::f16 ? 3 : 16))) : 1;
  };
  std::vector<double> row_scales(rows);
  std::ranges::generate(row_scales, draw_scale);
  for (Index j = 0; j < cols; ++j) {
    const double col_scale = draw_scale();
    for (Index i = std::max(Index{0}, j + diagonals.begin); i < std::min(rows, j + diagonals.end); ++i) {
      const Index at = address(i, j);
      if (at >= std::ssize(array.values)) {
        array.values.resize(at + 1, {nan, nan});
        array.writable.resize(at + 1);
      }
      array.writable[at] = use.written;
      if (!use.read || (i == j && pattern.unit)) continue;
      Complex64 value =
          trial_.special && below(5) == 0 ? 0 : rounded(draw() * row_scales[i] * col_scale, element);
      if (pattern.solvable)
        value = rounded(i == j ? draw() + 2.5 : value / std::sqrt(4.0 * static_cast<double>(rows)), element);
      if (i == j && pattern.hermitian && is_complex(element)) value.imag(nan);
      array.values[at] = value;
      referenced.emplace_back(call_.arguments.size(), at);
    }
  }
  if (!referenced.empty()) referenced_.push_back(std::move(referenced));
  call_.arguments.emplace_back(std::move(array));
}

void Builder::vector(Index size, Use use, bool zero_increment) {
  const std::array<Index, 8> increments{1, 1, 1, 2, -1, -3, 1, zero_increment && size < 1000 ? 0 : 3};
  const Index increment = increments.at(below(std::ssize(increments)));
  lay_out(size, 1, {0, size}, use, {},
          [&](Index i, Index /*j*/) { return (increment < 0 ? i + 1 - size : i) * increment; });
  integer(increment);
}

void Builder::matrix(Index rows, Index cols, Use use, Pattern pattern, bool transposed) {
  if (transposed) std::swap(rows, cols);
  const Index leading = std::max(Index{1}, trial_.row_major ? cols : rows) + below(2) * below(8);
  lay_out(rows, cols, {-cols, rows}, use, pattern,
          [&](Index i, Index j) { return trial_.row_major ? i * leading + j : i + j * leading; });
  integer(leading);
}

void Builder::band(Index rows, Index cols, Index under, Index over, Use use, Pattern pattern) {
  if (pattern.uplo != ' ') (pattern.uplo == 'U' ? under : over) = 0;
  const Index leading = under + over + 1 + below(3);
  lay_out(rows, cols, {-over, under + 1}, use, pattern, [&](Index i, Index j) {
    return trial_.row_major ? i * leading + under + j - i : j * leading + over + i - j;
  });
  integer(leading);
}

void Builder::packed(Index size, Use use, Pattern pattern) {
  lay_out(size, size, {-size, size}, use, pattern, [&](Index i, Index j) {
    if (trial_.row_major) std::swap(i, j);
    return i <= j && (pattern.uplo == 'U') != trial_.row_major ? i + j * (j + 1) / 2
                                                               : i + j * (2 * size - j - 1) / 2;
  });
}

Call Builder::finish() {
  if (trial_.special && !referenced_.empty()) {
    const auto& places = referenced_[below(std::ssize(referenced_))];
    const auto [argument, index] = places[below(std::ssize(places))];
    std::get<Array>(call_.arguments[argument]).values[index].real(INFINITY);
  }
  return std::move(call_);
}

}  // namespace offblas::test
