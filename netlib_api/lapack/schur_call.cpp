// Nothing here has a destructor, since the program's `select` or xerbla_ may leave by longjmp.
#include "netlib_api/lapack/schur_call.hpp"

#include <cstdlib>

#include "host_cache/host_address.hpp"
#include "netlib_api/lapack/own_library.hpp"
#include "netlib_api/lapack/remainder.hpp"

namespace offblas {
namespace {

const GeneralEigen& task_of(const LapackCall& call) { return *std::get_if<GeneralEigen>(&call.task); }

// The first element of `work` already holds the optimal size.
void keeping_the_size(const LapackCall& call, auto&& work) {
  std::array<std::byte, sizeof(Complex64)> size{};
  const Index bytes = size_of(task_of(call).a.element());
  std::memcpy(size.data(), call.work.memory, bytes);
  work();
  std::memcpy(call.work.memory, size.data(), bytes);
}

// `vectors` has room for those of the Schur form itself, left and right, if the eigenvalues' are wanted.
void find_conditions(const OwnLapack& lapack, const ExpertEigenCall& expert, std::byte* vectors) {
  const View& t = task_of(expert.call).form;
  const Element element = t.element();
  const Index n = t.rows();
  const Index leading = t.storage.col_stride;
  void* work = expert.call.work.memory;
  std::byte* right = vectors != nullptr ? vectors + t.bytes() : nullptr;
  const Index no_choice = 0;
  Index found = 0;
  Index info = 0;
  const auto find_vectors = [&](auto... more_work) {
    lapack(element, "trevc", 'B', 'A', no_choice, n, t.storage.memory, leading, vectors, n, right, n, n,
           &found, work, more_work..., &info);
  };
  if (vectors != nullptr) is_complex(element) ? find_vectors(expert.more_work) : find_vectors();
  const Conditions& conditions = expert.conditions;
  lapack(element, "trsna", letter_of(conditions.sense), 'A', no_choice, n, t.storage.memory, leading, vectors,
         n, right, n, conditions.of_values, conditions.of_vectors, n, &found, work, n, expert.more_work,
         &info);
}

// A complex routine's `select` takes no second argument.
bool is_selected(const SchurCall& schur, Index row) {
  const Spectrum& spectrum = task_of(schur.call).spectrum;
  const auto place = [&](const View& list) {
    return list.window.empty() ? nullptr : host_address(list.storage, row, 0);
  };
  using Select = std::int32_t(const void*, const void*);
  return reinterpret_cast<Select*>(schur.select)(place(spectrum.values), place(spectrum.imaginary_parts)) !=
         0;
}

// Rounding may have carried an eigenvalue across the line. Returns how many are selected now, and whether
// those still come first. A pair is selected if either of the two is.
std::pair<Index, bool> select_again(const SchurCall& schur) {
  const View& parts = task_of(schur.call).spectrum.imaginary_parts;
  Index count = 0;
  bool is_in_order = true;
  for (Index row = 0; row < parts.rows();) {
    const Index size = load(host_address(parts.storage, row, 0), parts.element()) == 0.0 ? 1 : 2;
    const bool is_first_selected = is_selected(schur, row);
    if ((size == 2 && is_selected(schur, row + 1)) || is_first_selected) {
      is_in_order = is_in_order && count == row;
      count += size;
    }
    row += size;
  }
  return {count, is_in_order};
}

// Returns `info`.
Index reorder(const Binding& binding, const SchurCall& schur) {
  const LapackCall& call = schur.call;
  const GeneralEigen& task = task_of(call);
  const Element element = task.a.element();
  const Index n = task.a.rows();
  for (Index row = 0; row < n; ++row)
    set_integer(integers(binding, schur.choices, n), row, is_selected(schur, row) ? 1 : 0);
  const Conditions& conditions = schur.conditions;
  Index spare = 0;
  const Scratchpad more = call.counts.work.memory != nullptr ? call.counts.work : Scratchpad{&spare, 1};
  Index info = 0;
  const auto trsen = [&](auto... rest) {
    own_lapack(binding)(element, "trsen", letter_of(conditions.sense), task.z.window.empty() ? 'N' : 'V',
                        schur.choices, n, task.form.storage.memory, task.form.storage.col_stride,
                        task.z.storage.memory, std::max<Index>(task.z.storage.col_stride, 1),
                        task.spectrum.values.storage.memory, rest..., &info);
  };
  if (is_complex(element)) {
    trsen(call.counts.count, conditions.of_values, conditions.of_vectors, call.work.memory,
          call.work.elements);
  } else {
    trsen(task.spectrum.imaginary_parts.storage.memory, call.counts.count, conditions.of_values,
          conditions.of_vectors, call.work.memory, call.work.elements, more.memory, more.elements);
  }
  // Only then is it known that a workspace is too small. geesx has each one place later than trsen.
  if (const auto outcome = static_cast<std::int32_t>(info); outcome != 0)
    return outcome < 0 ? outcome - 1 : n + 1;
  if (is_complex(element)) return 0;
  const auto [count, is_in_order] = select_again(schur);
  set_integer(integers(binding, call.counts.count, 1), 0, count);
  return is_in_order ? 0 : n + 2;
}

}  // namespace

void dispatch(const Binding& binding, const ExpertEigenCall& expert, Forward forward, Forward query) {
  using Summary = GeneralEigen::Summary;
  if (!has_library(binding, expert.call.info)) return;
  LapackCall call = expert.call;
  GeneralEigen& task = *std::get_if<GeneralEigen>(&call.task);
  std::array<double, static_cast<size_t>(Summary::count)> room{};
  task.summary.storage.memory = room.data();
  const Element element = task.a.element();
  const Sense sense = expert.conditions.sense;
  const OwnLapack lapack = own_lapack(binding);
  const bool needs_vectors = (sense == Sense::values || sense == Sense::both) && is_large(binding, call.task);
  void* vectors = needs_vectors && lapack.has(element, "trevc") ? std::malloc(2 * task.a.bytes()) : nullptr;
  if (needs_vectors && vectors == nullptr) return forward.function(forward.state);
  if (dispatch(binding, call, forward, query)) {
    const auto summed = [&](Summary part) {
      return load(host_address(task.summary.storage, static_cast<Index>(part), 0), task.summary.element())
          .real();
    };
    set_integer(integers(binding, expert.first_active, 1), 0,
                static_cast<Index>(summed(Summary::first_active)));
    set_integer(integers(binding, expert.last_active, 1), 0,
                static_cast<Index>(summed(Summary::last_active)));
    store(static_cast<std::byte*>(expert.norm), task.summary.element(), summed(Summary::norm));
    if (sense != Sense::none)
      keeping_the_size(call, [&] { find_conditions(lapack, expert, static_cast<std::byte*>(vectors)); });
  }
  std::free(vectors);
}

void dispatch(const Binding& binding, const SchurCall& schur, Forward forward, Forward query) {
  if (!dispatch(binding, schur.call, forward, query) || schur.select == nullptr) return;
  keeping_the_size(schur.call,
                   [&] { set_integer(integers(binding, schur.call.info, 1), 0, reorder(binding, schur)); });
}

IntegerArrays integer_arrays(const ExpertEigenCall& expert) {
  const View& a = task_of(expert.call).a;
  return {{{expert.call.info, 1, write_only},
           {expert.first_active, 1, write_only},
           {expert.last_active, 1, write_only},
           {is_complex(a.element()) ? nullptr : expert.more_work, 2 * a.rows(), write_only}}};
}

IntegerArrays integer_arrays(const SchurCall& schur) {
  IntegerArrays arrays = integer_arrays(schur.call);
  arrays.back() = {schur.choices, task_of(schur.call).a.rows(), write_only};
  return arrays;
}

}  // namespace offblas
