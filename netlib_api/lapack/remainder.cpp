// What remains of a task is brought up to date, and is then a smaller one for the program's own LAPACK.
#include "netlib_api/lapack/remainder.hpp"

#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"
#include "netlib_api/cpu_blas.hpp"
#include "netlib_api/lapack/own_library.hpp"

namespace offblas {
namespace {

class Remainder {
 public:
  Remainder(const Binding& binding, const Strands& strands, const Scratchpad& work, Index committed)
      : binding_(binding),
        a_(strands.a),
        work_(work),
        done_{0, std::min(committed, strands.of_a())},
        rest_{done_.end, a_.cols()},
        b_(cols_of(strands.b, {committed - done_.end, strands.b.cols()})) {}

  template <StrandTask T>
  Index finish(const T& task, Index info) const {
    if constexpr (requires { finish_a(task); }) {
      const Index later = rest_.empty() ? 0 : finish_a(task);
      if (info == 0 || info > done_.end) info = later > 0 ? done_.end + later : 0;
    }
    if constexpr (HasRightSides<T>) {
      if (info == 0 && b_.cols() > 0) finish_b(task);
    }
    return info;
  }

 private:
  Index call(const char* real_name, const char* complex_name, auto... arguments) const {
    Index info = 0;
    own_lapack(binding_)(a_.element(), is_complex(a_.element()) ? complex_name : real_name, arguments...,
                         &info);
    return info;
  }

  Index call(const char* name, const View& lower_triangle, auto... options) const {
    return call(name, name, lower_triangle.transposed ? 'U' : 'L', options..., lower_triangle.rows(),
                corner_of(lower_triangle), leading());
  }

  Index leading() const { return a_.storage.col_stride; }
  View corner() const { return block(a_, rest_, rest_); }

  void solve(const View& triangle, const View& b) const {
    run_on_cpu(binding_, Triangular{Triangular::Action::solve, one, triangle, b});
  }

  void apply_q(const View& tau, const View& c, bool adjoint) const {
    const char trans = adjoint == c.transposed ? 'N' : is_complex(a_.element()) ? 'C' : 'T';
    call("ormqr", "unmqr", c.transposed ? 'R' : 'L', trans, c.window.rows.size(), c.window.cols.size(),
         tau.rows(), corner_of(a_), leading(), corner_of(tau), corner_of(c), c.storage.col_stride,
         work_.memory, work_.elements);
  }

  // The columns that are done have the device's later exchanges in them, which the CPU may choose otherwise.
  Index finish_a(const Lu& task) const {
    const View& pivots = task.pivots;
    const Range settled{0, std::min(done_.end, pivots.rows())};
    const Range open{settled.end, pivots.rows()};
    const Range below{settled.end, a_.rows()};
    swap_rows(cols_of(a_, done_), pivots, open, true);
    swap_rows(cols_of(a_, rest_), pivots, settled);
    solve(unit(lower(block(a_, settled, settled))), block(a_, settled, rest_));
    if (open.empty()) return 0;
    const View corner = block(a_, below, rest_);
    run_on_cpu(binding_,
               product({minus_one, block(a_, below, settled), block(a_, settled, rest_)}, one, corner));
    const Index info = call("getrf", "getrf", corner.rows(), corner.cols(), corner_of(corner), leading(),
                            corner_of(rows_of(pivots, open)));
    for (Index i = open.begin; i < open.end; ++i) set_integer(pivots, i, integer_at(pivots, i) + open.begin);
    swap_rows(cols_of(a_, done_), pivots, open);
    return info;
  }

  Index finish_a(const Qr& task) const {
    const Index settled = std::min(done_.end, task.tau.rows());
    apply_q(rows_of(task.tau, {0, settled}), cols_of(a_, rest_), true);
    const View corner = block(a_, {settled, a_.rows()}, rest_);
    return call("geqrf", "geqrf", corner.rows(), corner.cols(), corner_of(corner), leading(),
                corner_of(rows_of(task.tau, {settled, settled})), work_.memory, work_.elements);
  }

  // getri would need a list that exchanges nothing, and no memory can be counted on. So: Y L = inverse(U),
  // for as many columns at a time as the caller's workspace holds.
  Index finish_a(const LuInverse& /*task*/) const {
    const View corner = this->corner();
    call("trtri", transposed(upper(corner)), 'N');
    const Index n = corner.rows();
    for (Index end = n; end > 0; end -= work_.elements / n) {
      const Range cols{std::max(Index{0}, end - work_.elements / n), end};
      const View l = column_major(work_.memory, a_.element(), n - cols.begin, cols.size(), n);
      const View original = block(corner, {cols.begin, n}, cols);
      run_on_cpu(binding_, Map{original, l, one});
      run_on_cpu(binding_, product({}, zero, written_part(unit(lower(original)))));
      const View y = cols_of(corner, cols);
      run_on_cpu(
          binding_,
          product({minus_one, cols_of(corner, {end, n}), rows_of(l, {cols.size(), l.rows()})}, one, y));
      solve(transposed(unit(lower(rows_of(l, {0, cols.size()})))), transposed(y));
    }
    return 0;
  }

  Index finish_a(const Cholesky& /*task*/) const {
    const View left = block(a_, rest_, done_);
    run_on_cpu(binding_, product({minus_one, left, adjoint(left)}, one, corner()));
    return call("potrf", corner());
  }

  Index finish_a(const CholeskyInverse& /*task*/) const { return call("potri", corner()); }

  Index finish_a(const TriangularInverse& /*task*/) const {
    return call("trtri", corner(), a_.structure.diagonal == Diagonal::unit ? 'U' : 'N');
  }

  Index finish_a(const FormQ& task) const {
    return call("orgqr", "ungqr", a_.rows(), rest_.size(), std::min(rest_.size(), task.tau.rows()),
                corner_of(a_), leading(), corner_of(task.tau), work_.memory, work_.elements);
  }

  void finish_b(const ApplyQ& task) const { apply_q(task.tau, b_, task.adjoint); }
  void finish_b(const Lu& task) const { finish_b(LuSolve{task.a, task.pivots, task.b}); }
  void finish_b(const Cholesky& task) const { finish_b(CholeskySolve{task.a, task.b}); }

  void finish_b(const LuSolve& task) const {
    const char trans = !a_.transposed ? 'N' : a_.conjugated ? 'C' : 'T';
    call("getrs", "getrs", trans, a_.rows(), b_.cols(), corner_of(a_), leading(), corner_of(task.pivots),
         corner_of(b_), b_.storage.col_stride);
  }

  void finish_b(const CholeskySolve& /*task*/) const {
    call("potrs", "potrs", a_.transposed ? 'U' : 'L', a_.rows(), b_.cols(), corner_of(a_), leading(),
         corner_of(b_), b_.storage.col_stride);
  }

  const Binding& binding_;
  View a_;
  const Scratchpad& work_;
  Range done_;  // Of A's strands.
  Range rest_;
  View b_;  // The columns that remain.
};

}  // namespace

Index finish_on_cpu(const Binding& binding, const Task& task, const Scratchpad& work,
                    const Progress& progress) {
  const InsideCpuBlas inside;
  const auto finish = [&]<class T>(const T& each) {
    if constexpr (StrandTask<T>)
      return Remainder(binding, each.strands(), work, progress.strands).finish(each, progress.info);
    return progress.info;
  };
  return std::visit(finish, task);
}

}  // namespace offblas
