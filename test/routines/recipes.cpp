// The routines' signatures, and what each references.
#include "test/routines/recipes.hpp"

#include <sstream>
#include <utility>

#include "core/untyped.hpp"

namespace offblas::test {
namespace {

Returns returning(Element element) {
  constexpr std::array kinds{Returns::real32, Returns::real32,    Returns::real32,
                             Returns::real64, Returns::complex32, Returns::complex64};
  return kinds.at(static_cast<size_t>(element));
}

bool is(Builder& b, std::string_view part) { return b.call().routine.find(part, 1) != std::string::npos; }
bool is_hermitian(Builder& b) { return is_complex(b.element) && b.call().routine[1] == 'h'; }

void axpy(Builder& b) {
  const Index n = b.depth();
  b.vector(n, input(b.alpha()), true);
  b.vector(n, output(!is(b, "axpby") || b.beta()), true);
}

void copy(Builder& b) {
  const Index n = b.size();
  b.vector(n, is(b, "swap") ? updated : input(), true);
  b.vector(n, output(is(b, "swap")), true);
}

void scal(Builder& b) {
  const Index n = b.size();
  b.alpha(b.call().routine.size() == 6);
  b.vector(n, updated, true);
}

void rot(Builder& b) {
  const Index n = b.depth();
  b.vector(n, updated, true);
  b.vector(n, updated, true);
  // Proper rotations, since a zero increment applies one over and over.
  const double c = rounded(0.6, b.real_element()).real();
  const double s = rounded(0.8, b.real_element()).real();
  if (!is(b, "rotm"))
    return void(b.call().arguments.insert(b.call().arguments.end(),
                                          {Scalar{b.real_element(), c}, Scalar{b.real_element(), s}}));
  const auto flag = static_cast<double>(b.below(4) - 2);
  const double small = 0x1p-7;
  b.array({flag,
           flag == -1  ? c
           : flag == 1 ? small
                       : NAN,
           flag == -1  ? -s
           : flag == 0 ? -small
                       : NAN,
           flag == -1  ? s
           : flag == 0 ? small
                       : NAN,
           flag == -1  ? c
           : flag == 1 ? -small
                       : NAN});
}

void dot(Builder& b) {
  const Index n = b.depth();
  if (b.call().routine == "sdsdot") b.alpha();
  b.vector(n, input(), true);
  b.vector(n, input(), true);
  b.call().returns = b.call().routine == "dsdot" ? Returns::real64 : returning(b.element);
}

void reduction(Builder& b) {
  b.vector(b.depth(), input(), true);
  b.call().returns = b.call().routine[0] == 'i' ? Returns::position : returning(b.real_element());
}

// The three kinds of storage differ in a letter of the name.
void square(Builder& b, Index n, Index width, Use use, Pattern pattern) {
  if (b.call().routine[2] == 'p') return b.packed(n, use, pattern);
  b.call().routine[2] == 'b' ? b.band(n, n, width, width, use, pattern) : b.matrix(n, n, use, pattern);
}

void gemv(Builder& b) {
  b.layout();
  const bool transposed = b.transposes();
  const Index m = b.size();
  const Index n = b.size();
  const Index under = is(b, "gb") ? b.width(m) : 0;
  const Index over = is(b, "gb") ? b.width(n) : 0;
  const Use factors = input(b.alpha());
  is(b, "gb") ? b.band(m, n, under, over, factors) : b.matrix(m, n, factors);
  b.vector(b.call().depth = transposed ? m : n, factors);
  b.vector(transposed ? n : m, output(b.beta()));
}

void hemv(Builder& b) {
  b.layout();
  const char uplo = b.uplo();
  const Index n = b.depth();
  const Index width = is(b, "bmv") ? b.width(n) : 0;
  const Use factors = input(b.alpha());
  square(b, n, width, factors, {.uplo = uplo, .hermitian = true});
  b.vector(n, factors);
  b.vector(n, output(b.beta()));
}

Pattern triangle(Builder& b) {
  const char uplo = b.uplo();
  b.transposes();
  return {.uplo = uplo, .unit = b.unit(), .solvable = is(b, "sv") || is(b, "sm")};
}

void trmv(Builder& b) {
  b.layout();
  const Pattern pattern = triangle(b);
  const Index n = b.depth();
  square(b, n, is(b, "tb") ? b.width(n) : 0, input(), pattern);
  b.vector(n, updated);
}

void ger(Builder& b) {
  b.layout();
  const Index m = b.size();
  const Index n = b.size();
  const Use factors = input(b.alpha());
  b.vector(m, factors);
  b.vector(n, factors);
  b.matrix(m, n, updated);
}

void her(Builder& b) {
  b.layout();
  const char uplo = b.uplo();
  const Index n = b.size();
  const Use factors = input(b.alpha(!is(b, "2")));
  b.vector(n, factors);
  if (is(b, "2")) b.vector(n, factors);
  square(b, n, 0, updated, {.uplo = uplo, .hermitian = true});
}

void gemm(Builder& b) {
  b.layout();
  const Element factor_element =
      std::exchange(b.element, b.call().routine[0] == 's' ? Element::f32 : b.element);
  const char uplo = is(b, "gemmt") ? b.uplo() : ' ';
  const bool transposed_a = b.transposes();
  const bool transposed_b = b.transposes();
  const Index m = b.size();
  const Index n = uplo != ' ' ? m : b.size();
  const Index k = b.depth();
  const Use factors = input(b.alpha());
  const Element result_element = std::exchange(b.element, factor_element);
  b.matrix(m, k, factors, {}, transposed_a);
  b.matrix(k, n, factors, {}, transposed_b);
  b.element = result_element;
  b.matrix(m, n, output(b.beta()), {uplo});
}

void hemm(Builder& b) {
  b.layout();
  const bool left = b.left();
  const char uplo = b.uplo();
  const Index m = b.size();
  const Index n = b.size();
  const Index k = b.call().depth = left ? m : n;
  const Use factors = input(b.alpha());
  b.matrix(k, k, factors, {.uplo = uplo, .hermitian = is_hermitian(b)});
  b.matrix(m, n, factors);
  b.matrix(m, n, output(b.beta()));
}

void herk(Builder& b) {
  b.layout();
  const char uplo = b.uplo();
  const bool transposed = b.transposes(is_hermitian(b) ? "NC" : is_complex(b.element) ? "NT" : "NTC");
  const Index n = b.size();
  const Index k = b.depth();
  const Use factors = input(b.alpha(is_hermitian(b) && !is(b, "2k")));
  b.matrix(n, k, factors, {}, transposed);
  if (is(b, "2k")) b.matrix(n, k, factors, {}, transposed);
  b.matrix(n, n, output(b.beta(is_hermitian(b))), {.uplo = uplo, .hermitian = is_hermitian(b)});
}

void trmm(Builder& b) {
  b.layout();
  const bool left = b.left();
  const Pattern pattern = triangle(b);
  const Index m = b.size();
  const Index n = b.size();
  const Index k = b.call().depth = left ? m : n;
  const bool referenced = b.alpha();
  b.matrix(k, k, input(referenced), pattern);
  b.matrix(m, n, output(referenced));
}

void matcopy(Builder& b) {
  b.layout(true);
  const bool transposed = std::string_view("TC").find(b.option("NTCR", 111)) != std::string::npos;
  const Index rows = b.size();
  const Index cols = b.size();
  b.matrix(rows, cols, input(b.alpha()));
  b.matrix(rows, cols, output(), {}, transposed);
  if (!is(b, "imat")) return;
  // One array serves as both, and only the result's elements may change.
  auto& arguments = b.call().arguments;
  const Array result = b.call().nth<Array>(1);
  arguments.erase(arguments.end() - 2);
  Array& both = b.call().nth<Array>(0);
  both.values.resize(std::max(both.values.size(), result.values.size()), NAN);
  both.writable = result.writable;
  both.writable.resize(both.values.size());
}

std::vector<Recipe> make_recipes() {
  std::vector<Recipe> list;
  // `?` stands for each of the precisions in turn.
  const auto add = [&](int level, const std::string& names, std::string_view precisions,
                       void (*draw)(Builder&), const std::function<void(Call&)>& oracle = by_reference) {
    std::istringstream words(names);
    for (std::string pattern; words >> pattern;) {
      for (const char precision : precisions) {
        std::string name = pattern;
        std::ranges::replace(name, '?', precision);
        const bool is_a_product =
            draw == dot || (level > 1 && draw != matcopy && !name.ends_with("sv") && !name.ends_with("sm"));
        list.push_back({name, element_lettered(precision), level, draw, oracle, is_a_product});
      }
    }
  };
  const auto as = [](const std::string& routine) {
    return [routine](Call& call) { by_reference_as(routine, call); };
  };
  add(1, "?axpy", "sdcz", axpy);
  add(1, "?copy ?swap", "sdcz", copy);
  add(1, "?scal", "sdcz", scal);
  add(1, "csscal", "c", scal);
  add(1, "zdscal", "z", scal);
  add(1, "?rot ?rotm", "sd", rot);
  add(1, "csrot", "c", rot);
  add(1, "zdrot", "z", rot);
  add(1, "?dot", "sd", dot);
  add(1, "dsdot sdsdot", "s", dot);
  add(1, "?dotu ?dotc", "cz", dot);
  add(1, "?nrm2 ?asum", "sd", reduction);
  add(1, "scnrm2 scasum", "c", reduction);
  add(1, "dznrm2 dzasum", "z", reduction);
  add(1, "i?amax", "sdcz", reduction);
  // With an empty matrix nothing changes, as the reference's Fortran has it. Its row-major C never returns.
  add(2, "?gemv ?gbmv", "sdcz", gemv, [](Call& call) {
    if (!call.in_c || (call.nth<Index>(0) > 0 && call.nth<Index>(1) > 0)) by_reference(call);
  });
  add(2, "?symv ?sbmv ?spmv", "sd", hemv);
  add(2, "?hemv ?hbmv ?hpmv", "cz", hemv);
  add(2, "?trmv ?tbmv ?tpmv ?trsv ?tbsv ?tpsv", "sdcz", trmv);
  add(2, "?ger", "sd", ger);
  add(2, "?geru ?gerc", "cz", ger);
  add(2, "?syr ?spr ?syr2 ?spr2", "sd", her);
  add(2, "?her ?hpr ?her2 ?hpr2", "cz", her);
  add(3, "?gemm", "sdcz", gemm);
  add(3, "?symm", "sdcz", hemm);
  add(3, "?hemm", "cz", hemm);
  add(3, "?syrk ?syr2k", "sdcz", herk);
  add(3, "?herk ?her2k", "cz", herk);
  add(3, "?trmm ?trsm", "sdcz", trmm);

  add(1, "i?amin i?max i?min", "sdcz", reduction, position_by_definition);
  add(1, "?sum", "sd", reduction, sum_by_definition);
  add(1, "scsum", "c", reduction, sum_by_definition);
  add(1, "dzsum", "z", reduction, sum_by_definition);
  add(1, "?axpby", "sdcz", axpy, axpby_by_definition);
  add(2, "?omatcopy ?imatcopy", "sdcz", matcopy, matcopy_by_definition);
  add(3, "?gemmt ?gemmtr", "sdcz", gemm, gemmt_by_definition);
  add(3, "cgemm3m", "c", gemm, as("cgemm"));
  add(3, "zgemm3m", "z", gemm, as("zgemm"));
  add(3, "hgemm", "h", gemm, as("sgemm"));
  add(3, "s?gemm", "hb", gemm, as("sgemm"));
  add(3, "htrsm", "h", trmm, as("strsm"));
  add(2, "hgemv", "h", gemv, as("sgemv"));
  add(2, "hger", "h", ger, as("sger"));
  add(1, "haxpy", "h", axpy, as("saxpy"));
  add(1, "hdot", "h", dot, as("sdot"));
  add(1, "ihamax", "h", reduction, as("isamax"));
  add(1, "ihamin", "h", reduction, position_by_definition);
  return list;
}

}  // namespace

const std::vector<Recipe>& recipes() {
  static const std::vector<Recipe> list = make_recipes();
  return list;
}

}  // namespace offblas::test
