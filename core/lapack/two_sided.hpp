// Reducing a matrix to a tridiagonal, bidiagonal or Hessenberg one, by reflectors from both sides.
#pragma once

#include "core/lapack/algorithm.hpp"

namespace offblas {

// Whatever the parameters of Family::two_sided are.
inline constexpr Index most_panel_depth = 128;

struct Band {
  std::vector<double> diagonal;
  std::vector<double> beside;  // One fewer.

  // Whether values far below the largest may be right to their own last digits, and not just rounding.
  bool defines_small_values;
};

// A product of reflectors that leaves the rows before `first_row` alone.
struct Reflectors {
  View vectors{};
  View tau{};
  Index first_row = 0;

  // C may have more rows than they, too.
  void apply(Context& context, const View& c, bool adjoint = false) const;
  void apply_from_the_right(Context& context, const View& c) const;
};

constexpr Reflectors conjugated(const Reflectors& q) {
  return {conjugated(q.vectors), conjugated(q.tau), q.first_row};
}

// The matrix must be a whole one from the workspace, with its largest element near one. The reflectors take
// its place.
class TwoSided {
 public:
  TwoSided(Workspace& workspace, Index rows, Index cols);

  // A = L T L^H, from the lower triangle.
  Band tridiagonalise(Context& context, Host& host, const View& a);

  // A = L B R^H, with B upper bidiagonal. A has no fewer rows than columns.
  Band bidiagonalise(Context& context, Host& host, const View& a);

  // A = L H L^H, with H upper Hessenberg. H's triangle takes the place of A's, and its real subdiagonal is
  // returned.
  View find_hessenberg_form(Context& context, const View& a);

  const Reflectors& left() const { return left_; }
  const Reflectors& right() const { return right_; }

 private:
  enum class Form : std::uint8_t { tridiagonal, bidiagonal, hessenberg };
  class Panel;

  View p_;
  View q_;
  View xs_;
  View offers_;
  std::array<View, 2> steps_;  // From the left, and from the right.
  Reflectors left_;
  Reflectors right_;
};

}  // namespace offblas
