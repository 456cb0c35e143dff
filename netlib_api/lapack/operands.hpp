// From LAPACK's arguments to views and workspaces.
#pragma once

#include "netlib_api/lapack/call.hpp"
#include "netlib_api/operands.hpp"

namespace offblas::describe {

using Lwork = Checked<WorkSize>;

template <class T>
View general(const T* a, Index m, Index n, Leading lda) {
  return matrix(Layout::column_major, a, m, n, lda);
}

template <class T>
View as_lower(Uplo uplo, const T* a, Index n, Leading lda) {
  const View stored = triangle(uplo, general(a, n, n, lda));
  return uplo == Uplo::upper ? transposed(stored) : stored;
}

// Their width is set once the library is known.
inline View pivots(const void* list, Index count) {
  return vector(static_cast<const std::int32_t*>(list), count, 1);
}

// A workspace query counts as a fault, which forwards it untouched.
inline Scratchpad scratchpad(void* work, Lwork lwork, Index least) {
  lwork.require(lwork.value.value >= std::max(least, Index{1}));
  return {work, lwork.value.value};
}

// Where the library's true minimum depends on its inner ways, and may be less than it documents.
inline Scratchpad loose_scratchpad(void* work, Lwork lwork, Index documented) {
  return {scratchpad(work, lwork, 1).memory, lwork.value.value, lwork.value.value < documented};
}

}  // namespace offblas::describe
