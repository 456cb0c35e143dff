// What LAPACK's contract asks of the host, before and after the device.
#include "netlib_api/lapack_call.hpp"

#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"
#include "netlib_api/cpu_lapack.hpp"

namespace offblas {
namespace {

using Kind = Task::Kind;

bool is_singular(const View& triangle) {
  if (triangle.structure.diagonal == Diagonal::unit) return false;
  for (Index i = 0; i < triangle.rows(); ++i) {
    if (load(host_address(triangle.storage, i, i), triangle.element()) == 0.0) return true;
  }
  return false;
}

bool are_rows(const View& pivots) {
  for (Index i = 0; i < pivots.rows(); ++i) {
    const Index pivot = integer_at(pivots, i);
    if (pivot < 1 || pivot > pivots.rows()) return false;
  }
  return true;
}

// A singular triangle makes these routines return at once, and a bad pivot is the library's to trip over.
bool is_for_the_library(const Task& task) {
  const bool inverts = task.kind == Kind::lu_inverse || task.kind == Kind::cholesky_inverse ||
                       task.kind == Kind::triangular_inverse;
  const bool reads_pivots = task.kind == Kind::lu_inverse || task.kind == Kind::lu_solve;
  return (inverts && is_singular(task.a)) || (reads_pivots && !are_rows(task.list));
}

View integers(const Binding& binding, void* memory, Index count) {
  return column_major(memory, binding.wide ? Element::f64 : Element::f32, count, 1, 0);
}

// Only a program that looked the name up at run time can call a routine that no library has.
bool has_library(const Binding& binding, void* info) {
  if (binding.next != nullptr) return true;
  std::fputs("offblas: the program called LAPACK, and none is installed\n", stderr);
  set_integer(integers(binding, info, 1), 0, -1);
  return false;
}

bool has_pivots(const Task& task) {
  return task.kind == Kind::lu || task.kind == Kind::lu_solve || task.kind == Kind::lu_inverse;
}

// Before LAPACK 3.11, a size that single precision cannot hold was rounded to the nearest, and so maybe down.
void set_optimal_size(const LapackCall& call, Forward query) {
  query.function(query.state);
  if (is_double(call.task.a.element())) return;
  float& size = *static_cast<float*>(call.work.memory);
  if (size >= 0x1p24F) size = std::nextafter(size, INFINITY);
}

}  // namespace

IntegerArrays integer_arrays(const LapackCall& call) {
  const Task& task = call.task;
  return {{{call.info, 1, {false, true}},
           {has_pivots(task) ? task.list.storage.memory : nullptr,
            task.list.rows(),
            {!task.writes_list(), task.writes_list()}}}};
}

void dispatch(const Binding& binding, const LapackCall& call, Forward forward, Forward query) {
  if (!has_library(binding, call.info)) return;
  Task task = call.task;
  if (has_pivots(task)) task.list = integers(binding, task.list.storage.memory, task.list.rows());
  if (flops(task) >= *binding.least_flops && flops(task) > 0 && is_for_the_library(task))
    return forward.function(forward.state);

  const View info = integers(binding, call.info, 1);
  Progress progress;
  if (dispatch(binding, task, forward, call.info, progress)) return;
  const Index outcome =
      progress.is_complete ? progress.info : finish_on_cpu(binding, task, call.work, progress);
  if (task.kind == Kind::lu_inverse) swap_rows(transposed(task.a), task.list, {0, task.list.rows()}, true);
  if (call.work.memory != nullptr) set_optimal_size(call, query);
  set_integer(info, 0, outcome);
}

void dispatch(const Binding& binding, const LapackSolve& call, Forward forward, Forward /*query*/) {
  if (!has_library(binding, call.info)) return;
  if (is_singular(call.op.a)) return forward.function(forward.state);
  if (!dispatch(binding, call.op, forward)) set_integer(integers(binding, call.info, 1), 0, 0);
}

}  // namespace offblas
