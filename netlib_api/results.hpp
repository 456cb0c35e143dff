// What a routine returns, by the kind of its description.
#pragma once

#include "core/cost.hpp"
#include "core/norm.hpp"
#include "netlib_api/dispatch.hpp"

namespace offblas {

template <class Result, class Sum>
constexpr double flops(const Total<Result, Sum>& total) {
  return flops(total.reduction);
}

constexpr double flops(const Position& position) { return flops(position.reduction); }
constexpr double flops(const Rearrangement& op) { return flops(op.map); }

template <class Sum>
bool dispatch_reduction(const Binding& binding, Reduction op, Tally<RealOf<Sum>>& tally, Forward forward) {
  op.tally = column_major(&tally, element_of<Sum>, sizeof tally / sizeof(Sum), 1, 0);
  return dispatch(binding, op, forward);
}

// Each serve() dispatches a call, and leaves its result in `result` unless that was forwarded.
template <class Description>
struct Serving {
  using Result = void;

  static void serve(const Binding& binding, const Description& description, Forward forward) {
    dispatch(binding, description, forward);
  }
};

template <class Value, class Sum>
struct Serving<Total<Value, Sum>> {
  using Result = Value;

  static void serve(const Binding& binding, const Total<Value, Sum>& total, Forward forward, bool /*in_c*/,
                    Result& result) {
    using Real = RealOf<Sum>;
    Tally<Real> tally{.parts = {static_cast<Real>(total.start)}};
    if (dispatch_reduction<Sum>(binding, total.reduction, tally, forward)) return;
    if constexpr (Complex<Value>) {
      result = {tally.parts[0], tally.parts[1]};
    } else {
      const bool is_norm = total.reduction.kind == Reduction::Kind::sum_of_squares;
      result = static_cast<Value>(is_norm ? Blue<Real>::norm(tally) : tally.parts[0]);
    }
  }
};

template <>
struct Serving<Position> {
  using Result = Index;  // A caller with 32-bit integers reads the low half.

  static void serve(const Binding& binding, const Position& position, Forward forward, bool in_c,
                    Result& result) {
    const auto with = [&]<class Sum>(Sum /*type*/) {
      Tally<RealOf<Sum>> tally{.parts = {-std::numeric_limits<RealOf<Sum>>::infinity()}};
      if (dispatch_reduction<Sum>(binding, position.reduction, tally, forward)) return;
      result = position.reduction.x.rows() == 0 ? 0 : tally.position + (in_c ? 0 : 1);
    };
    switch (position.reduction.x.element()) {
      case Element::f64: return with(double{});
      case Element::c32: return with(Complex32{});
      case Element::c64: return with(Complex64{});
      default: return with(float{});
    }
  }
};

}  // namespace offblas
