// What remains of a task is brought up to date, and is then a smaller one for the program's own LAPACK.
#include "netlib_api/cpu_lapack.hpp"

#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"
#include "netlib_api/cpu_blas.hpp"

namespace offblas {
namespace {

using Kind = Task::Kind;

std::byte* corner_of(const View& view) {
  return host_address(view.storage, view.window.rows.begin, view.window.cols.begin);
}

class Remainder {
 public:
  Remainder(const Binding& binding, const Task& task, const Scratchpad& work, Index strands)
      : binding_(binding),
        task_(task),
        a_(task.a),
        work_(work),
        done_{0, std::min(strands, task.strands_of_a())},
        rest_{done_.end, a_.cols()},
        b_(cols_of(task.b, {strands - done_.end, task.b.cols()})) {}

  Index finish(Index info) const {
    if (task_.writes_a() && !rest_.empty()) {
      const Index later = finish_a();
      if (info == 0 || info > done_.end) info = later > 0 ? done_.end + later : 0;
    }
    if (info == 0 && b_.cols() > 0) finish_b();
    return info;
  }

 private:
  // Integers are passed as 64 bits, whose low half comes first. Two hidden lengths serve any routine here.
  Index call(const char* real_name, const char* complex_name, auto... arguments) const {
    std::array<char, 8> routine{};
    std::snprintf(routine.data(), routine.size(), "%c%s", element_letters[static_cast<size_t>(a_.element())],
                  is_complex(a_.element()) ? complex_name : real_name);
    const auto by_address = [](const auto& argument) -> const void* {
      if constexpr (std::is_pointer_v<std::decay_t<decltype(argument)>>) {
        return argument;
      } else {
        return &argument;
      }
    };
    using Routine = void(decltype(by_address(arguments))..., Index*, size_t, size_t);
    void* function =
        binding_.library.find(symbol_name(routine.data(), Interface::lapack, binding_.flavour).data());
    Index info = 0;
    reinterpret_cast<Routine*>(function)(by_address(arguments)..., &info, 1, 1);
    return info;
  }

  Index call(const char* name, const View& lower_triangle, auto... options) const {
    return call(name, name, lower_triangle.transposed ? 'U' : 'L', options..., lower_triangle.rows(),
                corner_of(lower_triangle), leading());
  }

  Index leading() const { return a_.storage.col_stride; }
  void solve(const View& triangle, const View& b) const {
    run_on_cpu(binding_, Triangular{Triangular::Action::solve, one, triangle, b});
  }

  void apply_q(Index reflectors, const View& c, bool adjoint) const {
    const char trans = adjoint == c.transposed ? 'N' : is_complex(a_.element()) ? 'C' : 'T';
    call("ormqr", "unmqr", c.transposed ? 'R' : 'L', trans, c.window.rows.size(), c.window.cols.size(),
         reflectors, corner_of(a_), leading(), corner_of(task_.list), corner_of(c), c.storage.col_stride,
         work_.memory, work_.elements);
  }

  // The columns that are done have the device's later exchanges in them, which the CPU may choose otherwise.
  Index finish_lu() const {
    const View& pivots = task_.list;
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

  Index finish_qr() const {
    const Index settled = std::min(done_.end, task_.list.rows());
    apply_q(settled, cols_of(a_, rest_), true);
    const View corner = block(a_, {settled, a_.rows()}, rest_);
    return call("geqrf", "geqrf", corner.rows(), corner.cols(), corner_of(corner), leading(),
                corner_of(rows_of(task_.list, {settled, settled})), work_.memory, work_.elements);
  }

  // getri would need a list that exchanges nothing, and no memory can be counted on. So: Y L = inverse(U),
  // for as many columns at a time as the caller's workspace holds.
  Index finish_lu_inverse(const View& corner) const {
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

  Index finish_a() const {
    const View corner = block(a_, rest_, rest_);
    switch (task_.kind) {
      case Kind::lu: return finish_lu();
      case Kind::qr: return finish_qr();
      case Kind::cholesky:
        run_on_cpu(binding_, product({minus_one, block(a_, rest_, done_), adjoint(block(a_, rest_, done_))},
                                     one, corner));
        return call("potrf", corner);
      case Kind::lu_inverse: return finish_lu_inverse(corner);
      case Kind::cholesky_inverse: return call("potri", corner);
      case Kind::triangular_inverse:
        return call("trtri", corner, a_.structure.diagonal == Diagonal::unit ? 'U' : 'N');
      default:
        return call("orgqr", "ungqr", a_.rows(), rest_.size(), std::min(rest_.size(), task_.list.rows()),
                    corner_of(a_), leading(), corner_of(task_.list), work_.memory, work_.elements);
    }
  }

  void finish_b() const {
    const Index n = a_.rows();
    if (task_.kind == Kind::apply_q) return apply_q(a_.cols(), b_, task_.adjoint);
    if (task_.kind == Kind::lu || task_.kind == Kind::lu_solve) {
      call("getrs", "getrs",
           !a_.transposed  ? 'N'
           : a_.conjugated ? 'C'
                           : 'T',
           n, b_.cols(), corner_of(a_), leading(), corner_of(task_.list), corner_of(b_),
           b_.storage.col_stride);
    } else {
      call("potrs", "potrs", a_.transposed ? 'U' : 'L', n, b_.cols(), corner_of(a_), leading(), corner_of(b_),
           b_.storage.col_stride);
    }
  }

  const Binding& binding_;
  const Task& task_;
  const View& a_;
  const Scratchpad& work_;
  Range done_;  // Of A's strands.
  Range rest_;
  View b_;  // The columns that remain.
};

}  // namespace

Index integer_at(const View& list, Index position) {
  const void* memory = list.storage.memory;
  return list.element() == Element::f64 ? static_cast<const Index*>(memory)[position]
                                        : static_cast<const std::int32_t*>(memory)[position];
}

void set_integer(const View& list, Index position, Index value) {
  std::memcpy(host_address(list.storage, position, 0), &value, size_of(list.element()));
}

void swap_rows(const View& a, const View& pivots, Range rows, bool backwards) {
  const auto swap = [](std::byte* x, std::byte* y, Index bytes) {
    std::array<std::byte, 512> held;
    for (Index done = 0; done < bytes && x != y; done += std::ssize(held)) {
      const Index size = std::min(bytes - done, std::ssize(held));
      std::memcpy(held.data(), x + done, size);
      std::memcpy(x + done, y + done, size);
      std::memcpy(y + done, held.data(), size);
    }
  };
  // The rows of a transposed view are contiguous. Otherwise each column is done while it is in the cache.
  const Index width = a.transposed ? a.cols() : 1;
  for (Index col = 0; col < a.cols(); col += width) {
    const auto place = [&](Index row) { return corner_of(block(a, {row, row + 1}, {col, col + 1})); };
    for (Index step = 0; step < rows.size(); ++step) {
      const Index row = backwards ? rows.end - 1 - step : rows.begin + step;
      swap(place(row), place(integer_at(pivots, row) - 1), width * size_of(a.element()));
    }
  }
}

Index finish_on_cpu(const Binding& binding, const Task& task, const Scratchpad& work,
                    const Progress& progress) {
  const InsideCpuBlas inside;
  return Remainder(binding, task, work, progress.strands).finish(progress.info);
}

}  // namespace offblas
