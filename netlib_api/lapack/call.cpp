// What LAPACK's contract asks of the host, before and after the device.
#include "netlib_api/lapack/call.hpp"

#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"
#include "netlib_api/lapack/remainder.hpp"

namespace offblas {
namespace {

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

bool fixes_a_column(const View& order) {
  for (Index i = 0; i < order.rows(); ++i) {
    if (integer_at(order, i) != 0) return true;
  }
  return false;
}

// A singular triangle makes these routines return at once, and a bad pivot is the library's to trip over.
// After the columns that a caller has fixed, the library's inner calls may gain.
bool is_for_the_library(const auto& /*task*/) { return false; }
bool is_for_the_library(const TriangularInverse& task) { return is_singular(task.a); }
bool is_for_the_library(const CholeskyInverse& task) { return is_singular(task.a); }
bool is_for_the_library(const LuInverse& task) { return is_singular(task.a) || !are_rows(task.pivots); }
bool is_for_the_library(const LuSolve& task) { return !are_rows(task.pivots); }
bool is_for_the_library(const PivotedQr& task) { return fixes_a_column(task.order); }
bool is_for_the_library(const PivotedSolve& task) { return fixes_a_column(task.order); }
bool is_for_the_library(const Condition& task) { return task.norm <= 0 || !std::isfinite(task.norm); }

// A task has at most one list of integers, which may be both an input and an output.
void for_each_list(Task& task, auto&& visit) {
  if (auto* inverse = std::get_if<LuInverse>(&task)) return visit(inverse->pivots, read_only);
  const auto if_of_integers = [&](View& view, Access access) {
    if (is_integer(view.element())) visit(view, access);
  };
  for_each_operand(task, if_of_integers);
}

// Before LAPACK 3.11, a size that single precision cannot hold was rounded to the nearest, and so maybe down.
void set_optimal_size(const LapackCall& call, Forward query) {
  query.function(query.state);
  if (is_double(matrix_of(call.task).element())) return;
  float& size = *static_cast<float*>(call.work.memory);
  if (size >= 0x1p24F) size = std::nextafter(size, INFINITY);
}

bool has_enough_work(const LapackCall& call, Forward query) {
  if (!call.work.is_below_documented) return true;
  query.function(query.state);
  const double optimal =
      load(static_cast<std::byte*>(call.work.memory), matrix_of(call.task).element()).real();
  return static_cast<double>(call.work.elements) >= optimal;
}

// No vector has failed to converge, and any may fill its whole column.
void set_counts(const Binding& binding, const LapackCall& call, Index count) {
  const Counts& counts = call.counts;
  if (counts.count != nullptr) set_integer(integers(binding, counts.count, 1), 0, count);
  for (Index i = 0; i < count && counts.failures != nullptr; ++i)
    set_integer(integers(binding, counts.failures, count), i, 0);
  for (Index i = 0; i < 2 * count && counts.supports != nullptr; ++i)
    set_integer(integers(binding, counts.supports, 2 * count), i,
                i % 2 == 0 ? 1 : matrix_of(call.task).rows());
}

}  // namespace

// Only a program that looked the name up at run time can call a routine that no library has.
bool has_library(const Binding& binding, void* info) {
  if (binding.next != nullptr) return true;
  std::fputs("offblas: the program called LAPACK, and none is installed\n", stderr);
  set_integer(integers(binding, info, 1), 0, -1);
  return false;
}

IntegerArrays integer_arrays(const LapackCall& call) {
  Task task = call.task;
  IntegerArray pivots;
  for_each_list(task, [&](const View& list, Access access) {
    pivots = {list.storage.memory,
              list.rows(),
              {access.reads || pivots.access.reads, access.writes || pivots.access.writes}};
  });
  const Counts& counts = call.counts;
  const Index n = matrix_of(task).rows();
  return {{{call.info, 1, write_only},
           {counts.count, 1, write_only},
           {counts.supports != nullptr ? counts.supports : counts.failures, 2 * n, write_only},
           {counts.work.memory, counts.work.elements, write_only},
           pivots}};
}

bool dispatch(const Binding& binding, const LapackCall& call, Forward forward, Forward query) {
  if (!has_library(binding, call.info)) return false;
  Task task = call.task;
  for_each_list(task, [&](View& list, Access /*access*/) {
    list = integers(binding, list.storage.memory, list.rows());
  });
  const auto is_special = [](const auto& each) { return is_for_the_library(each); };
  if (is_large(binding, task) && (std::visit(is_special, task) || !has_enough_work(call, query))) {
    forward.function(forward.state);
    return false;
  }

  const View info = integers(binding, call.info, 1);
  Progress progress;
  Binding finishing = binding;
  finishing.finish_task = {[](const Binding& own, const Task& part, const Progress& done) {
                             return finish_on_cpu(
                                 own, part, *static_cast<const Scratchpad*>(own.finish_task.state), done);
                           },
                           &call.work};
  if (dispatch(finishing, task, forward, call.info, progress)) return false;
  Index outcome = progress.is_complete ? progress.info : finish_on_cpu(binding, task, call.work, progress);
  if (const auto* inverse = std::get_if<LuInverse>(&task))
    swap_rows(transposed(inverse->a), inverse->pivots, {0, inverse->pivots.rows()}, true);
  if (std::holds_alternative<PivotedCholesky>(task) && progress.count < matrix_of(task).rows()) outcome = 1;
  if (call.work.memory != nullptr) set_optimal_size(call, query);
  set_counts(binding, call, progress.count);
  set_integer(info, 0, outcome);
  return true;
}

void dispatch(const Binding& binding, const LapackSolve& call, Forward forward, Forward /*query*/) {
  if (!has_library(binding, call.info)) return;
  if (is_singular(call.op.a)) return forward.function(forward.state);
  if (!dispatch(binding, call.op, forward)) set_integer(integers(binding, call.info, 1), 0, 0);
}

void dispatch(const Binding& binding, const LinpackCall& call, Forward forward, Forward /*query*/) {
  if (!has_library(binding, call.rank)) return;
  const std::int32_t no_info = 0;
  Progress progress;
  if (!dispatch(binding, call.task, forward, &no_info, progress))
    set_integer(integers(binding, call.rank, 1), 0, progress.count);
}

}  // namespace offblas
