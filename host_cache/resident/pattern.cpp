// A dense operand is its equally spaced runs. Any other has two runs in each column, which the diagonal
// parts.
#include "host_cache/resident/pattern.hpp"

#include <cstring>

namespace offblas {

Pattern::Pattern(const View& view)
    : storage_(view.storage),
      structure_(view.structure),
      box_(hull(direct_box(view), mirrored_box(view))),
      extent_(extent_of(view)),
      hull_(runs_of(view)) {
  // With a stride of zero, a batch has one member many times over.
  if (storage_.member_cols > 0 && storage_.member_stride == 0)
    box_.cols.end = box_.cols.begin + storage_.member_cols;
  const bool is_one_stretch = box_.area() * size_of(storage_.element) == extent_.size();
  const bool is_all_packed = storage_.growth != 0 && structure_.diagonal == Diagonal::stored;
  fills_hull_ =
      is_all_packed || (is_dense({storage_, structure_, box_}) && (hull_.count > 1 || is_one_stretch));
}

Range Pattern::run(Index number) const {
  if (fills_hull_) return hull_[number];
  const Index col = box_.cols.begin + number / 2;
  const Index size = size_of(storage_.element);
  const Range rows = intersection(box_.rows, structure_.stored_rows({col, col + 1}));
  const Index first = address_of(host_address(storage_, rows.begin, col));
  const Range column{first, first + rows.size() * size};
  const Index diagonal = first + (col - rows.begin) * size;
  const Diagonal kind = structure_.diagonal;
  const Index named = kind == Diagonal::unit                                   ? 0
                      : kind == Diagonal::real && is_complex(storage_.element) ? size / 2
                                                                               : size;
  const auto within = [&](Index address) { return std::clamp(address, column.begin, column.end); };
  return number % 2 == 0 ? Range{column.begin, within(diagonal + named)}
                         : Range{within(diagonal + size), column.end};
}

Index Pattern::first_run_past(Index address) const {
  Range numbers{0, runs()};
  while (!numbers.empty()) {
    const Index middle = numbers.begin + numbers.size() / 2;
    numbers = run(middle).end <= address ? Range{middle + 1, numbers.end} : Range{numbers.begin, middle};
  }
  return numbers.begin;
}

bool Pattern::includes(const Pattern& other) const {
  if (is_solid() || *this == other) return true;
  if (!fills_hull_ || (other.hull_.count > 1 && other.hull_.spacing % hull_.spacing != 0)) return false;
  const Index shift = ((other.hull_.first - hull_.first) % hull_.spacing + hull_.spacing) % hull_.spacing;
  return shift + other.hull_.length <= hull_.length;
}

Range Pattern::first_word(Range bytes) const {
  Range word;
  for_each_run(bytes, [&](Range part) {
    word = intersection(part, {part.begin, part.begin + 8});
    return false;
  });
  return word;
}

std::uint64_t value_of(Range word) {
  std::uint64_t value = 0;
  if (!word.empty()) std::memcpy(&value, bytes_at(word.begin), word.size());
  return value;
}

}  // namespace offblas
