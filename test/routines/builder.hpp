// Drawing a random call, argument by argument, with NaN in all that the specification leaves unreferenced.
#pragma once

#include <functional>
#include <random>

#include "core/view.hpp"
#include "test/routines/call.hpp"

namespace offblas::test {

// How an array is used.
struct Use {
  bool read;
  bool written;
};

inline constexpr Use updated{true, true};
constexpr Use input(bool referenced = true) { return {referenced, false}; }
constexpr Use output(bool read = false) { return {read, true}; }

struct Pattern {
  char uplo = ' ';  // Or 'U' or 'L'.
  bool unit = false;
  bool hermitian = false;
  bool solvable = false;  // The diagonal dominates.
};

struct Trial {
  Range sizes;
  bool in_c;
  bool row_major;
  bool special;        // A fifth of the elements are zero, and one is infinite.
  bool plain_scalars;  // Neither 0 nor 1 for alpha.
  unsigned seed;
  bool graded = false;  // The rows and columns of a product's operands differ widely in size.
};

class Builder {
 public:
  Builder(std::string routine, Element element, const Trial& trial);

  Element element;  // Of the arguments that come next.

  Index below(Index bound) { return static_cast<Index>(random_() % bound); }
  Element real_element() const { return is_double(element) ? Element::f64 : Element::f32; }

  // The layout that CBLAS begins with. The copying extensions take it in Fortran too.
  void layout(bool in_fortran_too = false);
  char option(std::string_view letters, int first_code, std::string_view among = {});
  bool transposes(std::string_view among = "NTC") { return option("NTCR", 111, among) != 'N'; }
  char uplo() { return option("UL", 121); }
  bool unit() { return option("NU", 131) == 'U'; }
  bool left() { return option("LR", 141) == 'L'; }

  Index integer(Index value);
  Index size();
  Index depth() { return call_.depth = size(); }
  Index width(Index size) { return integer(below(4) == 0 ? below(size + 2) : below(6)); }

  // Return whether the scalar is not zero.
  bool alpha(bool real = false) { return scalar(real, !trial_.plain_scalars); }
  bool beta(bool real = false) { return scalar(real, true); }

  // Each adds the array, and then its increment or leading dimension.
  void vector(Index size, Use use, bool zero_increment = false);
  void matrix(Index rows, Index cols, Use use, Pattern pattern = {}, bool transposed = false);
  void band(Index rows, Index cols, Index under, Index over, Use use, Pattern pattern = {});
  void packed(Index size, Use use, Pattern pattern);
  void array(std::vector<Complex64> values);

  Call& call() { return call_; }
  Call finish();

 private:
  bool scalar(bool real, bool may_be_trivial);
  Complex64 draw();
  void lay_out(Index rows, Index cols, Range diagonals, Use use, Pattern pattern,
               const std::function<Index(Index, Index)>& address);

  Trial trial_;
  std::mt19937_64 random_;
  Call call_;
  std::vector<std::vector<std::pair<size_t, Index>>> referenced_;  // By array: the argument and the index.
};

}  // namespace offblas::test
