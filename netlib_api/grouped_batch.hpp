// cblas_?gemm_batch, whose arguments are arrays with an element for each group of like products.
#pragma once

#include "netlib_api/decode.hpp"
#include "netlib_api/dispatch.hpp"
#include "netlib_api/faults.hpp"
#include "netlib_api/level3.hpp"

namespace offblas {

template <class T>
struct GroupedBatch {
  using Integers = const void*;
  using Signature = void(int, const int*, const int*, Integers, Integers, Integers, const T*, const T* const*,
                         Integers, const T* const*, Integers, const T*, T* const*, Integers, Index, Integers);
  static constexpr bool returns_complex = false;

  static void call(int layout, const int* trans_a, const int* trans_b, Integers m, Integers n, Integers k,
                   const T* alpha, const T* const* a, Integers lda, const T* const* b, Integers ldb,
                   const T* beta, T* const* c, Integers ldc, Index group_count, Integers group_sizes,
                   Symbol& symbol, const void* caller) {
    const Binding binding = symbol.bind(caller);
    auto again = [&] {
      reinterpret_cast<Signature*>(binding.next)(layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb,
                                                 beta, c, ldc, group_count, group_sizes);
    };
    if (binding.passes_through) return again();

    Decoder decoder(binding.wide);
    const auto order = decoder.decode<Layout>(layout, 0);
    const Index groups = decoder.decode<Size>(group_count, 14);
    Index first = 0;
    const auto group = [&](Index g) -> Operation {
      const auto size = [&](Integers array, int position) {
        return decoder.decode<Size>(decoder.integer(array, g), position);
      };
      const auto leading = [&](Integers array, int position) {
        return decoder.decode<Leading>(decoder.integer(array, g), position);
      };
      first = g == 0 ? 0 : first + decoder.integer(group_sizes, g - 1);
      const Product product =
          describe::gemm(order, decoder.decode<Trans>(trans_a[g], 1), decoder.decode<Trans>(trans_b[g], 2),
                         size(m, 3), size(n, 4), size(k, 5), alpha[g], reinterpret_cast<const T*>(a + first),
                         leading(lda, 8), reinterpret_cast<const T*>(b + first), leading(ldb, 10), beta[g],
                         reinterpret_cast<T*>(const_cast<T**>(c + first)), leading(ldc, 13));
      return describe::batch_of(product, order, size(group_sizes, 15), {}, true);
    };
    for (Index g = 0; g < groups && decoder.faults() == 0; ++g) group(g);
    if (decoder.faults() != 0) {
      return binding.next_checks
                 ? again()
                 : report_faults(symbol, binding, decoder.faults(), order == Layout::row_major);
    }
    dispatch_all(
        binding, groups,
        [](const void* state, Index g) { return (*static_cast<decltype(&group)>(state))(g); }, &group,
        Forward(again));
  }
};

}  // namespace offblas
