// What the families' algorithms share. Each step enqueues its kernels and returns without waiting for them.
#pragma once

#include "core/blas/routines.hpp"
#include "core/lapack/own_lapack.hpp"
#include "core/lapack/task.hpp"
#include "core/lapack/workspace.hpp"

namespace offblas {

// What the panel kernels tell the host. It starts as zeros; kernels/status.cl lays it out alike.
struct Status {
  std::int32_t info;
  std::int32_t stalled;  // The work-groups of a panel waited for each other in vain.
};

// How a task with strands overlaps its work with the link. For any other, this does nothing.
class Feed {
 public:
  // Each returns once that many leading columns are on the device. Other operands are there before any.
  virtual void need_a(Index /*cols*/) {}
  virtual void need_b(Index /*cols*/) {}

  // That many strands are final once the kernels so far have run.
  virtual void deliver(Index /*strands*/) {}

  // Whether the matrix has turned out not to be positive definite.
  virtual bool has_stopped() const { return false; }

 protected:
  ~Feed() = default;
};

// An algorithm throws this for an input that is for the program's own LAPACK.
struct Declined : std::exception {};

// How a task without strands takes steps on the host. A transfer follows all the kernels so far.
class Host {
 public:
  // Throws Declined if a kernel has set `info`. A rehearsal leaves `to` as it is, so that is to hold an
  // answer with which the algorithm goes its usual way.
  virtual void fetch(BufferId buffer, Index offset, std::span<std::byte> to) = 0;
  virtual void put(BufferId buffer, Index offset, std::span<const std::byte> from) = 0;

  // Takes a step with the program's own LAPACK, on the program's own thread. Throws Declined if that returns
  // false. A rehearsal leaves it out.
  using Step = std::function<bool(const OwnLapack&)>;
  virtual void with_lapack(const Step& step) = 0;

  // This part of an output is to reach host memory at the end.
  virtual void keep(const View& result) = 0;

 protected:
  ~Host() = default;
};

struct Context {
  Queue& queue;
  Feed& feed;
  Workspace workspace;
  BufferId status;
};

Index workspace_bytes_of(const Task& task);

// Right sides are taken this many at a time, so that the first go down while the last come up.
inline constexpr Index right_side_cols = 4096;

// Ends a task with strands: delivers A's, and has `transform` work on B's.
void finish_strands(Context& context, const Strands& strands,
                    const std::function<void(const View&)>& transform = {});

// Gives the stored part of `to` the values of `from`, zeros and ones included, with each column times its
// element of `weights`, and all times two to the `exponent`.
void assign(Queue& queue, const View& to, const View& from, const std::optional<View>& weights = {},
            int exponent = 0);

// Column j of `to` becomes the column of a real matrix that element j of `order` names.
void gather(Queue& queue, const View& to, const View& from, const View& order);

// Row i of `to` becomes the row of `from` that element i of a real list names.
void pick_rows(Queue& queue, const View& to, const View& from, const View& order);

void reverse_rows(Queue& queue, const View& a);

inline void solve(Queue& queue, const View& triangle, const View& b) {
  run(queue, Triangular{Triangular::Action::solve, one, triangle, b});
}

// The same block, with its own diagonal for that of its storage.
constexpr View rebased(View view) {
  Box& window = view.window;
  view.storage.offset = view.storage.index(window.rows.begin, window.cols.begin);
  window = {{0, window.rows.size()}, {0, window.cols.size()}};
  return view;
}

// The memory that a view begins at, as a dense matrix of another shape.
constexpr View reshaped(const View& whole, Index rows, Index cols) {
  View view = rebased(whole);
  view.storage.col_stride = rows;
  view.window = {{0, rows}, {0, cols}};
  return view;
}

// An upper triangle and so many diagonals below it, with zeros under those.
constexpr View with_subdiagonals(View view, Index count) {
  (view.transposed ? view.structure.above : view.structure.below) = count;
  return view;
}

// These three give views that only the kernels of Program::assign may have. The first is all zeros.
constexpr View zeros(View view) {
  view.structure = {-1, -1};
  return view;
}

constexpr View diagonal_of(const View& matrix) {
  View view = rebased(matrix);
  view.storage.row_stride += view.storage.col_stride;
  view.window = {{0, std::min(view.rows(), view.cols())}, {0, 1}};
  return view;
}

// A whole square matrix, from its last row and column to its first.
constexpr View reversed(View view) {
  Storage& storage = view.storage;
  storage.offset = storage.index(view.rows() - 1, view.cols() - 1);
  storage.row_stride = -storage.row_stride;
  storage.col_stride = -storage.col_stride;
  std::swap(view.structure.below, view.structure.above);
  return view;
}

inline Kernel& assign_kernel(const Queue& queue, const View& view, std::string_view name) {
  return queue.kernels(Program::assign, {view.element(), view.element()})[name];
}

inline Kernels& schur_kernels(const Queue& queue, const View& a) {
  return queue.kernels(Program::schur, {a.element(), a.element()});
}

// The steps of one family that others build on.
void factor_cholesky(Context& context, const View& a);
void solve_by_cholesky(Queue& queue, const View& factor, const View& b);
void solve_without_pivots(Queue& queue, const View& lu, const View& b);
void factor_qr(Context& context, const View& a, const View& tau, Index settled = 0);
void apply_q(Context& context, const View& reflectors, const View& tau, const View& c, bool adjoint);
void multiply_by_q(Context& context, const View& c, const View& reflectors, const View& tau);  // C = C Q.

// Q^H times right sides, at some more launches for the sake of their digits.
void project(Context& context, const View& reflectors, const View& tau, const View& data);

// What the last three take of the workspace, for so many reflectors and columns to apply them to.
Index reflection_bytes(Element element, Index rows, Index reflectors, Index cols);

}  // namespace offblas
