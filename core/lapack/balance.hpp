// Balancing a matrix as gebal does: a permutation sets apart the eigenvalues that are in plain sight, and
// powers of two bring the size of each row near that of its column.
#pragma once

#include "core/lapack/host_matrix.hpp"

namespace offblas {

class Balance {
 public:
  // Balances A, which is a whole matrix from the workspace. `list` has a real element for each row.
  Balance(Queue& queue, Host& host, const View& a, const View& list, bool permutes, bool scales);

  // The rows and columns outside these are those of a triangle.
  Range active() const { return active_; }

  // In gebal's form: the factor of each active row, and the number of the row that any other changed places
  // with.
  const std::vector<double>& record() const { return record_; }

  // For each row of the matrix as it was given, the real list gets its row in the balanced one. A second
  // column gets the exponent that turns a vector of that one, left or right, into one of this.
  void upload_way_back(Host& host, const View& list, bool is_left) const;

 private:
  Range active_;
  std::vector<double> record_;
};

}  // namespace offblas
