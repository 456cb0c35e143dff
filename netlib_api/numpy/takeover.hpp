// Replacing NumPy's loops in a running Python, through the public C interfaces of the two. Each front defines
// these, and in libblas.so.3 they do nothing.
#pragma once

namespace offblas {

// For the first call of a routine from `caller`. NumPy ends its import with a dot product.
void watch_for_numpy(const void* caller);

// After a change of settings, which may come after the import.
void review_numpy();

}  // namespace offblas
