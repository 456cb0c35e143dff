// One thread solves a panel, and all of them take the part of the triangle that is stored above or below it.
#include "offload/run/substitution.hpp"

#include <numeric>

namespace offblas {
namespace {

constexpr Index panel_cols = 256;
constexpr Index rows_at_once = 512;    // About a page of each column.
constexpr Index rows_of_a_share = 32;  // The runner hands out several shares together.

template <class T>
class Substitution {
 public:
  Substitution(const View& a, const View& b)
      : a_(a), stored_(reinterpret_cast<const T*>(corner_of(a))), x_(reinterpret_cast<T*>(corner_of(b))) {}

  void run(PartRunner& runner) const {
    const Range all{0, a_.rows()};
    for (Index done = 0; done < all.end; done += panel_cols) {
      const Index next = std::min(done + panel_cols, all.end);
      const Range panel = is_upper(a_) ? Range{all.end - next, all.end - done} : Range{done, next};
      if (a_.transposed) {
        const auto pull = [&](Range rows) { subtract(rows.shifted(panel.begin), before(panel, all)); };
        runner.on_the_host(panel.size(), std::ref(pull));
        solve(panel);
      } else {
        solve(panel);
        const Range rest = after(panel, all);
        const auto push = [&](Range shares) {
          const Range rows{shares.begin * rows_of_a_share, shares.end * rows_of_a_share};
          subtract(intersection(rows.shifted(rest.begin), rest), panel);
        };
        runner.on_the_host(divide_up(rest.size(), rows_of_a_share), std::ref(push));
      }
    }
  }

 private:
  // The unknowns of `whole` that are found before those of `part`, and after them.
  Range before(Range part, Range whole) const {
    return is_upper(a_) ? Range{part.end, whole.end} : Range{whole.begin, part.begin};
  }
  Range after(Range part, Range whole) const {
    return is_upper(a_) ? Range{whole.begin, part.begin} : Range{part.end, whole.end};
  }

  const T* column(Index col) const { return stored_ + col * a_.storage.col_stride; }

  T viewed(T value) const {
    if constexpr (Complex<T>) return a_.conjugated ? std::conj(value) : value;
    return value;
  }

  // Terms are summed a panel at a time, since rounding grows with the length of a serial sum.
  void subtract(Range rows, Range known) const {
    a_.transposed ? subtract_by_rows(rows, known) : subtract_by_columns(rows, known);
  }

  void subtract_by_rows(Range rows, Range known) const {
    const auto term = [this](T element, T unknown) { return viewed(element) * unknown; };
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index first = known.begin; first < known.end; first += panel_cols) {
        const T* end = column(i) + std::min(first + panel_cols, known.end);
        x_[i] -= std::transform_reduce(column(i) + first, end, x_ + first, T{}, std::plus(), term);
      }
    }
  }

  void subtract_by_columns(Range rows, Range known) const {
    std::array<T, rows_at_once> sums;
    for (Index first = rows.begin; first < rows.end; first += rows_at_once) {
      const Index count = std::min(rows_at_once, rows.end - first);
      std::fill_n(sums.begin(), count, T{});
      for (Index j = known.begin; j < known.end; ++j) {
        const T* elements = column(j) + first;
        const T unknown = x_[j];
        for (Index i = 0; i < count; ++i) sums[i] += viewed(elements[i]) * unknown;
      }
      for (Index i = 0; i < count; ++i) x_[first + i] -= sums[i];
    }
  }

  void solve(Range panel) const {
    for (Index step = 0; step < panel.size(); ++step) {
      const Index i = is_upper(a_) ? panel.end - 1 - step : panel.begin + step;
      const Range own{i, i + 1};
      if (a_.transposed) subtract(own, before(own, panel));
      if (a_.structure.diagonal != Diagonal::unit) x_[i] /= viewed(column(i)[i]);
      if (!a_.transposed) subtract(after(own, panel), own);
    }
  }

  View a_;
  const T* stored_;
  T* x_;
};

}  // namespace

bool substitute_on_the_host(PartRunner& runner, const View& triangle, const View& b) {
  if (b.cols() != 1 || b.transposed || b.conjugated || b.storage.row_stride != 1 ||
      triangle.storage.row_stride != 1)
    return false;
  switch (b.element()) {
    case Element::f32: Substitution<float>(triangle, b).run(runner); return true;
    case Element::f64: Substitution<double>(triangle, b).run(runner); return true;
    case Element::c32: Substitution<Complex32>(triangle, b).run(runner); return true;
    case Element::c64: Substitution<Complex64>(triangle, b).run(runner); return true;
    default: return false;
  }
}

}  // namespace offblas
