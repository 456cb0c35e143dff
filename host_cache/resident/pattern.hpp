// The bytes that an operand names: not the gaps between its columns, the other triangle or a unit diagonal.
// The program may do as it likes with those during a call.
#pragma once

#include "host_cache/runs.hpp"

namespace offblas {

class Pattern {
 public:
  Pattern() = default;
  explicit Pattern(const View& view);

  Range extent() const { return extent_; }
  bool is_solid() const { return fills_hull_ && hull_.count == 1; }

  // Whether this one names every byte that the other does, where their extents meet. In doubt, it does not.
  bool includes(const Pattern& other) const;

  // Calls `visit` with each stretch of named bytes within `bytes`, in order, until it returns false.
  void for_each_run(Range bytes, auto&& visit) const {
    for (Index number = first_run_past(bytes.begin); number < runs() && run(number).begin < bytes.end;
         ++number) {
      const Range part = intersection(run(number), bytes);
      if (!part.empty() && !visit(part)) return;
    }
  }

  // The first few named bytes within `bytes`, no more than a word. Empty if there are none.
  Range first_word(Range bytes) const;

  bool operator==(const Pattern& other) const {
    return storage_ == other.storage_ && structure_ == other.structure_ && box_ == other.box_;
  }

 private:
  Index runs() const { return fills_hull_ ? hull_.count : 2 * box_.cols.size(); }
  Range run(Index number) const;
  Index first_run_past(Index address) const;

  Storage storage_;
  Structure structure_;
  Box box_;
  Range extent_;
  Runs hull_;
  bool fills_hull_ = true;
};

// What first_word() gave, as a number.
std::uint64_t value_of(Range word);

}  // namespace offblas
