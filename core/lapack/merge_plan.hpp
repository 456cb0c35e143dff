// The host's part in divide and conquer: deflating a join, and planning the rest for kernels/secular.cl.
#pragma once

#include <vector>

#include "core/view.hpp"

namespace offblas {

// A join has the rows of the plan that have the numbers of its columns. Each row says where the join lies,
// and how many poles and rotations it has; its first rows list those. New vectors come in the order of the
// poles, and then come the deflated ones.
enum class PlanColumn : std::uint8_t {
  number,  // The row's own, so that the plan also serves as a list of all columns.
  begin,
  middle,
  end,
  poles,
  rotations,
  source,  // The old vector that this row's pole, or deflated value, belongs to.
  pole,
  weight,
  kept,  // A rotation moves the weight of the old vector `cleared` into this one.
  cleared,
  cosine,
  sine,
  is_two_sided,
  count
};

// An old vector with its value, and its element in the row that the two halves share.
struct Pole {
  Index source;
  double value;
  double weight;
};

struct Rotation {
  Index kept;
  Index cleared;
  double cosine;
  double sine;
  bool is_two_sided;  // It turns left singular vectors too.
};

// The values and weights of `poles` are divided by two to the `exponent`, so that the largest is near one.
// For eigenvalues it is the weights' squares that are.
struct Join {
  std::vector<Pole> poles;  // Rising, and well apart.
  std::vector<Pole> deflated;
  std::vector<Rotation> rotations;
  int exponent = 0;
};

// A value below this share of its join's largest has only the absolute accuracy of one that size. The
// kernels' squares would otherwise leave the range.
constexpr double least_resolved_share(Element element) { return is_double(element) ? 0x1p-100 : 0x1p-12; }

// For diag(values) + rho w w^T, where the weights w have a norm of one.
Join deflate_eigenvalues(std::vector<Pole> poles, double rho, Element element);

// For diag(values), with the weights in place of the row of pole `zero`. That one and the last stand for the
// null vectors of the two halves. The last stays last, as the null vector of the whole.
Join deflate_singular_values(std::vector<Pole> poles, Index zero, Element element);

}  // namespace offblas
