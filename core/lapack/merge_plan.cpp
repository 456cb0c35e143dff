// A pole is deflated if its weight is negligible, or once a rotation has moved that to a pole close by.
#include "core/lapack/merge_plan.hpp"

#include <cmath>

#include "core/lapack/algorithm.hpp"

namespace offblas {
namespace {

// These two are for a join whose largest number is near one. Deflating saves the device no time, so it is
// done only where the kernels could not tell two poles apart, or a weight from zero. Small values then keep
// their digits.
double least_distance(double value, Element element) {
  constexpr double epsilons = 4;
  return epsilons * epsilon_of(element) * std::max(std::abs(value), least_resolved_share(element));
}

double least_weight(Element element) { return least_distance(0, element); }

// The pole at zero cannot be deflated, so it gets at least this share of a negligible weight.
constexpr double least_share_at_zero = 1.0 / 64;

Rotation rotate(Pole& kept, Pole& cleared, bool is_two_sided) {
  const double length = std::hypot(kept.weight, cleared.weight);
  const Rotation turn{kept.source, cleared.source, length > 0 ? kept.weight / length : 1,
                      length > 0 ? cleared.weight / length : 0, is_two_sided};
  kept.weight = length;
  cleared.weight = 0;
  return turn;
}

// Everything is scaled first, so that nothing here underflows. Deflated values return to their own scale.
int normalise(std::vector<Pole>& poles, double largest) {
  int exponent = 0;
  for (const Pole& pole : poles) largest = std::max(largest, std::abs(pole.value));
  std::frexp(largest, &exponent);
  for (Pole& pole : poles) pole.value = std::ldexp(pole.value, -exponent);
  return exponent;
}

Join with_deflated_unscaled(Join join) {
  for (Pole& pole : join.deflated) pole.value = std::ldexp(pole.value, join.exponent);
  return join;
}

}  // namespace

Join deflate_eigenvalues(std::vector<Pole> poles, double rho, Element element) {
  Join join{.exponent = normalise(poles, rho)};
  const double root = std::sqrt(std::ldexp(rho, -join.exponent));
  std::ranges::stable_sort(poles, {}, &Pole::value);
  for (Pole pole : poles) {
    pole.weight *= root;
    if (root * std::abs(pole.weight) <= least_weight(element)) {
      join.deflated.push_back(pole);
      continue;
    }
    if (!join.poles.empty() && pole.value - join.poles.back().value <= least_distance(pole.value, element)) {
      Pole cleared = join.poles.back();
      const Rotation turn = rotate(pole, cleared, true);
      const double shift = turn.sine * turn.sine * (pole.value - cleared.value);
      pole.value -= shift;
      cleared.value += shift;
      join.rotations.push_back(turn);
      join.deflated.push_back(cleared);
      join.poles.pop_back();
    }
    join.poles.push_back(pole);
  }
  return with_deflated_unscaled(join);
}

Join deflate_singular_values(std::vector<Pole> poles, Index zero, Element element) {
  double largest = 0;
  for (const Pole& pole : poles) largest = std::max(largest, std::abs(pole.weight));
  Join join{.exponent = normalise(poles, largest)};
  for (Pole& pole : poles) pole.weight = std::ldexp(pole.weight, -join.exponent);
  Pole null = poles.back();
  join.poles.push_back(poles[zero]);
  join.rotations.push_back(rotate(join.poles[0], null, false));
  poles.pop_back();
  poles.erase(poles.begin() + zero);
  std::ranges::stable_sort(poles, {}, &Pole::value);
  for (Pole pole : poles) {
    Pole& last = join.poles.back();
    if (std::abs(pole.weight) <= least_weight(element)) {
      join.deflated.push_back(pole);
    } else if (pole.value - last.value > least_distance(pole.value, element)) {
      join.poles.push_back(pole);
    } else {
      const bool is_at_zero = join.poles.size() == 1;
      join.rotations.push_back(rotate(last, pole, !is_at_zero));
      if (is_at_zero) pole.value *= join.rotations.back().cosine;
      join.deflated.push_back(pole);
    }
  }
  Pole& first = join.poles[0];
  if (join.poles.size() == 1) {
    join.deflated.push_back({first.source, first.weight, 0});
    join.poles.clear();
  } else {
    first.weight = std::max(first.weight, least_share_at_zero * least_weight(element));
  }
  join.deflated.push_back(null);
  return with_deflated_unscaled(join);
}

}  // namespace offblas
