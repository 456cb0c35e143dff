// Launching the kernels that take a stack's members one to a work-group.
#include "core/blas/routines.hpp"

namespace offblas {
namespace {

using Kind = Stack::Kind;

constexpr Index narrow_order = 32;  // As in kernels/stack.cl.
constexpr Index strip_cols = 16;    // As in kernels/stack_solve.cl.

std::pair<Program, std::string> algorithm_of(Kind kind) {
  switch (kind) {
    case Kind::product: return {Program::stack_product, "judge"};
    case Kind::solve: return {Program::stack_solve, "solve"};
    case Kind::determinant: return {Program::stack_solve, "determinant"};
    case Kind::cholesky: return {Program::stack_solve, "cholesky"};
    case Kind::qr: return {Program::stack_qr, "qr"};
    case Kind::form_q: return {Program::stack_qr, "form_q"};
    case Kind::eigen: return {Program::stack_eigen, "eigen"};
    case Kind::svd: break;
  }
  return {Program::stack_svd, "svd"};
}

// With the structure that the kernel reads it by.
View first_a(const Stack& op) {
  const View a = first_member(op.a);
  if (op.kind == Kind::form_q) return unit(lower(a));
  return op.kind == Kind::eigen ? hermitian(lower(a)) : a;
}

View first_b(const Stack& op) {
  return op.kind == Kind::solve && op.b.window.empty() ? identity(first_member(op.a)) : first_member(op.b);
}

void multiply_members(Queue& queue, const Stack& op) {
  const Term term{one, op.a, op.b};
  run(queue, Batch{op.x.transposed ? transposed(term) : term, zero, op.x.transposed ? transposed(op.x) : op.x,
                   members_of(op)});
}

}  // namespace

// A copy of the matrix and its right sides, two lists, a strip of LU, and the real vectors of a band.
Index member_scratch_bytes(const Stack& op) {
  if (op.kind == Kind::product) return 0;
  const View matrix = matrix_of(op);
  const Index order = std::min(matrix.rows(), matrix.cols());
  const Index sides = op.x.window.empty() ? 0 : op.kind == Kind::eigen ? 1 : op.kind == Kind::svd ? 2 : 0;
  const bool is_lu = op.kind == Kind::solve || op.kind == Kind::determinant;
  const Index elements = matrix.window.area() + (op.kind == Kind::solve ? first_b(op).window.area() : 0) +
                         (2 + (is_lu ? std::min(order, strip_cols) : 0)) * order +
                         divide_up(sides * order * order, reals_in(matrix.element()));
  return round_up(elements * size_of(matrix.element()), 32);
}

void run(Queue& queue, const Stack& op) {
  if (op.kind == Kind::product) multiply_members(queue, op);
  const View matrix = matrix_of(op);
  const auto [program, algorithm] = algorithm_of(op.kind);
  Kernels& kernels = queue.kernels(program, types_of(op));
  const bool is_narrow = std::min(matrix.rows(), matrix.cols()) <= narrow_order &&
                         kernels.by_name.contains(algorithm + "_narrow");
  Kernel& kernel = kernels[algorithm + (is_narrow ? "_narrow" : "_wide")];
  const Index members = members_of(op);
  const Index bytes = member_scratch_bytes(op);
  const Index share = std::clamp(queue.scratch_limit() / std::max(bytes, Index{1}), Index{1},
                                 queue.share_of_a_launch(members, flops(op), matrix.element()));
  const BufferId scratch = queue.scratch(Scratch::left, share * bytes);
  for (Index first = 0; first < members; first += share) {
    const Stack some = part(op, {first, std::min(first + share, members)});
    const auto stride = [](const View& view) { return view.storage.member_stride; };
    queue.launch(kernel, members_of(some), first_a(some), stride(op.a), first_b(some), stride(op.b),
                 first_member(some.x), stride(op.x), first_member(some.y), stride(op.y),
                 first_member(some.values), stride(op.values), first_member(some.verdicts),
                 stride(op.verdicts), scratch, bytes / size_of(matrix.element()));
  }
}

}  // namespace offblas
