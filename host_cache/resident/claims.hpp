// What an entry vouches for: only bytes that belonged to an operand when they were uploaded. A direct read
// can be filling any others, unseen, since it pinned their pages before they were armed.
#pragma once

#include <list>
#include <vector>

#include "host_cache/resident/pattern.hpp"

namespace offblas {

using Ranges = std::vector<Range>;  // In order, and apart.

Ranges without(const Ranges& ranges, const Ranges& holes);

class Claims {
 public:
  // Whether the operand, or one that has all of its bytes, has been admitted.
  bool has(const Pattern& operand) const;

  // These two admit operands, and vouch for nothing yet.
  void add(const Pattern& operand);
  void add_those_of(const Claims& others);

  // The stretches of the operand's extent in which its bytes are not vouched for.
  Ranges doubts(const Pattern& operand) const;

  // The parts have been uploaded for the operand, from pages that were armed.
  void vouch(const Pattern& operand, const Ranges& parts);

  // The pages have been written.
  void withdraw(const Ranges& pages);

 private:
  struct Claim {
    Pattern operand;
    Ranges vouched;  // Where the operand's bytes are right on the device.
  };

  std::list<Claim> claims_;  // The one that has served least recently comes first.
};

}  // namespace offblas
