// Each halves its columns until they fit. What lies between the halves is products and solves, which stream.
// If the host has no memory to find out what fits, nothing does, and the CPU gets the least parts.
#include "offload/run/halving.hpp"

#include "core/split.hpp"
#include "offload/front/pivots.hpp"
#include "offload/run/residency.hpp"

namespace offblas {
namespace {

// With fewer than this at a time, the link would be slower than the CPU.
constexpr Index least_cols = 16;
constexpr Index wide_cut = 128;  // A large matrix is cut at a multiple of this.

class Halving {
 public:
  explicit Halving(PartRunner& runner) : runner_(runner) {}

  template <StrandTask T>
  Index run(const T& task) {
    const bool is_least = task.a.cols() <= least_cols && task.strands().b.window.empty();
    return is_least || runner_.fits(task) ? runner_.run(task).info : halve(task);
  }

 private:
  static std::array<Range, 2> halves_of(Index cols) {
    return halves(cols, cols > 8 * wide_cut ? wide_cut : 8);
  }
  static View part(const View& view, Range rows, Range cols) { return standalone(block(view, rows, cols)); }
  static View part(const View& list, Range rows) { return standalone(rows_of(list, rows)); }

  // The lower left block of a triangle.
  static View between(const View& a, Range first, Range second) {
    View view = block(a, second, first);
    view.structure = {};
    return view;
  }

  void solve(const View& triangle, const View& b, Factor alpha = one) {
    if (!b.window.empty()) runner_.run(Triangular{Triangular::Action::solve, alpha, triangle, b});
  }

  // A solve that is called by itself is only here to be done by the device.
  void solve_by_factor(const View& triangle, const View& b, bool ends_a_driver) {
    if (!ends_a_driver || b.cols() != 1) return solve(triangle, b);
    runner_.run_one_pass(Triangular{Triangular::Action::solve, one, triangle, b});
  }

  void solve_from_the_right(const View& triangle, const View& b, Factor alpha = one) {
    solve(transposed(triangle), transposed(b), alpha);
  }

  void add(Factor alpha, const View& a, const View& b, const View& c) {
    if (!c.window.empty()) runner_.run(product({alpha, a, b}, one, c));
  }

  void exchange(const View& a, const View& pivots, Range rows, bool backwards = false) {
    const auto in_columns = [&](Range cols) { swap_rows(cols_of(a, cols), pivots, rows, backwards); };
    runner_.on_the_host(a.cols(), std::ref(in_columns));
  }

  Index halve(const Lu& task) {
    const auto& [a, pivots, b] = task;
    if (!b.window.empty()) {
      const Index info = run(Lu{a, pivots});
      return info != 0 ? info : halve(LuSolve{a, pivots, b}, true);
    }
    const Index steps = pivots.rows();
    const Range left = a.cols() > steps ? Range{0, steps} : halves_of(steps)[0];
    const Range right{left.end, a.cols()};
    const Range below{left.end, a.rows()};
    const Range later{left.end, steps};
    const Index info = run(Lu{cols_of(a, left), rows_of(pivots, left)});
    exchange(cols_of(a, right), pivots, left);
    solve(unit(lower(block(a, left, left))), block(a, left, right));
    if (later.empty()) return info;
    add(minus_one, block(a, below, left), block(a, left, right), block(a, below, right));
    const Index later_info = run(Lu{part(a, below, right), part(pivots, later)});
    for (Index i = later.begin; i < later.end; ++i)
      set_integer(pivots, i, integer_at(pivots, i) + later.begin);
    exchange(cols_of(a, left), pivots, later);
    return info != 0 || later_info == 0 ? info : left.end + later_info;
  }

  Index halve(const LuSolve& task, bool ends_a_driver = false) {
    const auto& [a, pivots, b] = task;
    if (!a.transposed) exchange(b, pivots, {0, b.rows()});
    solve_by_factor(a.transposed ? lower(a) : unit(lower(a)), b, ends_a_driver);
    solve_by_factor(a.transposed ? unit(upper(a)) : upper(a), b, ends_a_driver);
    if (a.transposed) exchange(b, pivots, {0, b.rows()}, true);
    return 0;
  }

  Index halve(const Cholesky& task) {
    const View& a = task.a;
    if (!task.b.window.empty()) {
      const Index info = run(Cholesky{a});
      return info != 0 ? info : halve(CholeskySolve{a, task.b}, true);
    }
    // The larger the last part, the less the updates move.
    const auto fit_last = [&](Index blocks) {
      const Range last{a.rows() - blocks * wide_cut, a.rows()};
      return runner_.fits(Cholesky{part(a, last, last)});
    };
    const Range first{0, std::min(halves_of(a.rows())[0].end,
                                  a.rows() - most_that_fit((a.rows() - 1) / wide_cut, fit_last) * wide_cut)};
    const Range second{first.end, a.rows()};
    const View below = between(a, first, second);
    if (const Index info = run(Cholesky{block(a, first, first)}); info != 0) return info;
    solve_from_the_right(adjoint(block(a, first, first)), below);
    add(minus_one, below, adjoint(below), block(a, second, second));
    const Index info = run(Cholesky{part(a, second, second)});
    return info != 0 ? first.end + info : 0;
  }

  Index halve(const CholeskySolve& task, bool ends_a_driver = false) {
    solve_by_factor(cholesky_factor(task.a), task.b, ends_a_driver);
    solve_by_factor(adjoint(cholesky_factor(task.a)), task.b, ends_a_driver);
    return 0;
  }

  Index halve(const TriangularInverse& task) {
    const View& a = task.a;
    const auto [first, second] = halves_of(a.rows());
    solve_from_the_right(block(a, first, first), between(a, first, second));
    solve(block(a, second, second), between(a, first, second), minus_one);
    run(TriangularInverse{{block(a, first, first)}});
    return run(TriangularInverse{{part(a, second, second)}});
  }

  // With V for the lower left block of L's inverse, the first block gains V^H V.
  Index halve(const CholeskyInverse& task) {
    const View& a = task.a;
    const auto [first, second] = halves_of(a.rows());
    const View v = between(a, first, second);
    solve_from_the_right(block(a, first, first), v);
    solve(block(a, second, second), v, minus_one);
    run(CholeskyInverse{{block(a, first, first)}});
    add(one, adjoint(v), v, block(a, first, first));
    solve(adjoint(block(a, second, second)), v);
    return run(CholeskyInverse{{part(a, second, second)}});
  }

  // Likewise, with P and Q for the blocks of U's and L's inverses that lie off the diagonal.
  Index halve(const LuInverse& task) {
    const View& a = task.a;
    const auto [first, second] = halves_of(a.rows());
    const View early = block(a, first, first);
    const View late = block(a, second, second);
    const View p = block(a, first, second);
    const View q = block(a, second, first);
    solve(upper(early), p);
    solve_from_the_right(upper(late), p, minus_one);
    solve(unit(lower(late)), q);
    solve_from_the_right(unit(lower(early)), q, minus_one);
    run(LuInverse{{early}, {}});
    add(one, p, q, early);
    solve_from_the_right(unit(lower(late)), p);
    solve(upper(late), q);
    return run(LuInverse{{standalone(late)}, {}});
  }

  void reflect(const View& a, const View& tau, Range done, const View& b, bool adjoint) {
    run(ApplyQ{unit(lower(cols_of(a, done))), rows_of(tau, done), standalone(b), adjoint});
  }

  Index halve(const Qr& task) {
    const View& a = task.a;
    const Index steps = task.tau.rows();
    const Range left = a.cols() > steps ? Range{0, steps} : halves_of(steps)[0];
    const Range right{left.end, a.cols()};
    run(Qr{cols_of(a, left), rows_of(task.tau, left)});
    reflect(a, task.tau, left, cols_of(a, right), true);
    if (left.end == steps) return 0;
    return run(Qr{part(a, {left.end, a.rows()}, right), part(task.tau, {left.end, steps})});
  }

  // The later reflectors leave the first rows alone, so those are zeros in the later columns at first.
  Index halve(const FormQ& task) {
    const View& a = task.a;
    const Index steps = task.tau.rows();
    const auto [left, right] = halves_of(a.cols());
    const Range early{0, std::min(left.end, steps)};
    run(FormQ{part(a, {left.end, a.rows()}, right), part(task.tau, {early.end, steps})});
    runner_.run(product({}, zero, block(a, left, right)));
    if (!early.empty()) reflect(a, task.tau, early, cols_of(a, right), false);
    return run(FormQ{cols_of(a, left), rows_of(task.tau, early)});
  }

  // Some of the reflectors pass over all of B, a slab at a time on each device. As many of each as of the
  // other make for the least traffic.
  Index halve(const ApplyQ& task) {
    const auto of = [&](Range some, Range cols) {
      const Range rows{some.begin, task.b.rows()};
      return ApplyQ{part(task.a, rows, some), part(task.tau, some), part(task.b, rows, cols), task.adjoint};
    };
    const Index count = task.tau.rows();
    const Index all_cols = task.b.cols();
    const auto fit_with_as_many = [&](Index some) {
      return runner_.fits(of({0, some}, {0, std::min(some, all_cols)}));
    };
    const Index depth = std::max(least_cols, most_that_fit(count, fit_with_as_many));
    const Index groups = divide_up(count, depth);
    const Index share = divide_up(all_cols, static_cast<Index>(runner_.devices()));
    for (Index number = 0; number < groups; ++number) {
      const Index first = (task.adjoint ? number : groups - 1 - number) * depth;
      const Range some{first, std::min(first + depth, count)};
      const auto fit_beside_those = [&](Index cols) { return runner_.fits(of(some, {0, cols})); };
      const Index width = std::max(least_cols, most_that_fit(share, fit_beside_those));
      const std::uint64_t series = new_series();
      for (Index col = 0; col < all_cols;) {
        std::array<Task, most_devices> slabs;
        size_t used = 0;
        for (; used < runner_.devices() && col < all_cols; col += width)
          slabs.at(used++) = of(some, {col, std::min(col + width, all_cols)});
        runner_.run(std::span(slabs).first(used), series);
      }
    }
    return 0;
  }

  PartRunner& runner_;
};

// The least that its halves may come down to: a few whole columns, or a small square.
template <StrandTask T>
Task least_part(const T& task) {
  const Range few{0, std::min({task.a.rows(), task.a.cols(), least_cols})};
  if constexpr (requires { task.tau; }) {
    const View cols = cols_of(task.a, {0, std::min(task.a.cols(), least_cols)});
    return ApplyQ{cols, rows_of(task.tau, {0, std::min(task.tau.rows(), cols.cols())}), cols, true};
  } else if constexpr (std::is_same_v<T, Lu>) {
    return Lu{cols_of(task.a, few), rows_of(task.pivots, few)};
  } else {
    return LuInverse{{block(task.a, few, few)}, {}};
  }
}

}  // namespace

bool can_be_halved(const PartRunner& runner, const Task& task) {
  const auto fits = [&]<class T>(const T& each) {
    if constexpr (StrandTask<T>) return runner.fits(least_part(each));
    return false;
  };
  return std::visit(fits, task);
}

Index run_in_halves(PartRunner& runner, const Task& task) {
  if (!can_be_halved(runner, task)) throw HandedBack(Route::memory_cap);
  const auto run = [&]<class T>(const T& each) -> Index {
    if constexpr (StrandTask<T>) return Halving(runner).run(each);
    return 0;
  };
  return std::visit(run, task);
}

}  // namespace offblas
