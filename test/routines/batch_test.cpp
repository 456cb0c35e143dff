// The batched products against a loop over the reference's GEMM, within the property tests' bound.
#include "test/routines/typed.hpp"

namespace offblas::test {
namespace {

template <class T>
using CScalar = std::conditional_t<Complex<T>, const T*, T>;

template <class T>
CScalar<T> c_scalar(const T& value) {
  if constexpr (Complex<T>) {
    return &value;
  } else {
    return value;
  }
}

// Like products, one after another in three arrays, with NaN in all that is not referenced.
template <class T>
struct Group {
  Group(int layout, int trans_a, int trans_b, std::array<int, 3> sizes, int members, T alpha, T beta)
      : layout(layout),
        trans{trans_a, trans_b, 111},
        sizes(sizes),
        members(members),
        alpha(alpha),
        beta(beta) {
    const auto [m, n, k] = sizes;
    const std::array<std::array<int, 2>, 3> shapes{{{m, k}, {k, n}, {m, n}}};
    for (size_t x = 0; x < 3; ++x) {
      auto [length, lines] = shapes[x];
      if ((trans[x] != 111) != (layout == 101)) std::swap(length, lines);
      leading[x] = length + 1;
      strides[x] = leading[x] * (lines + 1);
      data[x] = random_values<T>(static_cast<size_t>(strides[x]) * members, x + m);
      for (int i = 0; i < std::ssize(data[x]); ++i) {
        if (i % leading[x] == length || i % strides[x] >= leading[x] * lines ||
            (x == 2 ? beta : alpha) == T(0))
          data[x][i] = NAN;
      }
    }
    right = data[2];
    using Gemm =
        void(int, int, int, int, int, int, CScalar<T>, const T*, int, const T*, int, CScalar<T>, T*, int);
    for (int i = 0; i < members; ++i) {
      routine_of<Gemm>(reference_library(), "cblas_" + letter_of<T>() + "gemm")(
          layout, trans_a, trans_b, m, n, k, c_scalar(alpha), member(0, i), leading[0], member(1, i),
          leading[1], c_scalar(beta), &right[i * strides[2]], leading[2]);
    }
  }

  T* member(size_t operand, int i) { return &data[operand][i * strides[operand]]; }

  void expect_right() const {
    const double bound = 4 * (sizes[2] + 2) * 4 * epsilon<T>;
    for (size_t i = 0; i < right.size(); ++i) {
      ASSERT_TRUE(std::isnan(std::abs(right[i])) ? std::isnan(std::abs(data[2][i]))
                                                 : std::abs(data[2][i] - right[i]) <= bound)
          << "element " << i << " of " << members << " products of " << sizes[0] << " rows";
    }
  }

  int layout;
  std::array<int, 3> trans, sizes;
  int members;
  T alpha, beta;
  std::array<int, 3> leading{}, strides{};
  std::array<std::vector<T>, 3> data;
  std::vector<T> right;
};

template <class T>
std::vector<Group<T>> groups(int layout, bool small_only = false) {
  const auto scalars = random_values<T>(2, 1);
  std::vector<Group<T>> list;
  list.reserve(13);
  for (int pair = 0; pair < 9; ++pair) {
    list.emplace_back(layout, 111 + pair / 3, 111 + pair % 3, std::array{5, 1 + pair, 7}, 3, scalars[0],
                      pair % 2 == 0 ? scalars[1] : 0);
  }
  if (small_only) return list;
  list.emplace_back(layout, 111, 112, std::array{9, 8, 11}, 3000, 1, scalars[1]);  // Several tiles.
  list.emplace_back(layout, 113, 111, std::array{370, 380, 390}, 2, scalars[0],
                    0);  // Each a product of its own.
  list.emplace_back(layout, 111, 111, std::array{4, 3, 2}, 5, 0, scalars[1]);
  list.emplace_back(layout, 111, 111, std::array{4, 3, 0}, 5, 1, 0);
  return list;
}

template <class T>
class Batches : public testing::Test {};
TYPED_TEST_SUITE(Batches, Precisions);

template <class T>
void check_strided(bool small_only) {
  using Strided = void(int, int, int, int, int, int, CScalar<T>, const T*, int, int, const T*, int, int,
                       CScalar<T>, T*, int, int, int);
  for (const int layout : {101, 102}) {
    for (Group<T>& g : groups<T>(layout, small_only)) {
      const Witness witness;
      routine_of<Strided>(tested_library(), "cblas_" + letter_of<T>() + "gemm_batch_strided")(
          layout, g.trans[0], g.trans[1], g.sizes[0], g.sizes[1], g.sizes[2], c_scalar(g.alpha),
          g.member(0, 0), g.leading[0], g.strides[0], g.member(1, 0), g.leading[1], g.strides[1],
          c_scalar(g.beta), g.member(2, 0), g.leading[2], g.strides[2], g.members);
      g.expect_right();
      witness.expect_calls(1);
    }
  }
}

TYPED_TEST(Batches, StridedIsALoopOverGemm) { check_strided<TypeParam>(false); }
TYPED_TEST(Batches, AreRightInAFewSamples) { check_strided<TypeParam>(true); }

TYPED_TEST(Batches, GroupedIsALoopOverGemm) {
  using T = TypeParam;
  for (const int layout : {101, 102}) {
    auto list = groups<T>(layout);
    std::array<std::vector<int>, 3> trans, sizes, leading;
    std::array<std::vector<T*>, 3> pointers;
    std::vector<T> alphas, betas;
    std::vector<int> members;
    for (Group<T>& g : list) {
      for (size_t x = 0; x < 3; ++x) {
        trans[x].push_back(g.trans[x]);
        sizes[x].push_back(g.sizes[x]);
        leading[x].push_back(g.leading[x]);
        for (int i = g.members; i-- > 0;) pointers[x].push_back(g.member(x, i));
      }
      alphas.push_back(g.alpha);
      betas.push_back(g.beta);
      members.push_back(g.members);
    }
    const auto call = [&](auto... arguments) {
      routine_of<void(decltype(arguments)...)>(tested_library(),
                                               "cblas_" + letter_of<T>() + "gemm_batch")(arguments...);
    };
    const Witness witness;
    call(layout, trans[0].data(), trans[1].data(), sizes[0].data(), sizes[1].data(), sizes[2].data(),
         alphas.data(), pointers[0].data(), leading[0].data(), pointers[1].data(), leading[1].data(),
         betas.data(), pointers[2].data(), leading[2].data(), static_cast<int>(list.size()), members.data());
    for (const Group<T>& g : list) g.expect_right();
    witness.expect_calls(1);
  }
}

}  // namespace
}  // namespace offblas::test
