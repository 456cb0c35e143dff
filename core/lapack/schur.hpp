// A = Z T Z^H with T triangular, and the eigenvalues and vectors of any square matrix. A real T has a
// standard block of two rows for each pair of conjugate eigenvalues, of which the first is above the real
// axis.
#pragma once

#include "core/lapack/hessenberg.hpp"

namespace offblas {

// Unless there is a second list for their imaginary parts, the first is complex.
struct Spectrum {
  View values;
  View imaginary_parts{};
};

// Most of that time is the host's, in the windows that it deflates.
constexpr Cost cost_of_iterating(const View& active, bool has_form) {
  const double n = rows_in(active);
  const double multiply_adds = (has_form ? 8 : 3) * n * n * n;
  return {multiply_adds, 0.07, (is_complex(active.element()) ? 1e-4 : 5e-5) * n, multiply_adds / 40};
}

// From a Hessenberg matrix that is a triangle outside its `active` rows and columns.
struct HessenbergSchur {
  View a;
  Range active;
  Spectrum spectrum;
  View form{};
  View z{};  // Its active rows and columns, if there is an old one. Otherwise it starts as the identity.
  View old_z{};

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.spectrum.values, write_only);
    visit(task.spectrum.imaginary_parts, write_only);
    visit(task.form, write_only);
    visit(task.z, write_only);
    visit(task.a, read_only);
    visit(task.old_z, read_only);
  }

  constexpr Cost cost() const {
    if (active.size() < 2) return {};
    return cost_of_iterating(block(a, active, active), !form.window.empty());
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

// Every output but the spectrum may be absent.
struct GeneralEigen {
  enum class Summary : std::uint8_t { first_active, last_active, norm, count };

  View a;
  Spectrum spectrum;

  // A column for each eigenvalue. They may be complex though A is not; otherwise a pair has a column of real
  // parts and one of imaginary parts.
  View left{};
  View right{};

  View form{};  // Of the balanced matrix.
  View z{};     // Only if that is not scaled.

  bool permutes = true;
  bool scales = true;
  View balance{};  // What gebal gives as `scale`,
  View summary{};  // and a real element for each of Summary, with the 1-norm of the balanced matrix.

  static constexpr void operands(auto& task, auto&& visit) {
    for (auto* output : {&task.spectrum.values, &task.spectrum.imaginary_parts, &task.left, &task.right,
                         &task.form, &task.z, &task.balance, &task.summary})
      visit(*output, write_only);
    visit(task.a, read_only);
  }

  constexpr bool has_vectors() const { return !left.window.empty() || !right.window.empty(); }
  constexpr bool needs_z() const { return has_vectors() || !z.window.empty(); }
  constexpr bool needs_form() const { return has_vectors() || !form.window.empty(); }

  constexpr Cost cost() const {
    if (a.rows() < 2) return {};
    const Cost reducing = Hessenberg{a, {0, a.rows()}}.cost();
    const Cost iterating = cost_of_iterating(a, needs_form());
    const double of_vectors = 2 * rows_in(a) * rows_in(a) * (cols_in(left) + cols_in(right)) / 3;
    return {reducing.multiply_adds + iterating.multiply_adds + of_vectors, iterating.cpu_efficiency,
            reducing.chain_seconds + iterating.chain_seconds,
            reducing.swept_elements + iterating.swept_elements};
  }

  Index workspace_bytes() const;
  constexpr Index host_bytes() const { return a.bytes(); }
  Index run(Context& context, Host& host) const;
};

// For vetting, which has no LAPACK to call: the kernels of those two, by themselves. A Hessenberg matrix
// takes one sweep and has its last rows reversed, to give Z^H A Z. A Schur form gets its right eigenvectors.
struct SchurTrial {
  View a;
  View t;
  View swept;
  View z;
  View vectors;

  static constexpr void operands(auto& task, auto&& visit) {
    for (auto* output : {&task.swept, &task.z, &task.vectors}) visit(*output, write_only);
    visit(task.a, read_only);
    visit(task.t, read_only);
  }

  constexpr Cost cost() const { return cost_of_iterating(a, true); }
  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
