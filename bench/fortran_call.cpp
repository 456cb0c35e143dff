// Signatures as strings, and operands whose values stay tame however often a routine works on them in place.
#include "bench/fortran_call.hpp"

#include <sys/mman.h>

#include <map>
#include <random>
#include <sstream>

#include "cli/timing.hpp"
#include "core/untyped.hpp"

namespace offblas {
namespace {

constexpr Index pool_bytes = 160 << 20;
constexpr Index slide_bytes = 64;
constexpr Index slides = 512;

// A quoted letter is an option; m, n and k are integers; - and 0 are scalars; [mk] is a matrix with its
// leading dimension, [m] a vector with its increment, and {m} one without. A workspace is w, and info is ?.
const std::map<std::string, const char*, std::less<>> signatures{{"dot", "m [m] [m]"},
                                                                 {"axpy", "m - [m] [m]"},
                                                                 {"scal", "m - [m]"},
                                                                 {"nrm2", "m [m]"},
                                                                 {"amax", "m [m]"},
                                                                 {"copy", "m [m] [m]"},
                                                                 {"gemv", "'N m n - [mn] [n] 0 [m]"},
                                                                 {"ger", "m n - [m] [n] [mn]"},
                                                                 {"symv", "'L m - [mm] [m] 0 [m]"},
                                                                 {"trmv", "'L 'N 'U m [mm] [m]"},
                                                                 {"trsv", "'L 'N 'U m [mm] [m]"},
                                                                 {"gemm", "'N 'N m n k - [mk] [kn] 0 [mn]"},
                                                                 {"syrk", "'L 'N m k - [mk] 0 [mm]"},
                                                                 {"syr2k", "'L 'N m k - [mk] [mk] 0 [mm]"},
                                                                 {"symm", "'L 'L m n - [mm] [mn] 0 [mn]"},
                                                                 {"trmm", "'L 'L 'N 'U m n - [mm] [mn]"},
                                                                 {"trsm", "'L 'L 'N 'U m n - [mm] [mn]"},
                                                                 {"getrf", "m n [mn] {m} ?"},
                                                                 {"gesv", "m k [mm] {m} [mk] ?"},
                                                                 {"potrf", "'L m [mm] ?"},
                                                                 {"geqrf", "m n [mn] {m} w ?"}};

// Small random numbers of a precision, on huge pages as NumPy's are. The last pool is never written.
std::byte* pool(size_t number, bool in_double) {
  static std::map<std::pair<size_t, bool>, std::byte*> pools;
  std::byte*& memory = pools[{number, in_double}];
  if (memory != nullptr) return memory;
  memory = static_cast<std::byte*>(
      mmap(nullptr, pool_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  madvise(memory, pool_bytes, MADV_HUGEPAGE);
  const Element real = in_double ? Element::f64 : Element::f32;
  std::minstd_rand random(number + 1);
  for (Index at = 0; at < pool_bytes; at += size_of(real))
    store(memory + at, real, static_cast<double>(random() % 2001) * 1e-9 - 1e-6);
  return memory;
}

constexpr size_t pristine_pool = 3;

}  // namespace

FortranCall::FortranCall(const Case& wanted) : case_(wanted) {
  const std::string name = wanted.routine.substr(wanted.routine[0] == 'i' ? 1 : 0);
  element_ = element_lettered(name[0]);
  const auto size = [&](char letter) {
    return letter == 'm' ? wanted.m : letter == 'n' ? wanted.n : wanted.k;
  };
  std::istringstream tokens(signatures.at(name.substr(1)));
  static std::array<std::array<Complex64, 2>, 6> scalars;
  for (std::string token; tokens >> token;) {
    if (token[0] == '[' || token[0] == '{') {
      const bool is_matrix = token.size() == 4;
      add_array(size(token[1]) * (is_matrix ? size(token[2]) : 1));
      if (token[0] == '[') arguments_.push_back(integer(is_matrix ? size(token[1]) : 1));
    } else if (token == "w") {
      add_array(256 * wanted.n + 8192);
      arguments_.push_back(integer(256 * wanted.n + 8192));
    } else if (token == "-" || token == "0") {
      void* scalar = &scalars.at(static_cast<size_t>(element_)).at(token == "0" ? 0 : 1);
      store(static_cast<std::byte*>(scalar), element_, token == "0" ? 0 : -1);
      arguments_.push_back(scalar);
    } else {
      is_lapack_ = token == "?";
      arguments_.push_back(integer(token[0] == '\'' ? token[1] : is_lapack_ ? 0 : size(token[0])));
    }
  }
  arguments_.resize(16, reinterpret_cast<void*>(1));  // The hidden lengths of the options.
}

void FortranCall::add_array(Index elements) {
  largest_bytes_ = std::max(largest_bytes_, elements * size_of(element_));
  if (largest_bytes_ + slides * slide_bytes > pool_bytes)
    throw std::invalid_argument("an operand is too large");
  arrays_.emplace_back(arguments_.size(), pool(arrays_.size(), is_double(element_)));
  arguments_.push_back(arrays_.back().second);
}

// Positive definite for Cholesky, and otherwise in need of pivoting.
void FortranCall::restore() {
  const Index size = size_of(element_);
  std::byte* a = arrays_[0].second;
  std::memcpy(a, pool(pristine_pool, is_double(element_)), case_.m * case_.n * size);
  if (case_.routine.ends_with("gesv")) std::memcpy(arrays_[2].second, a, case_.m * case_.k * size);
  if (!case_.routine.ends_with("potrf")) return;
  for (Index i = 0; i < case_.m; ++i) store(a + i * (case_.m + 1) * size, element_, 1);
}

double FortranCall::seconds_for(void* function, Index calls) {
  const auto call = [&]<size_t... at>(std::index_sequence<at...>) {
    reinterpret_cast<void (*)(decltype(static_cast<void>(at), std::add_pointer_t<void>())...)>(function)(
        arguments_[at]...);
  };
  const auto once = [&] { call(std::make_index_sequence<16>()); };
  double seconds = 0;
  if (is_lapack_) {
    for (Index i = 0; i < calls; ++i) {
      restore();
      seconds += offblas::seconds_for(once);
    }
    return seconds;
  }
  const bool slides_on = largest_bytes_ >= 512 << 10;
  return offblas::seconds_for([&] {
    for (Index i = 0; i < calls; ++i) {
      if (slides_on) {
        ++calls_;
        for (const auto& [place, memory] : arrays_)
          arguments_[place] = memory + calls_ % slides * slide_bytes;
      }
      once();
    }
  });
}

}  // namespace offblas
