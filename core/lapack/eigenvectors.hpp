// The eigenvectors of Z T Z^H, from its Schur form.
#pragma once

#include "core/lapack/quasi_triangle.hpp"
#include "core/lapack/scaling.hpp"

namespace offblas {

// The rows of T that an iteration has found are known to within epsilon times two to the exponent. Among a
// repeated eigenvalue's they hold nothing but rounding errors, and dividing those by each other would make
// its vectors nearly parallel. So no divisor there is taken as smaller than that.
struct Rounding {
  Range rows;
  int exponent = 0;
};

class Eigenvectors {
 public:
  Eigenvectors(Workspace& workspace, Index n);

  // It has the two columns that Balance::upload_way_back fills.
  const View& way_back() const { return way_back_; }

  // They come as geev gives them, with a length of one.
  void find(Queue& queue, Host& host, const View& t, Rounding rounding, const View& z, bool are_left,
            const View& to) const;

 private:
  // Y gets those of T in its rows.
  void substitute(Queue& queue, Host& host, const View& t, Rounding rounding, const View& y) const;

  Scaling scaling_;
  std::array<View, 2> squares_;
  View list_;
  View way_back_;
};

}  // namespace offblas
