// Only a private mapping of about the matrix's size counts. The advice is for all of it, so as not to split
// it.
#include "host_cache/staging/fresh_buffer.hpp"

#include <sys/mman.h>

#include <utility>

#include "host_cache/extent.hpp"
#include "host_cache/resident/memory_map.hpp"

namespace offblas {
namespace {

constexpr Index most_matrices_in_a_buffer = 3;

// A series that stops has had no more touched in vain than it has written, nor than this.
constexpr Index most_bytes_ahead = 32 << 20;

}  // namespace

Range ask_for_huge_pages(Range matrix, Index written_up_to) {
  // A huge page may have come with what was written.
  const Range pages = inner_pages({written_up_to, matrix.end});
  unsigned char is_present = 1;
  if (pages.size() <= 2 * huge_page || mincore(bytes_at(pages.begin + 2 * huge_page), 1, &is_present) != 0 ||
      (is_present & 1) != 0)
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

Range FreshBuffer::pages_ahead_of(const Map& copy) {
  if (copy.y.storage.row_stride != 1) return {};
  const Range target = extent_of(copy.y);
  const bool continues = target.begin >= written_.end && target.begin - written_.end <= target.size();
  if (!continues) *this = {};
  written_ = {continues ? written_.begin : target.begin, target.end};
  if (written_.size() >= huge_page && !std::exchange(has_asked_, true))
    untouched_ = ask_for_huge_pages({written_.begin, written_.begin + extent_of(copy.x).size()}, target.end);
  if (untouched_.empty() || target.end <= untouched_.begin) return {};
  const Index first = std::max(untouched_.begin, outer_pages(target).begin);
  const Index ahead = std::min(written_.size(), most_bytes_ahead);
  untouched_.begin = std::min(untouched_.end, (first + ahead) / huge_page * huge_page);
  return {first, untouched_.begin};
}

void touch(Range pages) {
  constexpr int populate_for_writing =
      23;  // Older headers lack MADV_POPULATE_WRITE, and older kernels refuse it.
  if (!pages.empty()) madvise(bytes_at(pages.begin), pages.size(), populate_for_writing);
}

}  // namespace offblas
