// Constructing rotations, over the whole range of each type.
#include "test/routines/typed.hpp"

namespace offblas::test {
namespace {

template <class T>
class Rotg : public testing::Test {};
TYPED_TEST_SUITE(Rotg, Precisions);

TYPED_TEST(Rotg, ZeroesTheSecondElementAtEveryScale) {
  using T = TypeParam;
  using Real = RealOf<T>;
  using Wide = std::complex<long double>;
  const auto directions = random_values<T>(2, 5);
  const std::array<Real, 6> scales{0,   std::numeric_limits<Real>::min() * 1024, 1e-9, 1,
                                   1e9, std::numeric_limits<Real>::max() / 4};
  for (const Real scale_a : scales) {
    for (const Real scale_b : scales) {
      const Wide a = directions[0] * scale_a;
      const Wide b = directions[1] * scale_b;
      T r = directions[0] * scale_a, z = directions[1] * scale_b, s = 0;
      Real c = 0;
      fortran(letter_of<T>() + "rotg", &r, &z, &c, &s);
      const long double bound = 4 * epsilon<T> * std::hypot(std::abs(a), std::abs(b));
      EXPECT_NEAR(c * c + std::norm(s), 1, 4 * epsilon<T>);
      EXPECT_LE(std::abs(Wide(c) * a + Wide(s) * b - Wide(r)), bound);
      EXPECT_LE(std::abs(Wide(c) * b - std::conj(Wide(s)) * a), bound);
    }
  }
}

template <class T>
class Rotmg : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Rotmg, Reals);

TYPED_TEST(Rotmg, KeepsTheWeightedNormHoweverOftenItRescales) {
  using T = TypeParam;
  for (const T weight1 : {1e-25, 1e-9, 0.7, 1.6e9, 1e25}) {
    for (const T weight2 : {1e-25, 1e-9, 2.0, 8e8, 1e25}) {
      const T x = 8, y = 7;
      T d1 = weight1, d2 = weight2, r = x;
      std::array<T, 5> h{};
      fortran(letter_of<T>() + "rotmg", &d1, &d2, &r, &y, h);
      if (h[0] == 0) h[1] = h[4] = 1;
      if (h[0] == 1) h[2] = -1, h[3] = 1;
      EXPECT_NEAR((h[1] * x + h[3] * y) / r, 1, 8 * epsilon<T>);
      EXPECT_NEAR(h[2] * x + h[4] * y, 0, 8 * epsilon<T> * std::fabs(h[4] * y));
      EXPECT_NEAR(1.0L * d1 * r * r / (1.0L * weight1 * x * x + 1.0L * weight2 * y * y), 1, 8 * epsilon<T>);
      for (const T d : {d1, d2}) EXPECT_TRUE(d > 0x1p-24 && d < 0x1p24) << d;
    }
  }
}

TYPED_TEST(Rotmg, EndsOnAnInfiniteWeight) {
  TypeParam d1 = INFINITY, d2 = 1, x = 1, y = 1;
  std::array<TypeParam, 5> h{};
  fortran(letter_of<TypeParam>() + "rotmg", &d1, &d2, &x, &y, h);
  EXPECT_EQ(d1, INFINITY);
}

}  // namespace
}  // namespace offblas::test
