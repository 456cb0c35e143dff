// Each element goes to a place that another may have to leave first. The moves so form chains and cycles.
#include "netlib_api/in_place.hpp"

#include <array>
#include <cstring>
#include <optional>

namespace offblas {
namespace {

// The place in `to` of the element that `from` has at `place`, if it has one there.
std::optional<Index> counterpart(Index place, const View& from, const View& to) {
  Index row = place % from.storage.col_stride;
  Index col = place / from.storage.col_stride;
  if (row >= from.window.rows.size() || col >= from.window.cols.size()) return {};
  if (from.transposed != to.transposed) std::swap(row, col);
  return to.storage.index(row, col);
}

// A chain is moved from its beginning, and a cycle from its lowest place. Looking both ways soon rules out
// the others.
bool leads(Index place, const View& from, const View& to) {
  std::optional<Index> ahead = counterpart(place, from, to);
  std::optional<Index> behind = counterpart(place, to, from);
  if (!behind) return true;
  while (ahead && behind && std::min(*ahead, *behind) > place) {
    ahead = counterpart(*ahead, from, to);
    behind = counterpart(*behind, to, from);
  }
  return ahead == place;
}

}  // namespace

void move_in_place(const View& from, const View& to) {
  const Index size = size_of(from.element());
  const auto bytes_at = [&](Index place) {
    return static_cast<std::byte*>(from.storage.memory) + place * size;
  };
  for (Index col = 0; col < from.window.cols.size(); ++col) {
    for (Index row = 0; row < from.window.rows.size(); ++row) {
      const Index first = from.storage.index(row, col);
      if (!leads(first, from, to)) continue;
      std::array<std::byte, sizeof(Complex64)> carried{};
      std::memcpy(carried.data(), bytes_at(first), size);
      for (auto place = counterpart(first, from, to); place; place = counterpart(*place, from, to)) {
        std::swap_ranges(carried.begin(), carried.begin() + size, bytes_at(*place));
        if (*place == first) break;
      }
    }
  }
}

}  // namespace offblas
