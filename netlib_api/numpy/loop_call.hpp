// One call of a generalised ufunc's inner loop, and its operands as views.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/operation.hpp"

namespace offblas::numpy {

inline constexpr size_t most_operands = 7;

// `sizes` has the number of members, and then each dimension that the signature names. `steps` has the bytes
// from member to member of each operand, and then those along each dimension of each operand.
using Loop = void(char** operands, const Index* sizes, const Index* steps, void* data);

// What a signature such as "(m,n),(k)->(m,k)" says, with the elements of one loop.
struct Signature {
  struct Operand {
    int rank;
    std::array<int, 2> dimensions;  // Their places in `sizes`.
    int first_step;
    Element element;
  };

  Signature() = default;
  constexpr explicit Signature(std::string_view text);

  int inputs = 0;
  int operand_count = 0;
  int dimension_count = 0;
  std::array<Operand, most_operands> operands{};
};

constexpr Signature::Signature(std::string_view text) {
  std::array<char, most_operands> names{};  // By the letter that each ends in.
  char last = 0;
  for (const char letter : text) {
    if (letter == '-') inputs = operand_count;
    if (letter >= 'a' && letter <= 'z') last = letter;
    if (last != 0 && (letter == ',' || letter == ')')) {
      const auto* place = std::ranges::find(names, last);
      if (place == names.end()) place = &(names[dimension_count++] = last);
      Operand& operand = operands[operand_count];
      operand.dimensions[operand.rank++] = 1 + static_cast<int>(place - names.data());
      last = 0;
    }
    if (letter == ')') ++operand_count;
  }
  int step = operand_count;
  for (Operand& operand : operands) operand.first_step = std::exchange(step, step + operand.rank);
}

struct LoopCall {
  Index members() const { return sizes[0]; }

  // False if a dimension is empty, a step is no whole number of elements, or an output lies over itself.
  bool has_views() const;

  // Whether each of its elements has a place of its own.
  bool is_spread_out(int operand) const;

  // A vector is a column, and a number has one row and one column. With its smaller step down the columns of
  // its storage, a matrix in C's order is a transposed view.
  View member(int operand, Index number = 0) const;

  // With its members side by side, unless they are all the same one.
  View stack(int operand) const;

  // Has `loop` do those members.
  void pass_on(Loop* loop, Range some) const;

  const Signature& signature;
  char** operands;
  const Index* sizes;
  const Index* steps;
  void* data;
};

}  // namespace offblas::numpy
