// Nothing here has a destructor, since the program's `select` may leave by longjmp.
#include "netlib_api/lapack/pencil_call.hpp"

#include <cstdlib>

#include "host_cache/host_address.hpp"
#include "netlib_api/lapack/own_library.hpp"
#include "netlib_api/lapack/remainder.hpp"

namespace offblas {
namespace {

// Below this, OpenBLAS's blocked forms are no faster.
constexpr Index least_blocked_order = 500;

// By the bits of each exponent, so that no floating-point flag is raised.
bool is_all_finite(const View& a) {
  const auto in_column = [&]<class Bits>(Index col, Bits exponent) {
    const std::byte* column = host_address(a.storage, 0, col);
    for (Index i = 0; i < a.rows() * reals_in(a.element()); ++i) {
      Bits bits = 0;
      std::memcpy(&bits, column + i * sizeof bits, sizeof bits);
      if ((bits & exponent) == exponent) return false;
    }
    return true;
  };
  for (Index col = 0; col < a.cols(); ++col) {
    if (!(is_double(a.element()) ? in_column(col, std::uint64_t{0x7ff} << 52) : in_column(col, 0xffU << 23)))
      return false;
  }
  return true;
}

bool may_gain(const Binding& binding, const PencilCall& call) {
  const Mode mode = settings_now().mode;
  return flops(call) >= *binding.least_flops && flops(call) > 0 &&
         (mode == Mode::device || (mode == Mode::automatic && call.a.rows() >= least_blocked_order)) &&
         engine() != nullptr && engine()->expects_a_device() && is_all_finite(call.a) &&
         is_all_finite(call.b);
}

// Returns whether it has succeeded.
bool call_blocked(const Binding& binding, const PencilCall& call, const Scratchpad& work) {
  const OwnLapack lapack = own_lapack<InnerCalls::routed>(binding);
  const Element element = call.a.element();
  Index info = 0;
  const auto with = [&](const auto&... lists) {
    const auto ending = [&](const auto&... work_and_info) {
      const auto& [a, b, left, right] = std::tie(call.a.storage, call.b.storage, call.left, call.right);
      if (!call.ordering) {
        return lapack(element, "ggev3", letter_of(left.job), letter_of(right.job), call.a.rows(), a.memory,
                      a.col_stride, b.memory, b.col_stride, lists..., left.memory, left.leading, right.memory,
                      right.leading, work_and_info..., &info);
      }
      const auto& [sort, select, count, choices] = *call.ordering;
      return lapack(element, "gges3", letter_of(left.job), letter_of(right.job), letter_of(sort), select,
                    call.a.rows(), a.memory, a.col_stride, b.memory, b.col_stride, count, lists...,
                    left.memory, left.leading, right.memory, right.leading, work_and_info..., choices, &info);
    };
    if constexpr (sizeof...(lists) == 2) return ending(work.memory, work.elements, call.real_work);
    return ending(work.memory, work.elements);
  };
  const auto [first, second, last] = call.lists;
  return (is_complex(element) ? with(first, last) : with(first, second, last)) && info == 0;
}

void copy_columns(const View& from, const View& to) {
  for (Index col = 0; col < from.cols(); ++col)
    std::memcpy(host_address(to.storage, 0, col), host_address(from.storage, 0, col),
                from.bytes() / from.cols());
}

// The plain forms give an infinite eigenvalue a beta of exactly zero, and programs pick them out by that. The
// blocked ones leave many with a beta of rounding's size. Above this bound, no beta is negligible beside B.
bool is_far_from_singular(const OwnLapack& lapack, const View& b, void* tau, const Scratchpad& work) {
  const Element element = b.element();
  const Index n = b.rows();
  void* more_work = static_cast<std::byte*>(work.memory) + 4 * n * size_of(element);
  std::array<std::byte, sizeof(double)> rcond{};
  Index info = 0;
  return lapack(element, "geqrf", n, n, b.storage.memory, n, tau, work.memory, work.elements, &info) &&
         lapack(element, "trcon", '1', 'U', 'N', n, b.storage.memory, n, rcond.data(), work.memory, more_work,
                &info) &&
         load(rcond.data(), real_part_of(element)).real() > rows_in(b) * epsilon_of(element);
}

// Unless it succeeds, A and B are as they were.
bool try_blocked(const Binding& binding, const PencilCall& call) {
  const Element element = call.a.element();
  const Index n = call.a.rows();
  if (!call_blocked(binding, call, {call.work.memory, query_size})) return false;
  // Single precision may have rounded the size down.
  const auto size =
      static_cast<Index>(1.01 * load(static_cast<std::byte*>(call.work.memory), element).real()) + 8 * n + 16;
  auto* memory = static_cast<std::byte*>(std::malloc(2 * call.a.bytes() + size * size_of(element)));
  if (memory == nullptr) return false;
  const View a = column_major(memory, element, n, n, n);
  const View b = column_major(memory + a.bytes(), element, n, n, n);
  const Scratchpad work{memory + 2 * a.bytes(), size};
  copy_columns(call.b, b);
  bool has_succeeded = false;
  if (is_far_from_singular(own_lapack(binding), b, a.storage.memory, work)) {
    copy_columns(call.a, a);
    copy_columns(call.b, b);
    has_succeeded = call_blocked(binding, call, work);
    if (!has_succeeded) {
      copy_columns(a, call.a);
      copy_columns(b, call.b);
    }
  }
  std::free(memory);
  return has_succeeded;
}

}  // namespace

void dispatch(const Binding& binding, const PencilCall& call, Forward forward, Forward query) {
  if (!has_library(binding, call.info)) return;
  if (!may_gain(binding, call) || !try_blocked(binding, call)) return forward.function(forward.state);
  query.function(query.state);
  set_integer(integers(binding, call.info, 1), 0, 0);
}

IntegerArrays integer_arrays(const PencilCall& call) {
  const PencilCall::Ordering ordering = call.ordering.value_or(PencilCall::Ordering{});
  return {{{call.info, 1, write_only},
           {ordering.count, 1, write_only},
           {ordering.choices, call.a.rows(), write_only}}};
}

}  // namespace offblas
