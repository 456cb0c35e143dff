// Balancing, the Hessenberg form, the QR iteration, and back with the vectors.
#include <numeric>

#include "core/lapack/balance.hpp"
#include "core/lapack/eigenvectors.hpp"
#include "core/lapack/grading.hpp"
#include "core/lapack/qr_iteration.hpp"

namespace offblas {
namespace {

// LAPACK's drivers scale a matrix that lies further from one than about this, each in its own way.
void require_moderate(const Scaling& scaling, Queue& queue, Host& host, const View& a) {
  if (std::abs(scaling.exponent_of(queue, host, a)) > (is_double(a.element()) ? 450 : 36)) throw Declined();
}

void keep_spectrum(Host& host, const Spectrum& spectrum, const std::vector<Complex64>& values) {
  HostMatrix list(spectrum.values);
  std::vector<double> imaginary_parts;
  for (Index row = 0; row < std::ssize(values); ++row) {
    list.set(row, 0, values[row]);
    if (!spectrum.imaginary_parts.window.empty()) imaginary_parts.push_back(values[row].imag());
  }
  list.upload(host);
  host.keep(spectrum.values);
  keep_values(host, spectrum.imaginary_parts, imaginary_parts, 0);
}

void keep_copy(const Scaling& scaling, Queue& queue, Host& host, const View& to, const View& from) {
  if (to.window.empty()) return;
  assign(queue, to, from);
  scaling.keep_if_finite(queue, host, to);
}

struct SchurMemory {
  SchurMemory(Workspace& workspace, Index n, Index z_rows, bool finds_the_form)
      : scaling(workspace),
        iteration(workspace, n, z_rows, finds_the_form),
        tau(workspace.take(n - 1, 1)),
        list(workspace.take_real(n, 1)) {}

  SchurMemory(Workspace& workspace, const HessenbergSchur& task)
      : SchurMemory(workspace, task.a.rows(), task.z.rows(), !task.form.window.empty()) {}

  SchurMemory(Workspace& workspace, const GeneralEigen& task)
      : SchurMemory(workspace, task.a.rows(), task.needs_z() ? task.a.rows() : 0, task.needs_form()) {}

  Scaling scaling;
  QrIteration iteration;
  View tau;
  View list;
};

Grading grading_for(Workspace& workspace, const HessenbergSchur& task) {
  const View part = block(task.a, task.active, task.active);
  return {workspace, part.rows(), part.cols(), spread_for_spectra(part)};
}

Hessenberg reduction_of(const SchurMemory& memory, Range active) {
  return {memory.iteration.h(), active, memory.iteration.h(), memory.tau, true};
}

// Leaves the balanced matrix in H.
Balance balanced(const GeneralEigen& task, Context& context, Host& host, const SchurMemory& memory) {
  Queue& queue = context.queue;
  const View copy = Workspace(context.workspace).take(task.a.rows(), task.a.rows());
  require_moderate(memory.scaling, queue, host, task.a);
  assign(queue, copy, task.a);
  Balance balance(queue, host, copy, memory.list, task.permutes, task.scales);
  assign(queue, memory.iteration.h(), copy);
  if (task.summary.window.empty()) return balance;
  const Range active = balance.active();
  keep_values(host, task.balance, balance.record(), 0);
  keep_values(host, task.summary,
              {static_cast<double>(active.begin + 1), static_cast<double>(active.end),
               std::ranges::max(column_norms(queue, host, copy, NormKind::sum, memory.list))},
              0);
  return balance;
}

// Of the Schur form to come, from the balanced matrix. That form's own error is about epsilon times the
// Frobenius norm. This takes each column as only as large as the least, so a small block keeps its digits.
Rounding rounding_of(Queue& queue, Host& host, const SchurMemory& memory, Range active) {
  const View part = block(memory.iteration.h(), active, active);
  const double least = std::ranges::min(column_norms(queue, host, part, NormKind::euclidean, memory.list));
  if (least == 0) return {};
  return {active, std::ilogb(least * std::sqrt(active.size()))};
}

void reduce(Context& context, Host& host, const SchurMemory& memory, Range active) {
  const View& h = memory.iteration.h();
  const View& z = memory.iteration.z();
  if (active.size() < 2) return z.window.empty() ? void() : assign(context.queue, z, identity(z));
  const Workspace before = context.workspace;
  reduction_of(memory, active).run(context, host);
  context.workspace = before;
  if (!z.window.empty()) FormHessenbergQ{h, active, memory.tau, z}.run(context, host);
  assign(context.queue, h, with_subdiagonals(h, 1));
}

}  // namespace

Index HessenbergSchur::workspace_bytes() const {
  Workspace measure(a.element());
  const SchurMemory memory(measure, *this);
  grading_for(measure, *this);
  return measure.used_bytes();
}

Index HessenbergSchur::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  const SchurMemory memory(context.workspace, *this);
  const QrIteration& iteration = memory.iteration;
  const View own_z = cols_of(iteration.z(), old_z.window.empty() ? Range{0, z.cols()} : active);
  assign(queue, iteration.h(), with_subdiagonals(a, 1));
  require_moderate(memory.scaling, queue, host, iteration.h());
  grading_for(context.workspace, *this).exponent_if_even(queue, host, block(iteration.h(), active, active));
  if (!z.window.empty()) assign(queue, own_z, old_z.window.empty() ? identity(own_z) : old_z);
  keep_spectrum(host, spectrum, iteration.run(queue, host, active));
  keep_copy(memory.scaling, queue, host, form, iteration.h());
  keep_copy(memory.scaling, queue, host, z, own_z);
  return 0;
}

Index GeneralEigen::workspace_bytes() const {
  Workspace measure(a.element());
  const SchurMemory memory(measure, *this);
  const Index to_reduce = measure.used_bytes() + reduction_of(memory, {0, a.rows()}).workspace_bytes();
  if (has_vectors()) const Eigenvectors vectors(measure, a.rows());
  return std::max(to_reduce, measure.used_bytes());
}

Index GeneralEigen::run(Context& context, Host& host) const {
  Queue& queue = context.queue;
  const SchurMemory memory(context.workspace, *this);
  const QrIteration& iteration = memory.iteration;
  const Balance way = balanced(*this, context, host, memory);
  const Rounding rounding = has_vectors() ? rounding_of(queue, host, memory, way.active()) : Rounding{};
  reduce(context, host, memory, way.active());
  keep_spectrum(host, spectrum, iteration.run(queue, host, way.active()));
  keep_copy(memory.scaling, queue, host, form, iteration.h());
  if (!z.window.empty()) {
    way.upload_way_back(host, memory.list, false);
    pick_rows(queue, z, iteration.z(), memory.list);
    memory.scaling.keep_if_finite(queue, host, z);
  }
  if (!has_vectors()) return 0;
  const Eigenvectors vectors(context.workspace, a.rows());
  for (const bool are_left : {true, false}) {
    const View& to = are_left ? left : right;
    if (to.window.empty()) continue;
    way.upload_way_back(host, vectors.way_back(), are_left);
    vectors.find(queue, host, iteration.h(), rounding, iteration.z(), are_left, to);
  }
  return 0;
}

Index SchurTrial::workspace_bytes() const {
  Workspace measure(a.element());
  const QrIteration iteration(measure, a.rows(), a.rows(), true);
  const Eigenvectors eigenvectors(measure, a.rows());
  return measure.used_bytes();
}

Index SchurTrial::run(Context& context, Host& host) const {
  constexpr Index shifts = 24;  // More than a chain has.
  constexpr Index reversed_rows = 5;
  Queue& queue = context.queue;
  const Index n = a.rows();
  const QrIteration iteration(context.workspace, n, n, true);
  const Eigenvectors eigenvectors(context.workspace, n);
  assign(queue, iteration.h(), a);
  assign(queue, iteration.z(), identity(a));
  HostMatrix way(eigenvectors.way_back());
  for (Index row = 0; row < n; ++row) way.set(row, 0, static_cast<double>(row));
  way.upload(host);
  eigenvectors.find(queue, host, t, {{0, n}}, iteration.z(), false, vectors);

  iteration.sweep(queue, host, {0, n}, std::vector<Complex64>(shifts, 0.5));
  QrIteration::Window window = iteration.survey(queue, host, {0, n}, reversed_rows);
  const HostMatrix before = window.h;
  const Index size = window.rows.size();
  const auto opposite = [&](Index row) { return row == 0 ? 0 : size - row; };
  for (Index col = 0; col < size; ++col) {
    for (Index row = 0; row < size; ++row) window.h.set(row, col, before.value(opposite(row), opposite(col)));
    window.h.set(opposite(col), size + col, 1);
  }
  iteration.transform(queue, host, window);
  for (const auto& [to, from] : {std::pair{swept, iteration.h()}, {z, iteration.z()}}) {
    assign(queue, to, from);
    host.keep(to);
  }
  return 0;
}

}  // namespace offblas
