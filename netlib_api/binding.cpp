// Choosing the CPU BLAS for a symbol, at its first call.
#include "netlib_api/binding.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include "netlib_api/dispatch.hpp"
#include "netlib_api/loaded_object.hpp"
#include "netlib_api/numpy/takeover.hpp"
#include "netlib_api/signatures.hpp"
#include "netlib_api/work_bound.hpp"
#include "offload/front/unnoticed.hpp"

namespace offblas {
namespace {

// Some libraries, MKL among them, return a complex number through a hidden first argument. Those write a
// zero there when asked for an empty dot product; the others take it for a count of zero.
bool returns_through_argument(void* dot) {
  std::array<std::int64_t, 2> first{0, 1};
  std::array<std::int64_t, 2> other{};
  if (dot == nullptr) return false;
  using Dot = void(void*, void*, void*, void*, void*, void*);
  reinterpret_cast<Dot*>(dot)(&first, &other, &other, &other, &other, &other);
  return first[1] == 0;
}

bool is_wide(const Library& library, Flavour flavour) {
  return flavour == Flavour::plain ? library.takes_wide_integers() : has_wide_integers(flavour);
}

// The program's library for a symbol, or if none has that, the one that has the rest of the BLAS.
Library own_library(const Symbol& symbol, const char* name, const void* caller, Callers& callers) {
  if (replaces_libblas) return {};
  if (const Library library = programs_library(name, caller, callers)) return library;
  for (const Interface interface : {Interface::fortran, Interface::cblas}) {
    Callers ignored;
    const SymbolName gemm = symbol_name("dgemm", interface, symbol.flavour);
    if (const Library library = programs_library(gemm.data(), caller, ignored)) return library;
  }
  return {};
}

void find_gemm(Binding& binding, Flavour flavour) {
  if (binding.library.find(symbol_name("dgemm", Interface::fortran, flavour).data()) == nullptr)
    flavour = Flavour::plain;
  binding.gemm_is_wide = is_wide(binding.library, flavour);
  const auto find = [&](const char* routine) {
    return binding.library.find(symbol_name(routine, Interface::fortran, flavour).data());
  };
  binding.gemm = {find("sgemm"), find("dgemm"), find("cgemm"), find("zgemm")};
  binding.gemv = {find("sgemv"), find("dgemv"), find("cgemv"), find("zgemv")};
}

void find_blas(Binding& binding, const Symbol& symbol, const char* name, const void* caller) {
  const auto hides_result = [&](const Library& library) {
    return symbol.returns_complex && returns_through_argument(library.find(
                                         symbol_name("zdotu", Interface::fortran, symbol.flavour).data()));
  };
  const auto is_foreign = [&](const Library& library) {
    return symbol.standing == Standing::extension &&
           !shares_our_signature(library, symbol.routine.data(), name, symbol.flavour);
  };
  const Library own = own_library(symbol, name, caller, binding.callers);
  binding.next = own.find(name);
  binding.passes_through =
      binding.next != nullptr && (own.is_offblas() || hides_result(own) || is_foreign(own));
  if (binding.passes_through) return;

  binding.wide = is_wide(own, symbol.flavour);
  binding.library = chosen_library() ? chosen_library() : own ? own : installed_library();
  // Another library's function can take the call only if it reads the arguments as the caller meant them.
  void* candidate = binding.library.find(name);
  if (candidate != nullptr && is_wide(binding.library, symbol.flavour) == binding.wide &&
      !hides_result(binding.library) && !is_foreign(binding.library)) {
    binding.next = candidate;
  }
}

// A program that probes for a name finds ours, whichever flavour its own LAPACK has.
void find_lapack(Binding& binding, const Symbol& symbol, const void* caller) {
  const auto name = [&](Flavour flavour) {
    return symbol_name(symbol.routine.data(), Interface::lapack, flavour);
  };
  for (const Flavour flavour :
       {symbol.flavour, Flavour::plain, Flavour::plain64, Flavour::scipy, Flavour::scipy64}) {
    binding.flavour = flavour;
    binding.library = programs_library(name(flavour).data(), caller, binding.callers);
    if (binding.library) break;
  }
  if (!binding.library) {
    binding.flavour = Flavour::plain;
    binding.library = installed_lapack();
  }
  binding.lapack = binding.library;
  binding.next = binding.library.find(name(binding.flavour).data());
  binding.wide = is_wide(binding.library, binding.flavour);
  binding.converts = binding.flavour != symbol.flavour && binding.wide != has_wide_integers(symbol.flavour);
}

void find_in_r(Binding& binding, const char* name, const void* caller) {
  binding.library = programs_library(name, caller, binding.callers);
  binding.next = binding.library.find(name);
  binding.passes_through =
      binding.next != nullptr && !binding.library.defines_together(name, "Rf_allocVector");
}

// The caller is NumPy's own loop, and the library is the one that it calls.
void find_numpys(Binding& binding, const void* own_loop) {
  binding.next = const_cast<void*>(own_loop);
  for (const Flavour flavour : {Flavour::scipy64, Flavour::plain64, Flavour::scipy, Flavour::plain}) {
    binding.flavour = flavour;
    binding.library = local_definer(own_loop, symbol_name("dgemm", Interface::fortran, flavour).data());
    if (binding.library) break;
  }
  binding.lapack = local_definer(own_loop, symbol_name("dgeev", Interface::lapack, binding.flavour).data());
  if (chosen_library()) binding.library = chosen_library();
}

auto thread_count_of(const Library& library) -> int (*)() {
  for (const char* name :
       {"flexiblas_get_num_threads", "openblas_get_num_threads", "openblas_get_num_threads64_",
        "scipy_openblas_get_num_threads", "scipy_openblas_get_num_threads64_", "MKL_Get_Max_Threads",
        "bli_thread_get_num_threads"}) {
    if (void* function = library.find(name)) return reinterpret_cast<int (*)()>(function);
  }
  return nullptr;
}

Binding resolve(Symbol& symbol, const void* caller) {
  const InsideCpuBlas probing;
  const SymbolName name = symbol_name(symbol.routine.data(), symbol.interface, symbol.flavour);
  Binding binding{.flavour = symbol.flavour};
  if (symbol.interface == Interface::lapack && symbol.standing == Standing::extension) {
    find_in_r(binding, name.data(), caller);
  } else if (symbol.interface == Interface::lapack) {
    find_lapack(binding, symbol, caller);
  } else if (symbol.interface == Interface::numpy) {
    find_numpys(binding, caller);
  } else {
    find_blas(binding, symbol, name.data(), caller);
  }
  if (binding.passes_through) return binding;
  binding.next_checks = binding.next != nullptr && !replaces_libblas;
  find_gemm(binding, binding.flavour);
  binding.thread_count = thread_count_of(binding.library);
  binding.team_size = reinterpret_cast<int (*)()>(binding.library.find("omp_get_num_threads"));
  binding.routine = symbol.routine.data();
  binding.file = path_at(binding.next);
  binding.blas_file = path_at(binding.gemm[1]);
  binding.report_key = key_of(binding.routine);
  binding.forwards_at_once = binding.next != nullptr && !this_process().wants_report() && !binding.converts;
  binding.least_flops = &symbol.least_flops;
  return binding;
}

void set_hints(Binding& binding) {
  const bool skips_tiny_calls = binding.forwards_at_once && least_offered_flops() >= most_tiny_flops;
  binding.forwards_tiny_calls.set(skips_tiny_calls && binding.next_checks);
  binding.checks_tiny_calls.set(skips_tiny_calls && !binding.next_checks && !binding.wide);
}

}  // namespace

void refresh_bindings() {
  const std::lock_guard one_at_a_time(control_lock());
  for (Binding* binding = this_process().bindings; binding != nullptr; binding = binding->older_of_all) {
    if (binding->least_flops != nullptr) *binding->least_flops = least_offered_flops();
    set_hints(*binding);
  }
}

Binding Symbol::bind(const void* caller) {
  if (const Binding* known = find(caller)) return *known;
  const Unnoticed unnoticed;
  put_up_fork_barrier();
  Binding binding = resolve(*this, caller);
  if (void* memory = std::malloc(sizeof(Binding))) {  // Without memory, the next call searches again.
    auto* kept = new (memory) Binding(binding);
    const std::lock_guard one_at_a_time(control_lock());
    least_flops = std::max(least_flops.load(), least_offered_flops());
    set_hints(*kept);
    kept->older_of_all = std::exchange(this_process().bindings, kept);
    kept->older = bindings;
    bindings = kept;
  }
  watch_for_numpy(caller);
  dlerror();  // The program must not find our searches there.
  return binding;
}

}  // namespace offblas
