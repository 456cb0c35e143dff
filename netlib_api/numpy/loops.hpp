// Our loops, one for each gufunc and element, and what each knows of the loop that it has replaced.
#pragma once

#include "netlib_api/binding.hpp"
#include "netlib_api/numpy/gufuncs.hpp"
#include "netlib_api/numpy/loop_call.hpp"

namespace offblas::numpy {

inline constexpr std::array loop_elements{Element::f32, Element::f64, Element::c32, Element::c64};
inline constexpr size_t loop_count = gufuncs.size() * loop_elements.size();

constexpr const Gufunc& gufunc_of(size_t loop) { return gufuncs[loop / loop_elements.size()]; }

// A small call reads only its first line of cache.
struct alignas(64) Replacement {
  Loop* own;  // NumPy's.
  Symbol symbol;
  Signature signature;
};

// It must be filled in before NumPy can reach our loop.
Replacement& replacement(size_t loop);
Loop* our_loop(size_t loop);

}  // namespace offblas::numpy
