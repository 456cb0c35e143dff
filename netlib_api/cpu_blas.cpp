// Halving leaves most of any large operation to the library's GEMM or GEMV, and the rest to the plain loops.
#include "netlib_api/cpu_blas.hpp"

#include <utility>

#include "core/split.hpp"
#include "host_cache/host_address.hpp"
#include "offload/front/plain_loops.hpp"

namespace offblas {
namespace {

constexpr Index loop_block = 16;

// A view as GEMM takes it, if it can. Integers are passed as 64 bits, whose low half comes first.
struct GemmOperand {
  GemmOperand(const View& view, Index most)
      : trans(!view.transposed  ? 'N'
              : view.conjugated ? 'C'
                                : 'T'),
        data(host_address(view.storage, view.window.rows.begin, view.window.cols.begin)),
        leading(view.storage.col_stride),
        usable(is_dense(view) && view.storage.row_stride == 1 && view.storage.growth == 0 &&
               (view.transposed || !view.conjugated) && leading >= view.window.rows.size() &&
               std::max(leading, view.window.cols.size()) <= most) {}

  char trans;
  void* data;
  Index leading;
  bool usable;
};

static_assert(std::endian::native == std::endian::little);

struct GemmScalar {
  GemmScalar(Factor factor, Element element) {
    if (is_double(element)) {
      doubles = {factor.real, factor.imag};
    } else {
      floats = {static_cast<float>(factor.real), static_cast<float>(factor.imag)};
    }
  }

  union {
    std::array<float, 2> floats;
    std::array<double, 2> doubles;
  };
};

void* of_precision(const std::array<void*, 4>& routines, Element element) {
  return is_narrow(element) ? nullptr
                            : routines[static_cast<size_t>(element) - static_cast<size_t>(Element::f32)];
}

class CpuRun {
 public:
  CpuRun(const Binding& binding, Types types)
      : binding_(binding),
        gemm_(of_precision(binding.gemm, types.input)),
        gemv_(of_precision(binding.gemv, types.input)),
        most_(binding.gemm_is_wide ? INT64_MAX : INT32_MAX) {}

  void operator()(const Product& op) const {
    if (flops(op) == 0 || try_gemv(op)) return;
    if (gemm_ == nullptr || op.term_count == 0 || std::min(op.c.rows(), op.c.cols()) == 1)
      return run_plain_loops(op);
    if (try_gemm(op)) return;
    // Only a structure is worth halving away, and the depth only to get past a mirrored factor's diagonal.
    const bool dense_factors = is_dense(unmirrored(op.slots[0].a)) && is_dense(unmirrored(op.slots[0].b));
    const Index longest = std::max({op.c.rows(), op.c.cols(), dense_factors ? 0 : op.depth()});
    if (longest <= loop_block || op.depth() == 1 || (dense_factors && is_dense(op.c)))
      return run_plain_loops(op);
    halve(op, loop_block, !dense_factors, *this);
  }

  void operator()(const Triangular& op) const {
    const bool has_products =
        op.b.cols() > 1 ? gemm_ != nullptr : gemv_ != nullptr && GemmOperand(op.b, most_).usable;
    if (!has_products || op.a.rows() <= loop_block) return run_plain_loops(op);
    halve_triangle(op, loop_block, *this);
  }

  void operator()(const Batch& op) const {
    for (Index member = 0; member < op.members; ++member) (*this)(member_product(op, member));
  }

  void operator()(const Stack& op) const { binding_.finish_stack.function(binding_.finish_stack.state, op); }
  void operator()(const Map& op) const { run_plain_loops(op); }
  void operator()(const Reduction& op) const { run_plain_loops(op); }

 private:
  bool try_gemv(const Product& op) const {
    using Gemv = void(const char*, const Index*, const Index*, const void*, const void*, const Index*,
                      const void*, const Index*, const void*, void*, const Index*, size_t);
    if (gemv_ == nullptr || op.term_count != 1 || op.c.cols() != 1) return false;
    const Term& term = op.slots[0];
    const GemmOperand a(term.a, most_);
    const GemmOperand x(term.b, most_);
    const GemmOperand y(op.c, most_);
    if (!a.usable || !x.usable || !y.usable || x.trans != 'N' || y.trans != 'N') return false;
    const std::array<Index, 3> sizes{term.a.window.rows.size(), term.a.window.cols.size(), 1};
    const GemmScalar alpha(term.alpha, op.c.element());
    const GemmScalar beta(op.beta, op.c.element());
    reinterpret_cast<Gemv*>(gemv_)(&a.trans, &sizes[0], &sizes[1], &alpha, a.data, &a.leading, x.data,
                                   &sizes[2], &beta, y.data, &sizes[2], 1);
    return true;
  }

  bool try_gemm(const Product& op) const {
    using Gemm =
        void(const char*, const char*, const Index*, const Index*, const Index*, const void*, const void*,
             const Index*, const void*, const Index*, const void*, void*, const Index*, size_t, size_t);
    const auto operand = [&](const View& view) { return GemmOperand(unmirrored(view), most_); };
    const GemmOperand c = operand(op.c);
    const auto usable = [&](const Term& term) { return operand(term.a).usable && operand(term.b).usable; };
    if (!c.usable || !std::ranges::all_of(op.terms(), usable)) return false;
    const std::array<Index, 3> sizes{op.c.rows(), op.c.cols(), op.depth()};
    Factor beta = op.beta;
    for (const Term& term : op.terms()) {
      const GemmOperand a = operand(term.a);
      const GemmOperand b = operand(term.b);
      const GemmScalar alpha(term.alpha, op.c.element());
      const GemmScalar keep(std::exchange(beta, one), op.c.element());
      reinterpret_cast<Gemm*>(gemm_)(&a.trans, &b.trans, &sizes[0], &sizes[1], &sizes[2], &alpha, a.data,
                                     &a.leading, b.data, &b.leading, &keep, c.data, &c.leading, 1, 1);
    }
    return true;
  }

  const Binding& binding_;
  void* gemm_;
  void* gemv_;
  Index most_;
};

}  // namespace

void run_on_cpu(const Binding& binding, const Operation& op) {
  std::visit(CpuRun(binding, types_of(op)), op);
}

}  // namespace offblas
