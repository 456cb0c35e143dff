// Halving the longer side leaves all but small equations to products. The program's own LAPACK solves those.
#include "core/lapack/quasi_triangle.hpp"
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

constexpr Index most_host_rows = 64;
constexpr Index pitch = most_host_rows + 1;

struct SylvesterMemory {
  SylvesterMemory(Workspace& workspace, const Sylvester& task)
      : scaling(workspace),
        list(workspace.take(std::max(task.a.rows(), task.b.rows()), 1)),
        exchange(reshaped(workspace.take(3 * pitch * pitch, 1), pitch, 3 * pitch)) {}

  Scaling scaling;
  View list;
  View exchange;  // Blocks of C, A and B, side by side.
};

constexpr View as_stored(View view) {
  view.transposed = view.conjugated = false;
  return view;
}

constexpr char letter_for(const View& view) { return !view.transposed ? 'N' : view.conjugated ? 'C' : 'T'; }

class SylvesterHalving {
 public:
  SylvesterHalving(Queue& queue, Host& host, const Sylvester& task, const SylvesterMemory& memory)
      : queue_(queue),
        host_(host),
        task_(task),
        exchange_(memory.exchange),
        a_(queue, host, as_stored(task.a), memory.list),
        b_(queue, host, as_stored(task.b), memory.list),
        exponent_(std::max(memory.scaling.exponent_of(queue, host, a_.matrix()),
                           memory.scaling.exponent_of(queue, host, b_.matrix()))) {
    if (std::abs(exponent_) > roomy_exponent(task.a.element()) / 2) throw Declined();
    assign(queue, exchange_, zeros(exchange_));
  }

  void solve(Range rows, Range cols) const {
    const View& x = task_.x;
    if (std::max(rows.size(), cols.size()) <= most_host_rows) return solve_on_the_host(rows, cols);
    if (rows.size() >= cols.size()) {
      auto [bound, free] = a_.halves(rows);
      if (task_.a.transposed) std::swap(bound, free);
      solve(free, cols);
      run(queue_, product({minus_one, block(task_.a, bound, free), block(x, free, cols)}, one,
                          block(x, bound, cols)));
      solve(bound, cols);
    } else {
      auto [free, bound] = b_.halves(cols);
      if (task_.b.transposed) std::swap(bound, free);
      solve(rows, free);
      run(queue_,
          product({task_.sign > 0 ? minus_one : one, block(x, rows, free), block(task_.b, free, bound)}, one,
                  block(x, rows, bound)));
      solve(rows, bound);
    }
  }

 private:
  // trsyl perturbs eigenvalues that are close beside the largest element of A and B. So A gets one more row,
  // with a larger element than those and nothing to solve, and it objects wherever it would to the whole.
  void solve_on_the_host(Range rows, Range cols) const {
    const Index m = rows.size();
    const Index n = cols.size();
    const auto place = [&](Index number, Index height, Index width) {
      return block(exchange_, {0, height}, Range{0, width}.shifted(number * pitch));
    };
    assign(queue_, place(0, m, n), block(task_.x, rows, cols));
    assign(queue_, place(1, m, m), block(a_.matrix(), rows, rows));
    assign(queue_, place(2, n, n), block(b_.matrix(), cols, cols));
    HostMatrix all(exchange_);
    all.download(host_);
    HostMatrix x(place(0, m + 1, n));
    for (Index col = 0; col < n; ++col) std::memcpy(x.at(0, col), all.at(0, col), m * size_of(x.element()));
    for (Index i = 0; i < m; ++i) {
      all.set(m, pitch + i, 0);
      all.set(i, pitch + m, 0);
    }
    all.set(m, pitch + m, std::ldexp(1.0, exponent_ + 3));
    host_.with_lapack([&](const OwnLapack& lapack) {
      HostMatrix scale(real_part_of(x.element()), 1, 1);
      Index info = 0;
      return lapack(x.element(), "trsyl", letter_for(task_.a), letter_for(task_.b), task_.sign, m + 1, n,
                    all.at(0, pitch), pitch, all.at(0, 2 * pitch), pitch, x.at(0, 0), pitch, scale.at(0, 0),
                    &info) &&
             info == 0 && scale.get(0) == 1;
    });
    x.upload(host_);
    assign(queue_, block(task_.x, rows, cols), place(0, m, n));
  }

  Queue& queue_;
  Host& host_;
  const Sylvester& task_;
  View exchange_;
  QuasiTriangle a_;
  QuasiTriangle b_;
  int exponent_;
};

}  // namespace

Index Sylvester::workspace_bytes() const {
  Workspace measure(a.element());
  const SylvesterMemory memory(measure, *this);
  return measure.used_bytes();
}

Index Sylvester::run(Context& context, Host& host) const {
  const SylvesterMemory memory(context.workspace, *this);
  assign(context.queue, x, c);
  SylvesterHalving(context.queue, host, *this, memory).solve({0, x.rows()}, {0, x.cols()});
  if (memory.scaling.exponent_of(context.queue, host, x) > roomy_exponent(a.element()) / 2) throw Declined();
  host.keep(x);
  keep_values(host, scale, {1}, 0);
  return 0;
}

}  // namespace offblas
