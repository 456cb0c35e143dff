// Copying integers to the other width, and back.
#include "netlib_api/lapack/conversion.hpp"

#include <cstdlib>
#include <utility>

namespace offblas {
namespace {

void convert(const void* from, void* to, Index count, bool widens) {
  if (widens) {
    std::copy_n(static_cast<const std::int32_t*>(from), count, static_cast<Index*>(to));
  } else {
    std::copy_n(static_cast<const Index*>(from), count, static_cast<std::int32_t*>(to));
  }
}

// Stands in an output's copy wherever the library has not written. Two halves of 32 bits say the same.
constexpr auto unwritten = static_cast<Index>(0x8080808080808080);

// The caller's array may end where the library's writing does.
void convert_what_is_written(const void* from, void* to, Index count, bool widens) {
  const Index from_size = widens ? 4 : 8;
  for (Index i = 0; i < count; ++i) {
    const auto* element = static_cast<const std::byte*>(from) + i * from_size;
    if (std::memcmp(element, &unwritten, from_size) != 0)
      convert(element, static_cast<std::byte*>(to) + i * (12 - from_size), 1, widens);
  }
}

}  // namespace

Conversion::Conversion(bool caller_is_wide, const IntegerArrays& arrays, bool is_sound, bool has_work)
    : caller_is_wide_(caller_is_wide), arrays_(arrays) {
  copies_[0] = scalars_.data();
  for (size_t i = 1; i < arrays_.size(); ++i) {
    IntegerArray& array = arrays_[i];
    if (array.memory == nullptr) continue;
    if (!is_sound) array.count = 1;
    const bool is_reached = is_sound && (has_work || array.access.writes);
    if (array.count <= 0 || (array.access.reads && !is_reached)) continue;
    copies_[i] = std::calloc(array.count, sizeof(Index));
    if (copies_[i] == nullptr) {
      refused_ = 1;
    } else if (array.access.reads) {
      convert(array.memory, copies_[i], array.count, !caller_is_wide_);
    } else {
      std::fill_n(static_cast<Index*>(copies_[i]), array.count, unwritten);
    }
  }
}

const Index* Conversion::scalar(const void* passed, int position, bool may_shrink) {
  Index& value = scalars_[position] = Decoder(caller_is_wide_).integer(passed);
  if (may_shrink) value = std::min(value, Index{INT32_MAX});
  if (!std::in_range<std::int32_t>(value) && refused_ == 0) refused_ = position;
  return &value;
}

void* Conversion::array(const void* passed) {
  for (size_t i = 0; i < arrays_.size(); ++i) {
    if (arrays_[i].memory == passed && copies_[i] != nullptr) return copies_[i];
  }
  return const_cast<void*>(passed);
}

void Conversion::finish() {
  if (!is_possible()) scalars_[0] = -refused_;
  convert(copies_[0], arrays_[0].memory, 1, caller_is_wide_);
  for (size_t i = 1; i < arrays_.size(); ++i) {
    if (copies_[i] != nullptr && arrays_[i].access.writes && is_possible())
      convert_what_is_written(copies_[i], arrays_[i].memory, arrays_[i].count, caller_is_wide_);
    std::free(copies_[i]);
  }
}

}  // namespace offblas
