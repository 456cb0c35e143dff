// Multiplying and solving by a triangle. Halving leaves nearly all of the work to products.
#include "core/blas/routines.hpp"

namespace offblas {
namespace {

// Up to here, multiplying by the zeros of a triangle costs less than the launches that would avoid it.
constexpr Index most_filled_rows = 1024;

class TriangularRun {
 public:
  TriangularRun(Queue& queue, Types types)
      : queue_(queue),
        kernels_(queue.kernels(Program::invert, types)),
        block_size_(kernels_.tuning()["block_size"]),
        item_cols_(kernels_.tuning()["item_cols"]) {}

  void operator()(const Product& op) const { run(queue_, op); }

  void operator()(const Triangular& op) const {
    if (inverses_ == BufferId::none && repays_inverting(op)) return with_inverses(op)(op);
    if (is_one_product(op)) return multiply_as_product(op);
    if (op.a.rows() > block_size_) return halve_triangle(op, block_size_, *this);
    const Index groups = divide_up(op.b.cols(), item_cols_);
    if (op.action == Triangular::Action::multiply) {
      queue_.launch(kernels_["multiply_block"], groups, op.a, op.b, op.alpha);
    } else {
      const Index index =
          inverses_ == BufferId::none ? -1 : (op.a.window.rows.begin - first_row_) / block_size_;
      queue_.launch(kernels_["solve_block"], groups, op.a, op.b, op.alpha, inverses_, trusted_, index);
    }
  }

 private:
  bool is_one_product(const Triangular& op) const {
    return op.action == Triangular::Action::multiply && op.b.cols() >= block_size_ &&
           op.a.rows() <= most_filled_rows && op.b.bytes() <= queue_.scratch_limit();
  }

  // A product cannot work in place, so it reads a copy of B.
  void multiply_as_product(const Triangular& op) const {
    const View stored = op.b.transposed ? transposed(op.b) : op.b;
    const View copy = column_major(queue_.scratch(Scratch::triangle, stored.bytes()), stored.element(),
                                   stored.rows(), stored.cols(), stored.rows());
    run(queue_, Map{stored, copy, one});
    run(queue_,
        product({op.alpha, op.a, skipping_zeros(op.b.transposed ? transposed(copy) : copy, op.b.skips_zeros)},
                zero, op.b));
  }

  Index inverse_bytes(const View& a) const {
    return round_up(a.rows(), block_size_) * block_size_ * size_of(widened(a.element()));
  }

  // Inverting a block costs as much as substituting for as many columns as it has.
  bool repays_inverting(const Triangular& op) const {
    return op.action == Triangular::Action::solve && op.b.cols() >= block_size_ &&
           inverse_bytes(op.a) <= queue_.scratch_limit();
  }

  TriangularRun with_inverses(const Triangular& op) const {
    const Index blocks = divide_up(op.a.rows(), block_size_);
    TriangularRun solver = *this;
    solver.inverses_ = queue_.scratch(Scratch::triangle, inverse_bytes(op.a));
    solver.trusted_ = queue_.scratch(Scratch::verdicts, blocks * Index{sizeof(std::int32_t)});
    solver.first_row_ = op.a.window.rows.begin;
    queue_.launch(kernels_["invert_blocks"], blocks * block_size_ / item_cols_, op.a, solver.inverses_);
    queue_.launch(kernels_["judge_inverses"], blocks, op.a, solver.inverses_, solver.trusted_);
    return solver;
  }

  Queue& queue_;
  Kernels& kernels_;
  Index block_size_;
  Index item_cols_;
  BufferId inverses_{};
  BufferId trusted_{};
  Index first_row_ = 0;
};

}  // namespace

void run(Queue& queue, const Triangular& op) { TriangularRun(queue, types_of(op))(op); }

}  // namespace offblas
