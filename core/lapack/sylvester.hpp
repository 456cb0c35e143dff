// Sylvester's equation A X + sign X B = C, where A and B are Schur forms, or their transposes or adjoints.
#pragma once

#include "core/lapack/family.hpp"

namespace offblas {

// It declines a problem that trsyl would scale or perturb.
struct Sylvester {
  View a;
  View b;
  Index sign;
  View c;
  View x;
  View scale;

  static constexpr void operands(auto& task, auto&& visit) {
    visit(task.x, write_only);
    visit(task.scale, write_only);
    visit(task.a, read_only);
    visit(task.b, read_only);
    visit(task.c, read_only);
  }

  // trsyl works by dot products, on one core.
  constexpr Cost cost() const {
    constexpr double seconds_per_element = 1.5e-7;
    const double elements = rows_in(c) * cols_in(c);
    return {elements * (rows_in(c) + cols_in(c)) / 2, 0.01, seconds_per_element * elements};
  }

  Index workspace_bytes() const;
  Index run(Context& context, Host& host) const;
};

}  // namespace offblas
