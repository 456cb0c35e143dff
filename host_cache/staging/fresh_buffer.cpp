// Only a private mapping of about the matrix's size counts. The advice is for all of it, so as not to split
// it.
#include "host_cache/staging/fresh_buffer.hpp"

#include <sys/mman.h>

#include "host_cache/extent.hpp"
#include "host_cache/resident/memory_map.hpp"

namespace offblas {
namespace {

constexpr Index most_matrices_in_a_buffer = 3;

}  // namespace

Range ask_for_huge_pages(Range matrix) {
  // Its first huge page may have come with what lies before it.
  const Range pages = inner_pages(matrix);
  unsigned char is_present = 1;
  if (pages.size() <= 2 * huge_page() ||
      mincore(bytes_at(pages.begin + 2 * huge_page()), 1, &is_present) != 0 || (is_present & 1) != 0)
    return {};
  const MemoryMap map = read_memory_map();
  for (const Mapping& mapping : mappings_over(map, {pages.begin, pages.begin + 1})) {
    if (!mapping.is_plain || !mapping.name.empty() || mapping.bytes.end - matrix.begin < matrix.size() / 2 ||
        mapping.bytes.size() > most_matrices_in_a_buffer * matrix.size())
      continue;
    madvise(bytes_at(mapping.bytes.begin), mapping.bytes.size(), MADV_HUGEPAGE);
    return inner_pages(intersection(matrix, mapping.bytes));
  }
  return {};
}

void touch(Range pages) {
  constexpr int populate_for_writing =
      23;  // Older headers lack MADV_POPULATE_WRITE, and older kernels refuse it.
  if (!pages.empty()) madvise(bytes_at(pages.begin), pages.size(), populate_for_writing);
}

}  // namespace offblas
