// The rows stream through and leave their R, which is then a task that fits. Inputs are overwritten last of
// all.
#include "offload/run/tall.hpp"

#include <deque>

#include "core/lapack/grading.hpp"
#include "core/untyped.hpp"
#include "offload/front/pivots.hpp"
#include "offload/run/halving.hpp"
#include "offload/run/workload.hpp"

namespace offblas {
namespace {

std::byte* place_of(const View& view, Index row, Index col = 0) {
  return corner_of(block(view, {row, row + 1}, {col, col + 1}));
}

Complex64 value_of(const View& view, Index row, Index col = 0) {
  return load(place_of(view, row, col), view.element());
}

void fill(const View& to, auto&& value) {
  for (Index col = 0; col < to.cols(); ++col) {
    for (Index row = 0; row < to.rows(); ++row) store(place_of(to, row, col), to.element(), value(row, col));
  }
}

void copy(const View& from, const View& to) {
  fill(to, [&](Index row, Index col) { return value_of(from, row, col); });
}

void require(bool condition, Route reason = Route::memory_cap) {
  if (!condition) throw HandedBack(reason);
}

class RowStream {
 public:
  // `u` may be empty. Otherwise it holds the reflectors until it is formed.
  RowStream(PartRunner& runner, const View& a, const View& b, const View& u, int widest_spread)
      : runner_(runner), a_(a), b_(b), u_(u), widest_spread_(widest_spread), rests_(b.cols()) {
    const Index n = a.cols();
    require(a.rows() > n && 4 * n * (n + b.cols()) * size_of(a.element()) <= runner.spare_host_bytes());
    r_ = matrix(n, n);
    c_ = matrix(n, b.cols());
    norms_ = matrix(b.cols(), 1, real_part_of(a.element()));
    taus_ = matrix(n, u.window.empty() ? 0 : 1);
    rows_ = most_that_fit(a.rows(), [&](Index rows) {
      return runner.fits(fold({0, rows}, 0, false)) &&
             (u.window.empty() || runner.fits(unfold({0, rows}, 0, false)));
    });
    require(rows_ >= n);
    blocks_ = divide_up(a.rows(), rows_);
    rows_ = std::max(divide_up(a.rows(), blocks_), n);
    blocks_ = divide_up(a.rows(), rows_);
    if (!u.window.empty()) taus_ = matrix(n, blocks_);
  }

  // Host memory that lasts as long as this.
  View matrix(Index rows, Index cols, std::optional<Element> element = {}) {
    const Element own = element.value_or(a_.element());
    return column_major(arrays_.emplace_back(rows * cols * size_of(own)).data(), own, rows, cols, rows);
  }

  const View& r() const { return r_; }
  const View& c() const { return c_; }
  double rest(Index col) const { return rests_[col]; }

  // Blocks that differ in size make a graded matrix too.
  void fold_all() {
    Index least = INT64_MAX;
    Index most = INT64_MIN;
    for (Index number = 0; number < blocks_; ++number) {
      const Index exponent = runner_.run(fold(rows_numbered(number), number, number == 0)).count;
      least = std::min(least, exponent);
      most = std::max(most, exponent);
      require(most - least <= widest_spread_, Route::special_input);
      for (Index col = 0; col < b_.cols(); ++col)
        rests_[col] = std::hypot(rests_[col], value_of(norms_, col).real());
    }
  }

  // Once R's place holds its left singular vectors.
  void unfold_all() {
    for (Index number = blocks_ - 1; number >= 0; --number)
      runner_.run(unfold(rows_numbered(number), number, number == 0));
  }

 private:
  Range rows_numbered(Index number) const {
    return {number * rows_, std::min((number + 1) * rows_, a_.rows())};
  }

  static View some(const View& view, Range rows) {
    return view.window.empty() ? View{} : standalone(rows_of(view, rows));
  }
  View tau_of(Index number) const {
    return u_.window.empty() ? View{} : standalone(cols_of(taus_, {number, number + 1}));
  }

  Task fold(Range rows, Index number, bool is_first) const {
    return Fold{some(a_, rows), is_first ? View{} : r_, r_, widest_spread_,
                some(b_, rows), is_first ? View{} : c_, c_, norms_,
                some(u_, rows), tau_of(number)};
  }

  Task unfold(Range rows, Index number, bool is_first) const {
    return Unfold{some(u_, rows), tau_of(number), r_, is_first ? View{} : r_, some(u_, rows)};
  }

  PartRunner& runner_;
  View a_;
  View b_;
  View u_;
  int widest_spread_;
  std::deque<std::vector<std::byte>> arrays_;
  View r_;
  View c_;
  View norms_;
  View taus_;
  std::vector<double> rests_;
  Index rows_ = 0;
  Index blocks_ = 0;
};

Index by_rows(PartRunner& /*runner*/, const auto& /*task*/) { throw HandedBack(Route::memory_cap); }

// The residual has its whole norm in its first component.
Index by_rows(PartRunner& runner, const LeastSquares& task) {
  const Index n = task.a.cols();
  RowStream stream(runner, task.a, task.b, {}, narrow_spread);
  const LeastSquares small{stream.r(),  stream.c(),  stream.matrix(n, task.b.cols()),
                           task.values, task.cutoff, stream.matrix(task.vt.rows(), task.vt.cols()),
                           true};
  require(runner.fits(small));
  stream.fold_all();
  const Index rank = runner.run(small).count;
  copy(small.vt, task.vt);
  fill(task.x, [&](Index row, Index col) {
    return row < n ? value_of(small.x, row, col) : row == n ? stream.rest(col) : 0;
  });
  return rank;
}

Index by_rows(PartRunner& runner, const Svd& task) {
  if (task.a.rows() < task.a.cols())
    return by_rows(runner, Svd{transposed(task.a), task.values, transposed(task.vt), transposed(task.u)});
  const Index n = task.a.cols();
  const bool has_u = !task.u.window.empty();
  require(!has_u || (task.u.cols() == n && task.u.storage.memory != task.a.storage.memory));
  RowStream stream(runner, task.a, {}, task.u, spread_for_spectra(task.a));
  const Svd small{stream.r(), task.values, has_u ? stream.r() : View{},
                  stream.matrix(task.vt.rows(), task.vt.cols()), true};
  require(runner.fits(small));
  stream.fold_all();
  runner.run(small);
  if (has_u) stream.unfold_all();
  copy(small.vt, task.vt);
  return n;
}

// R keeps the factors of the whole matrix, so they are found in place, in the order that the small R has
// shown.
class LargeRegression {
 public:
  LargeRegression(PartRunner& runner, const LinearModel& task)
      : runner_(runner), task_(task), n_(task.a.cols()), stream_(runner, task.a, task.b, {}, any_spread) {}

  Index run() {
    require(task_.a.bytes() <= runner_.spare_host_bytes() &&
            !meets_an_output(Task(task_), extent_of(task_.b)));
    const LinearModel small{stream_.r(),
                            task_.tolerance,
                            stream_.matrix(n_, 1, Element::i32),
                            stream_.matrix(n_, 1, Element::i32),
                            stream_.matrix(n_, n_),
                            stream_.matrix(n_, 1)};
    require(runner_.fits(small) && can_be_halved(runner_, Qr{task_.factors, task_.leads}));
    fill(small.labels, [](Index row, Index /*col*/) { return static_cast<double>(row); });
    stream_.fold_all();
    const Index rank = runner_.run(small).count;

    const View original = stream_.matrix(task_.a.rows(), n_);
    copy_columns(task_.a, original, small.labels);
    try {
      copy_columns(original, task_.factors, small.moved_labels);
      factor();
      if (!task_.b.window.empty()) regress(rank);
    } catch (const std::exception&) {
      copy_columns(original, task_.factors, small.labels);
      throw;
    }
    scale_reflectors();
    fill(small.labels, [&](Index row, Index /*col*/) {
      return value_of(task_.labels, integer_at(small.moved_labels, row));
    });
    copy(small.labels, task_.moved_labels);
    return rank;
  }

 private:
  double* column(const View& view, Index col) const {
    return reinterpret_cast<double*>(place_of(view, 0, col));
  }

  void copy_columns(const View& from, const View& to, const View& order) const {
    const auto some = [&](Range cols) {
      for (Index col = cols.begin; col < cols.end; ++col)
        std::copy_n(column(from, integer_at(order, col)), from.rows(), column(to, col));
    };
    runner_.on_the_host(n_, std::ref(some));
  }

  // LAPACK leaves a column alone that has only zeros below the diagonal. LINPACK negates its row.
  void factor() const {
    run_in_halves(runner_, Qr{task_.factors, task_.leads});
    double* tau = column(task_.leads, 0);
    for (Index row = 0; row < n_; ++row) {
      if (tau[row] != 0 || column(task_.factors, row)[row] == 0) continue;
      tau[row] = 2;
      for (Index col = row; col < n_; ++col) column(task_.factors, col)[row] *= -1;
    }
  }

  void regress(Index rank) const {
    const Range kept{0, rank};
    const auto reflect = [&](const View& data, bool adjoint) {
      run_in_halves(runner_, ApplyQ{unit(lower(cols_of(task_.factors, kept))), rows_of(task_.leads, kept),
                                    data, adjoint});
    };
    const auto effect = [&](bool is_kept) {
      return [&, is_kept](Index row, Index col) {
        return (row < rank) == is_kept ? value_of(task_.effects, row, col) : 0;
      };
    };
    copy(task_.b, task_.effects);
    reflect(task_.effects, true);
    fill(task_.coefficients, effect(true));
    fill(task_.residuals, effect(false));
    runner_.run(Triangular{Triangular::Action::solve, one, upper(block(task_.factors, kept, kept)),
                           rows_of(task_.coefficients, kept)});
    reflect(task_.residuals, false);
  }

  // LINPACK's reflector is LAPACK's times tau.
  void scale_reflectors() const {
    const auto some = [&](Range cols) {
      for (Index col = cols.begin; col < cols.end; ++col) {
        const double tau = column(task_.leads, 0)[col];
        for (double& value : std::span(column(task_.factors, col), task_.a.rows()).subspan(col + 1))
          value *= tau;
      }
    };
    runner_.on_the_host(n_, std::ref(some));
  }

  PartRunner& runner_;
  const LinearModel& task_;
  Index n_;
  RowStream stream_;
};

Index by_rows(PartRunner& runner, const LinearModel& task) { return LargeRegression(runner, task).run(); }

}  // namespace

Index run_by_rows(PartRunner& runner, const Task& task) try {
  return std::visit([&](const auto& each) { return by_rows(runner, each); }, task);
} catch (const std::bad_alloc&) {
  throw HandedBack(Route::memory_cap);
}

}  // namespace offblas
