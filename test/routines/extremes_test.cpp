// The kinds of fault that users have reported against other libraries and that random operands do not reach:
// ties, NaN among the candidates, and values near the ends of the range.
#include "test/routines/typed.hpp"

namespace offblas::test {
namespace {

template <class T>
class Extremes : public testing::Test {
 protected:
  using Real = RealOf<T>;
  static constexpr Real tiniest = std::numeric_limits<Real>::denorm_min();
  static constexpr Real largest = std::numeric_limits<Real>::max();

  void TearDown() override { witness_.expect_calls(1); }

  static int find(const char* what, const std::vector<T>& x) {
    return fortran<int>("i" + letter_of<T>() + what, static_cast<int>(x.size()), x, 1);
  }

  static Real norm(const std::vector<T>& x) {
    return fortran<Real>((Complex<T> ? letter_of<Real>() : "") + letter_of<T>() + "nrm2",
                         static_cast<int>(x.size()), x, 1);
  }

  // X from A X = B, for a lower triangle and `cols` copies of one column, by every routine that can say.
  static std::vector<std::vector<T>> solutions(const std::vector<T>& a, const std::vector<T>& column,
                                               int cols) {
    const int n = static_cast<int>(column.size());
    std::vector<T> packed, band(a.size()), left, right;
    for (int j = 0; j < n; ++j) {
      packed.insert(packed.end(), &a[j + j * n], &a[j * n] + n);
      std::copy(&a[j + j * n], &a[j * n] + n, &band[j * n]);
      right.insert(right.end(), cols, column[j]);
    }
    for (int j = 0; j < cols; ++j) left.insert(left.end(), column.begin(), column.end());
    std::vector<std::vector<T>> found(3, column);
    const std::string p = letter_of<T>();
    fortran(p + "trsv", 'L', 'N', 'N', n, a, n, found[0], 1);
    fortran(p + "tpsv", 'L', 'N', 'N', n, packed, found[1], 1);
    fortran(p + "tbsv", 'L', 'N', 'N', n, n - 1, band, n, found[2], 1);
    fortran(p + "trsm", 'L', 'L', 'N', 'N', n, cols, T(1), a, n, left, n);
    fortran(p + "trsm", 'R', 'L', 'T', 'N', cols, n, T(1), a, n, right, cols);
    found.emplace_back(left.end() - n, left.end());
    found.emplace_back();
    for (int j = 0; j < n; ++j) found.back().push_back(right[j * cols]);
    return found;
  }

  static std::vector<T> bidiagonal(int n, Real diagonal, Real below) {
    std::vector<T> a(n * n);
    for (int j = 0; j < n; ++j) {
      a[j + j * n] = diagonal;
      if (j + 1 < n) a[j + 1 + j * n] = below;
    }
    return a;
  }

 private:
  Witness witness_;
};

TYPED_TEST_SUITE(Extremes, Precisions);

// Wide enough for diagonal blocks to be inverted, and long enough for many work-groups.
constexpr int many_cols = 260;
constexpr int long_size = 300001;

TYPED_TEST(Extremes, SearchesTakeTheFirstOfATieAndPassOverALaterNan) {
  std::vector<TypeParam> x(long_size, 2);
  x[5] = x[150000] = NAN;
  x[70000] = x[70001] = x[250000] = 3;
  x[90000] = x[90003] = x[290000] = 1;
  for (const char* what : {"amax", "max"}) EXPECT_EQ(this->find(what, x), 70001);
  for (const char* what : {"amin", "min"}) EXPECT_EQ(this->find(what, x), 90001);
}

TYPED_TEST(Extremes, SearchesGiveTheFirstAmongEqualsOrIfItIsNan) {
  for (const char* what : {"amax", "max", "amin", "min"}) {
    for (const float all : {0.0F, INFINITY, -INFINITY, NAN})
      EXPECT_EQ(this->find(what, std::vector<TypeParam>(5000, all)), 1);
    EXPECT_EQ(this->find(what, {NAN, INFINITY, 0, -INFINITY}), 1);
  }
}

TYPED_TEST(Extremes, NormsNeitherOverflowNorUnderflow) {
  using Real = RealOf<TypeParam>;
  for (const Real unit :
       {this->largest / 8, std::sqrt(this->largest), std::sqrt(this->tiniest), this->tiniest * 1024}) {
    std::vector<TypeParam> x(long_size);
    x[1] = 3 * unit;
    x.back() = -4 * unit;
    EXPECT_NEAR(this->norm(x) / unit, 5, 10 * epsilon<Real>);
  }
  EXPECT_NEAR(this->norm({this->tiniest, 1, this->largest / 2}) / this->largest, 0.5, epsilon<Real>);
  EXPECT_EQ(this->norm({INFINITY, 1, -INFINITY}), INFINITY);
  for (const Real other : {this->tiniest, Real{1}, this->largest})
    EXPECT_TRUE(std::isnan(this->norm({other, NAN})));
}

TYPED_TEST(Extremes, NormsOfSubnormalsKeepTheirDigits) {
  const std::vector<TypeParam> x(1 << 20, this->tiniest);
  EXPECT_EQ(this->norm(x), 1024 * this->tiniest);
}

// Each square is far inside the range, and their sum is not. One element stands for all, at increment zero.
TEST(Norm, OfManyLargeElementsIsFinite) {
  const Witness witness;
  EXPECT_EQ(fortran<float>("snrm2", 1 << 24, 0x1p52F, 0), 0x1p64F);
  witness.expect_calls(1);
}

TYPED_TEST(Extremes, ScalingByZeroKeepsNan) {
  std::vector<TypeParam> x{NAN, INFINITY, 1};
  fortran(letter_of<TypeParam>() + "scal", 3, TypeParam(0), x, 1);
  EXPECT_TRUE(std::isnan(std::real(x[0])) && std::isnan(std::real(x[1])));
  EXPECT_EQ(x[2], TypeParam(0));
}

TYPED_TEST(Extremes, SolvesByADiagonalWithNoFiniteReciprocal) {
  const auto tiny = this->tiniest * 4096;
  for (const auto& x :
       this->solutions(this->bidiagonal(40, tiny, 0), std::vector<TypeParam>(40, tiny), many_cols)) {
    EXPECT_EQ(x, std::vector<TypeParam>(40, 1));
  }
}

TYPED_TEST(Extremes, SolvesByADiagonalWhoseReciprocalIsSubnormal) {
  const auto huge = this->largest / 3;
  for (const auto& x :
       this->solutions(this->bidiagonal(40, huge, 0), std::vector<TypeParam>(40, huge), many_cols)) {
    EXPECT_EQ(x, std::vector<TypeParam>(40, 1));
  }
}

// Substitution is exact here. The inverse overflows with the steeper slope, and cancels with the gentler.
TYPED_TEST(Extremes, SolvesWhereTheInverseOverflowsOrCancels) {
  using Real = RealOf<TypeParam>;
  for (const Real slope : {Real{is_double(element_of<Real>) ? 0x1p50 : 0x1p20}, Real{7}}) {
    std::vector<TypeParam> b(200, 1 - slope);
    b[0] = 1;
    for (const auto& x : this->solutions(this->bidiagonal(200, 1, -slope), b, many_cols))
      EXPECT_EQ(x, std::vector<TypeParam>(200, 1));
  }
}

TYPED_TEST(Extremes, SolvesThroughAZeroPivotWhereTheUnknownIsZero) {
  auto a = this->bidiagonal(2, 2, 1);
  a[0] = 0;
  std::vector<TypeParam> b{0, 4};
  fortran(letter_of<TypeParam>() + "trsm", 'L', 'L', 'N', 'N', 2, 1, TypeParam(1), a, 2, b, 2);
  EXPECT_EQ(b, (std::vector<TypeParam>{0, 2}));
}

// An Inf in the last row of B reaches only the last row of L B and of L^-1 B.
TYPED_TEST(Extremes, TheOtherTriangleDoesNotSpreadAnInf) {
  constexpr int n = 150;
  for (const char* routine : {"trmm", "trsm"}) {
    std::vector<TypeParam> b(size_t{n} * many_cols, 1);
    b.back() = INFINITY;
    fortran(letter_of<TypeParam>() + routine, 'L', 'L', 'N', 'N', n, many_cols, TypeParam(1),
            this->bidiagonal(n, 2, 0.5), n, b, n);
    EXPECT_EQ(std::ranges::count_if(b, [](TypeParam value) { return !std::isfinite(std::abs(value)); }), 1)
        << routine;
  }
}

// The factors are exact in 16 bits and so is the result, but the sum passes 65504 on the way.
TEST(HalfPrecision, SumsInFloat) {
  const Witness witness;
  constexpr int k = 6001;
  std::vector<Half> a(size_t{2} * k, Half::from(64));
  std::vector<Half> b(size_t{2} * k, Half::from(1));
  for (const int col : {0, k}) std::fill_n(&b[col + k / 2 + 1], k / 2, Half::from(-1));
  std::vector<Half> c(4);
  fortran("hgemm", 'N', 'N', 2, 2, k, Half::from(1), a, 2, b, k, Half::from(0), c, 2);
  EXPECT_EQ(static_cast<float>(c[3]), 64);
  fortran("hgemv", 'N', 2, k, Half::from(2), a, 2, b, 1, Half::from(0), c, 1);
  EXPECT_EQ(static_cast<float>(c[1]), 128);
  EXPECT_EQ(fortran<float>("hdot", k, a, 1, a, 1), 4096.0F * k);
  witness.expect_calls(3);
}

}  // namespace
}  // namespace offblas::test
