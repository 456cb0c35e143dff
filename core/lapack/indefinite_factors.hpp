// The factors of an indefinite matrix on the device. An upper triangle is a lower one with its rows and
// columns reversed, so only that is worked on.
#pragma once

#include "core/lapack/algorithm.hpp"

namespace offblas {

class IndefiniteFactors {
 public:
  // `a` is a task's: the matrix, or LAPACK's factors of it.
  IndefiniteFactors(Workspace& workspace, const View& a);

  // Gives LAPACK's form to its two outputs, and keeps the pivots. Returns those as `straighten` takes them.
  std::vector<Index> factor(Context& context, Host& host, const View& factors, const View& pivots) const;

  // Either of these makes the factors ready to solve by: those just found, or the task's.
  void straighten(Queue& queue, Host& host, const std::vector<Index>& pivots) const;
  void load(Queue& queue, Host& host, const View& pivots) const;

  // X may be B.
  void solve(Context& context, const View& x, const View& b) const;
  void invert(Context& context, const View& inverse) const;

  // What each of those takes of the workspace, beyond the factors.
  Index bytes_to_factor() const;
  Index bytes_to_solve(Index cols) const { return matrix_bytes(l_.element(), l_.rows(), cols); }

 private:
  View as_lower(const View& triangle) const { return is_upper(a_) ? reversed(triangle) : triangle; }
  Index row_as_stored(Index row) const { return is_upper(a_) ? l_.rows() - 1 - row : row; }
  View across(const View& view) const {
    return l_.structure.mirror == Mirror::conjugate ? adjoint(view) : transposed(view);
  }
  View unit_triangle() const;

  std::vector<Index> in_the_other_order(const std::vector<Index>& pivots) const;
  std::vector<Index> eliminate(Context& context, Host& host) const;
  View solve_by_l(Queue& queue, Workspace& workspace, const View& b) const;
  void divide_by_d(Queue& queue, const View& b) const;

  View a_;
  View l_;  // Mirrored as A is. In the end P A P^T = L D L^H, and D's diagonal is in L's place.
  View beside_;
  View steps_;
};

}  // namespace offblas
