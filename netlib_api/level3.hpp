// Descriptions of the routines on matrices.
#pragma once

#include "netlib_api/level2.hpp"

namespace offblas::describe {

template <class T, class Input = T>
Product gemm(Layout layout, Trans trans_a, Trans trans_b, Size m, Size n, Size k, T alpha, const Input* a,
             Leading lda, const Input* b, Leading ldb, T beta, T* c, Leading ldc) {
  return product(
      {factor(alpha), operand(layout, trans_a, a, m, k, lda), operand(layout, trans_b, b, k, n, ldb)},
      factor(beta), matrix(layout, c, m, n, ldc));
}

inline constexpr auto shgemm = gemm<float, Half>;
inline constexpr auto sbgemm = gemm<float, Bfloat>;

template <class T>
Product gemmt(Layout layout, Uplo uplo, Trans trans_a, Trans trans_b, Size n, Size k, T alpha, const T* a,
              Leading lda, const T* b, Leading ldb, T beta, T* c, Leading ldc) {
  return product(
      {factor(alpha), operand(layout, trans_a, a, n, k, lda), operand(layout, trans_b, b, k, n, ldb)},
      factor(beta), triangle(layout, uplo, c, n, ldc));
}

template <class T, auto complete>
Product by_mirrored(Layout layout, Side side, Uplo uplo, Size m, Size n, T alpha, const T* a, Leading lda,
                    const T* b, Leading ldb, T beta, T* c, Leading ldc) {
  const bool left = side == Side::left;
  const View square = complete(triangle(layout, uplo, a, left ? m : n, lda));
  const View other = matrix(layout, b, m, n, ldb);
  return product({factor(alpha), left ? square : other, left ? other : square}, factor(beta),
                 matrix(layout, c, m, n, ldc));
}

template <class T>
constexpr auto symm = by_mirrored<T, symmetric>;
template <class T>
constexpr auto hemm = by_mirrored<T, hermitian>;

// The two kinds of rank-k update. For complex elements, each refuses the other's transpose.
template <class T, bool is_hermitian>
struct RankK {
  static View factor_of(Layout layout, Checked<Trans> trans, const T* a, Index n, Index k, Leading lda) {
    trans.require(!Complex<T> ||
                  trans.value != (is_hermitian ? Trans::transpose : Trans::conjugate_transpose));
    return operand(layout, trans.value, a, n, k, lda);
  }

  static View flipped(const View& view) { return is_hermitian ? adjoint(view) : transposed(view); }
  static View target(const View& triangle) { return is_hermitian ? with_real_diagonal(triangle) : triangle; }

  // The reference skips zeros where it works down the columns of the factors' storage.
  static Product as_reference(const Product& update) {
    return skipping_columns(update, !update.slots[0].a.transposed);
  }

  using Beta = std::conditional_t<is_hermitian, RealOf<T>, T>;

  static Product one_term(Layout layout, Uplo uplo, Checked<Trans> trans, Size n, Size k, Beta alpha,
                          const T* a, Leading lda, Beta beta, T* c, Leading ldc) {
    const View x = factor_of(layout, trans, a, n, k, lda);
    return as_reference(
        product({factor(alpha), x, flipped(x)}, factor(beta), target(triangle(layout, uplo, c, n, ldc))));
  }

  static Product two_terms(Layout layout, Uplo uplo, Checked<Trans> trans, Size n, Size k, T alpha,
                           const T* a, Leading lda, const T* b, Leading ldb, Beta beta, T* c, Leading ldc) {
    const View x = factor_of(layout, trans, a, n, k, lda);
    const View y = factor_of(layout, trans, b, n, k, ldb);
    const Factor second_alpha = is_hermitian ? conjugated(factor(alpha)) : factor(alpha);
    return as_reference(product({factor(alpha), x, flipped(y)}, {second_alpha, y, flipped(x)}, factor(beta),
                                target(triangle(layout, uplo, c, n, ldc))));
  }
};

template <class T>
constexpr auto syrk = RankK<T, false>::one_term;
template <class T>
constexpr auto herk = RankK<T, true>::one_term;
template <class T>
constexpr auto syr2k = RankK<T, false>::two_terms;
template <class T>
constexpr auto her2k = RankK<T, true>::two_terms;

// B op(A) is the transpose of op(A)^T B^T. From the right of B's storage the reference skips the zeros of A;
// from its left, those of B, as it does for a vector.
template <class T, Action action>
Triangular from_side(Layout layout, Side side, Uplo uplo, Trans trans, Diag diag, Size m, Size n, T alpha,
                     const T* a, Leading lda, T* b, Leading ldb) {
  const bool left = side == Side::left;
  View square = applied(trans, with_diagonal(diag, triangle(layout, uplo, a, left ? m : n, lda)));
  View other = matrix(layout, b, m, n, ldb);
  if (!left) {
    square = transposed(square);
    other = transposed(other);
  }
  return {action, factor(alpha), skipping_zeros(square, other.transposed),
          skipping_zeros(other, !other.transposed && !square.transposed)};
}

template <class T>
constexpr auto trmm = from_side<T, Action::multiply>;
template <class T>
constexpr auto trsm = from_side<T, Action::solve>;

template <class T>
Map omatcopy(Order order, CopyTrans trans, Size rows, Size cols, T alpha, const T* a, Leading lda, T* b,
             Leading ldb) {
  const auto layout = static_cast<Layout>(order);
  View x = matrix(layout, a, rows, cols, lda);
  if (trans == CopyTrans::transpose || trans == CopyTrans::conjugate_transpose) x = transposed(x);
  if (trans == CopyTrans::conjugate || trans == CopyTrans::conjugate_transpose) x = conjugated(x);
  const View y = matrix(layout, b, x.rows(), x.cols(), ldb);
  return {laid_out(layout, x), laid_out(layout, y), factor(alpha), zero};
}

template <class T>
Rearrangement imatcopy(Order order, CopyTrans trans, Size rows, Size cols, T alpha, T* a, Leading lda,
                       Leading ldb) {
  return {omatcopy(order, trans, rows, cols, alpha, a, lda, a, ldb)};
}

// `first` is the view of the first member, whose pointer may be to an array of pointers instead.
inline View side_by_side(View first, Index members, Index stride, bool indirect) {
  first.storage.member_cols = first.window.cols.size();
  first.storage.member_stride = stride;
  first.storage.indirect = indirect;
  first.window.cols.end *= members;
  return first;
}

// Given the product of the first members. In row-major order, its factors have changed places.
inline Batch batch_of(const Product& first, Layout layout, Index members, std::array<Index, 3> strides,
                      bool indirect) {
  if (layout == Layout::row_major) std::swap(strides[0], strides[1]);
  const Term& term = first.slots[0];
  return {{first.term_count > 0 ? term.alpha : zero, side_by_side(term.a, members, strides[0], indirect),
           side_by_side(term.b, members, strides[1], indirect)},
          first.beta,
          side_by_side(first.c, members, strides[2], indirect),
          members};
}

template <class T>
Batch gemm_batch_strided(Layout layout, Trans trans_a, Trans trans_b, Size m, Size n, Size k, T alpha,
                         const T* a, Leading lda, Index stride_a, const T* b, Leading ldb, Index stride_b,
                         T beta, T* c, Leading ldc, Index stride_c, Size members) {
  return batch_of(gemm(layout, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), layout,
                  members, {stride_a, stride_b, stride_c}, false);
}

}  // namespace offblas::describe
