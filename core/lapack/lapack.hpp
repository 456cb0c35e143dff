// The tasks, on views of device buffers. Each enqueues its kernels and returns without waiting for them.
#pragma once

#include "core/blas/routines.hpp"
#include "core/task.hpp"

namespace offblas {

// What the panel kernels tell the host. It starts as zeros; kernels/panel.cl lays it out alike.
struct Status {
  std::int32_t info;
  std::int32_t stalled;  // The work-groups of a panel waited for each other in vain.
  std::uint32_t arrivals;
};

// How a task overlaps its work with the link.
class Feed {
 public:
  // Each returns once that many leading columns are on the device. The list is there before any.
  virtual void need_a(Index cols) = 0;
  virtual void need_b(Index cols) = 0;

  // That many strands are final once the kernels so far have run.
  virtual void deliver(Index strands) = 0;

  // Whether the matrix has turned out not to be positive definite.
  virtual bool has_stopped() const = 0;

 protected:
  ~Feed() = default;
};

// Device memory for the matrices that live as long as a step. Passing it by value frees them afterwards.
class Workspace {
 public:
  Workspace(BufferId buffer, Element element) : buffer_(buffer), element_(element) {}

  static Index elements(Index rows, Index cols) { return round_up(rows, alignment) * cols; }

  View take(Index rows, Index cols) {
    View view = column_major(buffer_, element_, rows, cols, round_up(rows, alignment));
    view.storage.offset = std::exchange(used_, used_ + elements(rows, cols));
    return view;
  }

 private:
  static constexpr Index alignment = 16;
  BufferId buffer_;
  Element element_;
  Index used_ = 0;
};

Index workspace_bytes(const Task& task);
Programs programs_for(const Task& task);

// What the algorithms share.
struct Context {
  Queue& queue;
  Feed& feed;
  Workspace workspace;
  BufferId status;
  std::uint32_t arrivals = 0;  // What Status will have once the kernels so far have run.
};

void run(Context& context, const Task& task);

// The algorithms, between which run() chooses.
void factor_lu(Context& context, const View& a, const View& pivots);
void solve_by_lu(Queue& queue, const View& factors, const View& pivots, const View& b);
void factor_cholesky(Context& context, const View& a);
void solve_by_cholesky(Queue& queue, const View& factor, const View& b);
void factor_qr(Context& context, const View& a, const View& tau, Index settled);
void apply_q(Context& context, const View& reflectors, const View& tau, const View& c, bool adjoint);
void form_q(Context& context, const View& a, const View& tau);
void invert_triangle(Context& context, const View& l, bool is_result);
void invert_by_lu(Context& context, const View& a);
void invert_by_cholesky(Context& context, const View& l);

// What they take of the workspace.
Index reflection_elements(Index rows, Index reflectors, Index cols);
Index triangle_inversion_elements(Index n);

// Their small steps. This one gives the stored part of `to` the values of `from`, zeros and ones included,
// with each column times its element of `weights`.
void assign(Queue& queue, const View& to, const View& from, const std::optional<View>& weights = {});

inline void solve(Queue& queue, const View& triangle, const View& b) {
  run(queue, Triangular{Triangular::Action::solve, one, triangle, b});
}

// The identity, in the place of `view`.
constexpr View identity(View view) {
  view.structure = {0, 0, Mirror::none, Diagonal::unit};
  return view;
}

// The widest panel of `program`, and factoring one, as kernels/panel.cl describes. It begins at element
// (`first`, `first`) of its matrix, and its list at element `first` of the whole.
Index panel_cols(const Queue& queue, Program program);
void factor_panel(Context& context, Program program, const View& panel, const View& list, Index first);

}  // namespace offblas
