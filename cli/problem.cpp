// The routines that can be timed, and checking samples of their results against the plain loops.
#include "cli/problem.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <random>

#include "core/split.hpp"
#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"
#include "netlib_api/operands.hpp"
#include "offload/front/plain_loops.hpp"

namespace offblas {
namespace {

// For each option of a routine, the letters that it takes. The first is the default.
const std::map<std::string, std::vector<std::string>, std::less<>> option_letters{
    {"gemm", {"NTC", "NTC"}},
    {"symm", {"LR", "LU"}},
    {"syrk", {"LU", "NT"}},
    {"syr2k", {"LU", "NT"}},
    {"trmm", {"LR", "LU", "NTC", "NU"}},
    {"trsm", {"LR", "LU", "NTC", "NU"}},
    {"gemv", {"NTC"}},
    {"symv", {"LU"}},
    {"omatcopy", {"NT"}},
    {"ger", {}},
    {"axpy", {}},
    {"dot", {}},
    {"amin", {}}};

// Operands are cut from this, which is much quicker than drawing each element. Its length is a prime.
const std::vector<std::byte>& random_elements(Element element) {
  static std::map<Element, std::vector<std::byte>> pools;
  auto& pool = pools[element];
  if (pool.empty()) {
    pool.resize(262147 * size_of(element));
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (size_t at = 0; at < pool.size(); at += size_of(element))
      store(&pool[at], element, {uniform(random), uniform(random)});
  }
  return pool;
}

// Large enough to make a random triangle well conditioned.
double diagonal_of(const View& triangle) {
  return std::exp2(std::ceil(std::log2(4 * std::sqrt(triangle.rows()))));
}

View output_of(const Operation& op) {
  View output;
  for_each_operand(op, [&](const View& view, Access access) { output = access.writes ? view : output; });
  return output;
}

void for_each_place(const View& view, auto&& visit) {
  for (Index col = view.window.cols.begin; col < view.window.cols.end; ++col) {
    for (Index row = view.window.rows.begin; row < view.window.rows.end; ++row)
      visit(host_address(view.storage, row, col));
  }
}

// The start, the middle and the end of a dimension.
std::array<Range, 3> spots(Index extent, Index width) {
  width = std::min(width, extent);
  return {{{0, width}, Range{0, width}.shifted((extent - width) / 2), {extent - width, extent}}};
}

}  // namespace

Problem::Problem(const Case& wanted) : case_(wanted) {
  const std::string& name = case_.routine;
  const size_t at = name.starts_with('i') ? 1 : 0;
  kind_ = name.substr(std::min(at + 1, name.size()));
  const size_t precision = kind_.empty() ? std::string::npos : element_letters.find(name[at]);
  const auto letters = option_letters.find(kind_);
  if (precision == std::string::npos || name[at] == 'b' || letters == option_letters.end()) {
    std::string known;
    for (const auto& [kind, options] : option_letters) known += (kind == "amin" ? " i?" : " ?") + kind;
    throw std::invalid_argument("unknown routine " + name +
                                "; with h, s, d, c or z for ?, these are known:" + known);
  }
  element_ = static_cast<Element>(precision);
  case_.options.resize(letters->second.size());
  for (size_t i = 0; i < case_.options.size(); ++i) {
    const std::string& allowed = letters->second[i];
    char& letter = case_.options[i];
    letter = letter == '\0' ? allowed[0] : static_cast<char>(std::toupper(letter));
    if (allowed.find(letter) == std::string::npos) {
      throw std::invalid_argument(fmt::format("option {} of {} is one of {}", i + 1, name, allowed));
    }
  }
  op_ = describe();
  refill();
}

View Problem::matrix(Index rows, Index cols, char trans) {
  if (trans != 'N') std::swap(rows, cols);
  const Index bytes = rows * cols * size_of(element_);
  arrays_.push_back({allocate_large_block(bytes), bytes});
  void* memory = arrays_.back().data.get();
  const View view = column_major(memory, element_, rows, cols, rows);
  return trans == 'N' ? view : trans == 'T' ? transposed(view) : adjoint(view);
}

Operation Problem::describe() {
  const auto& [routine, m, n, k, option] = case_;
  const auto uplo = [](char letter) { return letter == 'U' ? Uplo::upper : Uplo::lower; };
  if (kind_ == "dot" || kind_ == "amin") {
    const Index tally_bytes = is_double(element_) ? sizeof(Tally<double>) : sizeof(Tally<float>);
    View tally = matrix(tally_bytes / size_of(element_), 1);
    tally =
        column_major(tally.storage.memory, widened(element_), tally_bytes / size_of(widened(element_)), 1, 0);
    if (kind_ == "amin") return Reduction{Reduction::Kind::smallest_magnitude, matrix(m * n, 1), {}, tally};
    return Reduction{Reduction::Kind::dot, matrix(m * n, 1), matrix(m * n, 1), tally};
  }
  const bool square = kind_.starts_with("syr");
  const bool column = kind_.ends_with('v');
  const View c = kind_ == "axpy" ? matrix(m * n, 1) : matrix(square ? n : m, column ? 1 : n);
  if (kind_ == "axpy") return Map{matrix(m * n, 1), c, factor(0x1p-8), one};
  if (kind_ == "omatcopy") return Map{matrix(m, n, option[0]), c, one, zero};
  if (kind_ == "ger") return product({factor(0x1p-4), matrix(m, 1), matrix(1, n, 'T')}, one, c);
  if (kind_ == "gemv") return product({one, matrix(m, n, option[0]), matrix(n, 1)}, zero, c);
  if (kind_ == "symv")
    return product({one, symmetric(triangle(uplo(option[0]), matrix(m, m))), matrix(m, 1)}, zero, c);
  if (kind_ == "gemm") return product({one, matrix(m, k, option[0]), matrix(k, n, option[1])}, zero, c);
  if (square) {
    const View a = matrix(n, k, option[1]);
    if (kind_ == "syrk") return product({one, a, transposed(a)}, zero, triangle(uplo(option[0]), c));
    const View b = matrix(n, k, option[1]);
    return product({one, a, transposed(b)}, {one, b, transposed(a)}, zero, triangle(uplo(option[0]), c));
  }
  const bool left = option[0] == 'L';
  View a = triangle(uplo(option[1]), matrix(left ? m : n, left ? m : n));
  if (kind_ == "symm") {
    const View b = matrix(m, n);
    return product({one, left ? symmetric(a) : b, left ? b : symmetric(a)}, zero, c);
  }
  a = applied(option[2] == 'N'   ? Trans::none
              : option[2] == 'T' ? Trans::transpose
                                 : Trans::conjugate_transpose,
              with_diagonal(option[3] == 'U' ? Diag::unit : Diag::non_unit, a));
  // This alpha keeps B's size from one repetition to the next.
  const bool solves = kind_ == "trsm";
  return Triangular{solves ? Triangular::Action::solve : Triangular::Action::multiply,
                    factor(solves ? diagonal_of(a) : 1 / diagonal_of(a)), left ? a : transposed(a),
                    left ? c : transposed(c)};
}

Index Problem::operand_bytes() const {
  Index total = 0;
  for (const Array& array : arrays_) total += array.bytes;
  return total;
}

void Problem::refill() {
  const auto& pool = random_elements(element_);
  for (const Array& array : arrays_) {
    Index from = ++refills_ * 7919 * size_of(element_) % std::ssize(pool);
    for (Index done = 0; done < array.bytes; from = 0) {
      const Index bytes = std::min(array.bytes - done, std::ssize(pool) - from);
      std::memcpy(array.data.get() + done, &pool[from], bytes);
      done += bytes;
    }
  }
  if (const auto* triangular = std::get_if<Triangular>(&op_)) {
    const View& a = triangular->a;
    for (Index i = 0; i < a.rows(); ++i) store(host_address(a.storage, i, i), element_, diagonal_of(a));
  } else if (const auto* reduction = std::get_if<Reduction>(&op_)) {
    const float start = kind_ == "dot" ? 0 : -INFINITY;
    void* tally = reduction->tally.storage.memory;
    is_double(element_) ? void(new (tally) Tally<double>{.parts = {start}})
                        : void(new (tally) Tally<float>{.parts = {start}});
  }
}

std::vector<Operation> Problem::samples() const {
  // A small problem is checked whole.
  if (std::holds_alternative<Reduction>(op_) || flops(op_) < 2e7) return {op_};
  if (const auto* triangular = std::get_if<Triangular>(&op_))
    return {part(*triangular, spots(triangular->b.cols(), 1)[2])};
  std::vector<Operation> parts;
  for (const Range rows : spots(output_of(op_).rows(), 16)) {
    for (const Range cols : spots(output_of(op_).cols(), 2)) {
      const auto* map = std::get_if<Map>(&op_);
      parts.push_back(map != nullptr ? Operation(part(*map, rows, cols))
                                     : part(std::get<Product>(op_), rows, cols));
    }
  }
  return parts;
}

std::vector<Complex64> Problem::outputs(const Operation& sample) const {
  const View output = output_of(sample);
  const auto* first = static_cast<const std::byte*>(output.storage.memory);
  if (kind_ == "dot") return {load(first + sizeof(Index), output.element())};
  if (kind_ == "amin") return {static_cast<double>(reinterpret_cast<const Tally<float>*>(first)->position)};
  std::vector<Complex64> values;
  for_each_place(output, [&](const std::byte* place) { values.push_back(load(place, output.element())); });
  return values;
}

void Problem::predict() {
  expected_.clear();
  for (const Operation& sample : samples()) {
    const View output = output_of(sample);
    const Index size = size_of(output.element());
    std::vector<std::byte> before;
    for_each_place(output, [&](const std::byte* place) { before.insert(before.end(), place, place + size); });
    run_plain_loops(sample);
    std::ranges::copy(outputs(sample), std::back_inserter(expected_));
    Index next = 0;
    for_each_place(output, [&](std::byte* place) { std::memcpy(place, &before[next++ * size], size); });
  }
}

double Problem::error_share() const {
  double error = 0;
  double size = 0;
  auto expected = expected_.begin();
  for (const Operation& sample : samples()) {
    for (const Complex64 value : outputs(sample)) {
      error += std::norm(value - *expected);
      size += std::norm(*expected++);
    }
  }
  // Rounding errors add up like a random walk along each sum.
  const double sum_length = kind_ == "dot" ? flops(op_) : flops(op_) / population(output_of(op_));
  double allowed = 8 * std::sqrt(sum_length) * epsilon_of(element_);
  if (is_narrow(element_)) allowed += 0x1p-9;
  return error == 0 ? 0 : kind_ == "amin" ? INFINITY : std::sqrt(error / size) / allowed;
}

void Problem::call(void* function) const {
  const auto invoke = [&](auto... arguments) {
    reinterpret_cast<void (*)(decltype(arguments)..., size_t, size_t, size_t, size_t)>(function)(arguments...,
                                                                                                 1, 1, 1, 1);
  };
  std::vector<int> leading(3);
  for_each_operand(op_, [&](const View& view, Access /*access*/) {
    const auto array = std::ranges::find(arrays_, view.storage.memory,
                                         [](const Array& each) -> void* { return each.data.get(); });
    leading[array - arrays_.begin()] = static_cast<int>(view.storage.col_stride);
  });
  const auto data = [&](size_t operand) { return arrays_.at(operand).data.get(); };
  const auto* triangular = std::get_if<Triangular>(&op_);
  alignas(16) std::array<std::byte, 16> alpha{};
  alignas(16) const std::array<std::byte, 16> beta{};
  store(alpha.data(), element_, triangular != nullptr ? triangular->alpha.real : 1);
  const std::array<int, 3> sizes{static_cast<int>(case_.m), static_cast<int>(case_.n),
                                 static_cast<int>(case_.k)};
  const int *m = sizes.data(), *n = m + 1, *k = m + 2, *ldc = leading.data(), *lda = ldc + 1, *ldb = ldc + 2;
  const char* option = case_.options.data();
  if (kind_ == "gemm")
    return invoke(option, option + 1, m, n, k, &alpha, data(1), lda, data(2), ldb, &beta, data(0), ldc);
  if (kind_ == "symm")
    return invoke(option, option + 1, m, n, &alpha, data(1), lda, data(2), ldb, &beta, data(0), ldc);
  if (kind_ == "syrk") return invoke(option, option + 1, n, k, &alpha, data(1), lda, &beta, data(0), ldc);
  if (kind_ == "syr2k")
    return invoke(option, option + 1, n, k, &alpha, data(1), lda, data(2), ldb, &beta, data(0), ldc);
  if (triangular == nullptr)
    throw std::invalid_argument(case_.routine + " can only be timed with --resident");
  invoke(option, option + 1, option + 2, option + 3, m, n, &alpha, data(1), lda, data(0), ldc);
}

}  // namespace offblas
