// The eigenvalues of a real tridiagonal matrix, or the singular values of a bidiagonal one, and their
// vectors.
#pragma once

#include "core/lapack/merge_plan.hpp"
#include "core/lapack/two_sided.hpp"

namespace offblas {

class BandSolver {
 public:
  enum class Shape : std::uint8_t { tridiagonal, bidiagonal };

  // Eigenvectors count as right ones, and left ones come only with those.
  enum class Vectors : std::uint8_t { none, right, both };

  BandSolver(Workspace& workspace, Shape shape, Index n, Vectors wanted);

  // Eigenvalues rise, and singular values fall. The band's largest element must be near one, or zero.
  std::vector<double> solve(Queue& queue, Host& host, const Band& band);

  // Gives the columns of `to` the vectors of the values from number `first` on.
  void copy_vectors(Queue& queue, const View& to, bool left, Index first = 0) const;

 private:
  struct Level;

  double rank_of(double value) const { return is_bidiagonal_ ? -value : value; }
  std::vector<double> bisect(Queue& queue, Host& host, const Band& band) const;
  std::vector<double> divide_and_conquer(Queue& queue, Host& host, const Band& band);
  void mix(Queue& queue, const Level& level, View& vectors, bool left);

  bool is_bidiagonal_;
  Vectors wanted_;
  Index n_;
  Index size_;  // A bidiagonal matrix gets a column of zeros, so that every part of it has a null vector.
  View band_;
  View plan_;
  View notes_;
  View order_;
  View right_;
  View left_;
  View mix_;
  View spare_;
};

}  // namespace offblas
