// From a Hessenberg matrix to its Schur form.
#pragma once

#include "core/lapack/host_matrix.hpp"

namespace offblas {

class QrIteration {
 public:
  // Z has so many rows, which may be none, and a column for each of H's. Without the form, only the
  // eigenvalues come out right.
  QrIteration(Workspace& workspace, Index n, Index z_rows, bool finds_the_form);

  // H must have zeros below its subdiagonal.
  const View& h() const { return h_; }
  const View& z() const { return z_; }

  // Gives all eigenvalues, in the order of the diagonal. Throws Declined if they do not converge.
  std::vector<Complex64> run(Queue& queue, Host& host, Range active) const;

  // Its steps. The first fetches at most `most_rows` of the end of what is open. Its block reaches back from
  // there to a zero on the subdiagonal.
  struct Window {
    Range block;
    Range rows;
    HostMatrix h;  // With U in the columns after H's.
  };
  Window survey(Queue& queue, Host& host, Range open, Index most_rows) const;

  // Once the host has replaced the window by U^H H U.
  void transform(Queue& queue, Host& host, const Window& window) const;

  // For a real matrix, those that are not real come with their conjugates after them.
  void sweep(Queue& queue, Host& host, Range block, std::vector<Complex64> shifts) const;

 private:
  // What a transformation within the block reaches: rows of Z and H, with the number of H's first among them,
  // and columns of H, as rows.
  std::pair<View, Index> above(Range block) const;
  View beside(Range block) const;

  View stack_;  // Z lies on top of H, so that one launch takes the rows of both.
  View z_;
  View h_;
  View exchange_;
  View shifts_;
  View turns_;
  bool finds_the_form_;
};

}  // namespace offblas
