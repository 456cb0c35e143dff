// A pole is deflated if its weight is negligible, or once a rotation has moved that to a pole close by.
#include "core/lapack/merge_plan.hpp"

#include <cmath>

namespace offblas {
namespace {

// What may be neglected, in epsilons of the join's largest number.
constexpr double negligible_epsilons = 4;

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

Join deflate_eigenvalues(std::vector<Pole> poles, double rho, double epsilon) {
  Join join{.exponent = normalise(poles, rho)};
  const double root = std::sqrt(std::ldexp(rho, -join.exponent));
  const double tolerance = negligible_epsilons * epsilon;
  std::ranges::stable_sort(poles, {}, &Pole::value);
  for (Pole pole : poles) {
    pole.weight *= root;
    if (root * std::abs(pole.weight) <= tolerance) {
      join.deflated.push_back(pole);
      continue;
    }
    if (!join.poles.empty()) {
      Pole kept = pole;
      Pole cleared = join.poles.back();
      const Rotation turn = rotate(kept, cleared, true);
      const double distance = kept.value - cleared.value;
      if (std::abs(distance * turn.cosine * turn.sine) <= tolerance) {
        kept.value -= turn.sine * turn.sine * distance;
        cleared.value += turn.sine * turn.sine * distance;
        join.rotations.push_back(turn);
        join.deflated.push_back(cleared);
        join.poles.pop_back();
        pole = kept;
      }
    }
    join.poles.push_back(pole);
  }
  return with_deflated_unscaled(join);
}

Join deflate_singular_values(std::vector<Pole> poles, Index zero, double epsilon) {
  double largest = 0;
  for (const Pole& pole : poles) largest = std::max(largest, std::abs(pole.weight));
  Join join{.exponent = normalise(poles, largest)};
  for (Pole& pole : poles) pole.weight = std::ldexp(pole.weight, -join.exponent);
  const double tolerance = negligible_epsilons * epsilon;
  Pole null = poles.back();
  join.poles.push_back(poles[zero]);
  join.rotations.push_back(rotate(join.poles[0], null, false));
  poles.pop_back();
  poles.erase(poles.begin() + zero);
  std::ranges::stable_sort(poles, {}, &Pole::value);
  for (Pole pole : poles) {
    Pole& last = join.poles.back();
    if (std::abs(pole.weight) <= tolerance) {
      join.deflated.push_back(pole);
    } else if (pole.value - last.value > tolerance) {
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
    first.weight = std::max(first.weight, least_share_at_zero * tolerance);
  }
  join.deflated.push_back(null);
  return with_deflated_unscaled(join);
}

}  // namespace offblas
