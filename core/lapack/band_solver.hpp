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

  // Its steps also use what is then left of the workspace, up to peak_bytes().
  BandSolver(Workspace& workspace, Shape shape, Index n, Vectors wanted);
  Index peak_bytes() const;

  // Eigenvalues rise, and singular values fall. The band's largest element must be near one, or zero.
  std::vector<double> solve(Queue& queue, Host& host, const Band& band);

  // Gives the columns of `to` the vectors of the values from number `first` on.
  void copy_vectors(Queue& queue, const View& to, bool left, Index first = 0) const;

 private:
  struct Level;

  double rank_of(double value) const { return is_bidiagonal_ ? -value : value; }
  std::vector<double> bisect(Queue& queue, Host& host, const Band& band) const;
  std::vector<double> divide_and_conquer(Queue& queue, Host& host, const Band& band);
  View take_spare(Workspace& workspace) const;
  View take_slab(Workspace& workspace, const Level& level) const;
  void join(Queue& queue, Workspace workspace, const Level& level, bool left, const View& old,
            const View& fresh) const;
  void mix(Queue& queue, Workspace workspace, const Level& level, bool left, const View& old,
           const View& columns, Index first, const View& fresh) const;

  const Workspace& workspace_;
  bool is_bidiagonal_;
  Vectors wanted_;
  Index n_;
  Index size_;  // A bidiagonal matrix gets a column of zeros, so that every part of it has a null vector.
  View band_;
  View plan_;
  View notes_;
  View order_;

  // The vectors of the two halves. A column holds only the rows of its own join.
  View right_;
  View left_;
};

}  // namespace offblas
