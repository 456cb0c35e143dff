// Turns a description into an exported function: its signature, its checks, and its way to the CPU BLAS.
#pragma once

#include <tuple>
#include <utility>

#include "netlib_api/faults.hpp"
#include "netlib_api/lapack/conversion.hpp"
#include "netlib_api/results.hpp"
#include "netlib_api/work_bound.hpp"

namespace offblas {

template <class... T>
struct List {};

// `Extra` follows the description's parameters: a place for the result, or nothing.
template <Interface interface, auto describe, class Description, class Parameters, class Extra, class Hidden,
          class Positions>
struct BasicEntry;

template <Interface interface, auto describe, class Description, class... P, class... Extra, size_t... hidden,
          size_t... at>
struct BasicEntry<interface, describe, Description, List<P...>, List<Extra...>,
                  std::index_sequence<hidden...>, std::index_sequence<at...>> {
  static constexpr bool in_c = is_c(interface);
  static constexpr bool by_argument =
      interface == Interface::cblas_sub || interface == Interface::fortran_sub;
  static constexpr bool has_layout = (std::is_same_v<P, Layout> || ...);

  using Result = typename Serving<Description>::Result;
  using Returned = std::conditional_t<by_argument, void, Result>;
  using Signature = Returned(Passed<in_c, P>..., Extra...);
  static constexpr bool returns_complex = Complex<Returned>;

  using Bound = WorkBound<Description, P...>;

  static bool is_tiny(Passed<in_c, P>... passed) requires Bound::may_be_tiny {
    return Bound::template is_tiny<in_c>(passed...);
  }

  // Fortran's hidden string lengths are supplied here, since a C caller leaves them out.
  static Returned forward(const Binding& binding, Passed<in_c, P>... passed, Extra... extra) {
    using Next = Returned(Passed<in_c, P>..., Extra..., decltype(hidden)...);
    return reinterpret_cast<Next*>(binding.next)(passed..., extra..., (static_cast<void>(hidden), 1)...);
  }

  // The small-call path: no lock, no allocation, no clock. Inlining everything leaves of the description only
  // its checks, or its count of flops too.
  [[gnu::noinline, gnu::flatten]] static Returned call(Passed<in_c, P>... passed, Extra... extra,
                                                       Symbol& symbol, const void* caller) {
    const Binding* binding = symbol.find(caller);
    if (binding != nullptr && binding->passes_through) return forward(*binding, passed..., extra...);
    if (binding != nullptr && binding->forwards_at_once) {
      const double least_flops = symbol.least_flops.load(std::memory_order_relaxed);
      Decoder decoder(binding->wide);
      bool is_small = false;
      if constexpr (Bound::is_level_1) {
        const double work = flops(described(decoder, passed...));
        is_small = work > 0 && work < least_flops;
      } else {
        is_small = most_flops(decoder, passed...) < least_flops &&
                   (binding->next_checks || is_plain(decoder, passed...));
      }
      if (is_small) return forward(*binding, passed..., extra...);
    }
    return call_in_full(passed..., extra..., symbol, caller);
  }

  // Whether the arguments pass their checks, and neither a size nor alpha is zero: the reference returns
  // at once from such calls, and another library may not.
  static bool is_plain(Decoder decoder, Passed<in_c, P>... passed) {
    Decoder checker = decoder.without_scalars();
    described(checker, passed...);
    bool is_so = checker.faults() == 0;
    const auto inspect_size = [&]<class T>(std::type_identity<T> /*type*/, auto argument) {
      if constexpr (std::is_same_v<T, Size>) is_so = is_so && decoder.integer(argument) != 0;
    };
    bool is_alpha = true;
    const auto inspect_alpha = [&]<class T>(std::type_identity<T> /*type*/, auto argument) {
      if constexpr (Scalar<T>)
        is_so =
            is_so && (!std::exchange(is_alpha, false) || factor(decoder.decode<T>(argument, 0)).present());
    };
    (inspect_size(std::type_identity<P>(), passed), ...);
    (inspect_alpha(std::type_identity<P>(), passed), ...);
    return is_so;
  }

 private:
  static Description described(Decoder& decoder, Passed<in_c, P>... passed) {
    constexpr size_t first_size = std::min({std::is_same_v<P, Checked<WorkSize>> ? at : sizeof...(P)...});
    if constexpr (first_size < sizeof...(P))
      decoder.look_for_a_query(std::get<first_size>(std::tie(passed...)));
    return describe(decoder.decode<P>(passed, at + (has_layout ? 0 : 1))...);
  }

  // With its scalars, if the reference would read them.
  [[gnu::noinline]] static Description described_in_full(Decoder& decoder, Passed<in_c, P>... passed) {
    if constexpr (!Bound::is_level_1 && (Scalar<P> || ...)) {
      Decoder checker = decoder.without_scalars();
      const Description unscaled = described(checker, passed...);
      if (checker.faults() != 0 || flops(unscaled) == 0) {
        decoder = checker;
        return unscaled;
      }
    }
    return described(decoder, passed...);
  }

  static double most_flops(Decoder decoder, Passed<in_c, P>... passed) {
    if constexpr (Bound::exists) {
      return Bound::template of<in_c>(decoder, passed...);
    } else {
      Decoder checker = decoder.without_scalars();
      return flops(described(checker, passed...));
    }
  }

  // Whether a short cut would forward the call. Calls that are counted take none, and must go the same way.
  static bool seems_small(const Binding& binding, Passed<in_c, P>... passed) {
    if constexpr (Bound::may_be_tiny) {
      if (is_tiny(passed...) && *binding.least_flops >= most_tiny_flops) return true;
    }
    if constexpr (Bound::exists) return most_flops(Decoder(binding.wide), passed...) < *binding.least_flops;
    return false;
  }

  [[gnu::noinline, gnu::cold]] static Returned call_in_full(Passed<in_c, P>... passed, Extra... extra,
                                                            Symbol& symbol, const void* caller) {
    const Binding binding = symbol.bind(caller);
    if constexpr (interface == Interface::lapack) {
      if (binding.converts) return serve_converted(passed..., symbol, binding);
    }
    return serve(passed..., extra..., symbol, binding);
  }

  static void serve_converted(Passed<in_c, P>... passed, const Symbol& symbol, const Binding& binding) {
    Decoder decoder(!binding.wide);
    const Description description = described_in_full(decoder, passed...);
    Conversion conversion(!binding.wide, integer_arrays(description), decoder.faults() == 0,
                          flops(description) > 0);
    const std::tuple converted{conversion.converted<P>(passed, at + 1, decoder)...};
    if (conversion.is_possible()) serve(std::get<at>(converted)..., symbol, binding);
    conversion.finish();
  }

  template <class Parameter>
  static auto in_a_query(auto passed) -> decltype(passed) {
    if constexpr (std::is_same_v<Parameter, Checked<WorkSize>>) return &query_size;
    return passed;
  }

  static Returned serve(Passed<in_c, P>... passed, Extra... extra, const Symbol& symbol, Binding binding) {
    if (binding.passes_through || (InsideCpuBlas::now() && binding.next != nullptr))
      return forward(binding, passed..., extra...);
    Decoder decoder(binding.wide);
    const Description description = described_in_full(decoder, passed...);
    // xerbla_ may leave by longjmp or by an exception, so nothing up to here needs cleaning up.
    if (decoder.faults() != 0) {
      if (binding.next_checks) return forward(binding, passed..., extra...);
      bool row_major = false;
      if constexpr (has_layout)
        row_major = std::get<0>(std::tie(passed...)) == static_cast<int>(Layout::row_major);
      report_faults(symbol, binding, decoder.faults(), row_major);
      return Returned();
    }
    binding.has_a_small_call = seems_small(binding, passed...);
    if constexpr (interface == Interface::lapack) {
      auto again = [&] { forward(binding, passed...); };
      auto query = [&] { forward(binding, in_a_query<P>(passed)...); };
      dispatch(binding, description, Forward(again), Forward(query));
    } else if constexpr (std::is_void_v<Result>) {
      auto again = [&] { forward(binding, passed...); };
      Serving<Description>::serve(binding, description, Forward(again));
    } else if constexpr (by_argument) {
      Result result{};
      bool forwarded = false;
      auto again = [&] { forward(binding, passed..., extra...), forwarded = true; };
      Serving<Description>::serve(binding, description, Forward(again), in_c, result);
      const size_t bytes = std::is_integral_v<Result> && !binding.wide ? sizeof(std::int32_t) : sizeof result;
      if (!forwarded) std::memcpy(extra..., &result, bytes);
    } else {
      Result result{};
      auto again = [&] { result = forward(binding, passed..., extra...); };
      Serving<Description>::serve(binding, description, Forward(again), in_c, result);
      return result;
    }
  }
};

template <auto describe, class Description, class... P>
Description in_column_major(P... arguments) {
  return describe(Layout::column_major, arguments...);
}

template <Interface interface, auto describe, class Function = std::decay_t<decltype(describe)>>
struct EntryOf;

template <Interface interface, auto describe, class Description, class... P>
struct EntryOf<interface, describe, Description (*)(P...)> {
  // A Fortran function with a complex result gets one more argument, to pass on to a library that returns
  // such results through a hidden first one.
  static constexpr bool has_extra =
      interface != Interface::cblas && interface != Interface::lapack &&
      (interface != Interface::fortran || Complex<typename Serving<Description>::Result>);
  using Type = BasicEntry<interface, describe, Description, List<P...>,
                          std::conditional_t<has_extra, List<void*>, List<>>,
                          std::make_index_sequence<is_c(interface) ? 0 : (size_t{Option<P>} + ...)>,
                          std::index_sequence_for<P...>>;
};

template <auto describe, class Description, class... P>
struct EntryOf<Interface::fortran, describe, Description (*)(Layout, P...)>
    : EntryOf<Interface::fortran, in_column_major<describe, Description, P...>> {};

template <Interface interface, auto describe>
using Entry = typename EntryOf<interface, describe>::Type;

}  // namespace offblas
