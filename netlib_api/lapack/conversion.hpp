// Serving a LAPACK call from a library whose integers have the other width.
#pragma once

#include "netlib_api/decode.hpp"

namespace offblas {

struct IntegerArray {
  void* memory = nullptr;  // Null if the routine has no such array.
  Index count = 0;
  Access access{};
};

using IntegerArrays = std::array<IntegerArray, 5>;

// It has no destructor, since the library's xerbla_ may leave by longjmp.
class Conversion {
 public:
  // A call that is a query or has a bad argument touches at most the first element of an output, and one
  // without work reads no array that it does not write. The first array is `info`.
  Conversion(bool caller_is_wide, const IntegerArrays& arrays, bool is_sound, bool has_work);

  // What the library gets in place of an argument. `decoder` has described the call.
  template <class P>
  Passed<false, P> converted(Passed<false, P> passed, int position, const Decoder& decoder) {
    if constexpr (std::is_same_v<P, Lazy<Index>>) {
      return decoder.has_read(position) ? scalar(passed, position, false) : passed;
    } else if constexpr (std::is_same_v<P, Checked<WorkSize>>) {
      return decoder.is_a_query() ? &query_size : scalar(passed, position, true);
    } else if constexpr (Integer<P>) {
      return scalar(passed, position, false);
    } else if constexpr (std::is_void_v<std::remove_pointer_t<P>>) {
      return array(passed);
    } else {
      return passed;
    }
  }

  // Whether the library can be called, once every argument is converted. If not, `info` will say why.
  bool is_possible() const { return refused_ == 0; }

  // Gives the caller its outputs, and frees the copies.
  void finish();

 private:
  const Index* scalar(const void* passed, int position, bool may_shrink);
  void* array(const void* passed);

  bool caller_is_wide_;
  IntegerArrays arrays_;
  std::array<void*, std::tuple_size_v<IntegerArrays>> copies_{};
  std::array<Index, 32>
      scalars_{};  // By position, with `info` at 0. The low half comes first, so they have both widths.
  int refused_ = 0;
};

}  // namespace offblas
