// What a LAPACK routine asks for: a task of one of the families. Unlike an operation, it cannot be cut up.
#pragma once

#include "core/lapack/cholesky.hpp"
#include "core/lapack/condition.hpp"
#include "core/lapack/eigen.hpp"
#include "core/lapack/fold.hpp"
#include "core/lapack/hessenberg.hpp"
#include "core/lapack/indefinite.hpp"
#include "core/lapack/inverse.hpp"
#include "core/lapack/linear_model.hpp"
#include "core/lapack/lu.hpp"
#include "core/lapack/out_of_place.hpp"
#include "core/lapack/pivoted.hpp"
#include "core/lapack/qr.hpp"
#include "core/lapack/schur.hpp"
#include "core/lapack/svd.hpp"
#include "core/lapack/sylvester.hpp"

namespace offblas {

template <AnyTask... T>
using OneOf = std::variant<T...>;

using Task =
    OneOf<Lu, LuSolve, Cholesky, CholeskySolve, TriangularInverse, CholeskyInverse, LuInverse, Qr, FormQ,
          ApplyQ, BlockedQr, QrSolve, LinearModel, Indefinite, IndefiniteSolve, IndefiniteInverse, Condition,
          Eigen, Svd, LeastSquares, Hessenberg, FormHessenbergQ, Solution, Determinant, CholeskyFactor,
          QrFactors, QOfFactors, Gram, HessenbergSchur, GeneralEigen, SchurTrial, Sylvester, PivotedQr,
          PivotedSolve, PivotedCholesky, Fold, Unfold>;

// How far a task got on the device. An operation's blocks count as strands.
struct Progress {
  Index strands = 0;
  Index info = 0;   // As LAPACK has it.
  Index count = 0;  // What the algorithm returned: how many values it found, say.
  bool is_complete = false;
  bool is_declined = false;  // The input is one for the program's own LAPACK, and is as it was.
  bool is_emulated = false;
};

// An empty view stands for an operand that the call does not have.
constexpr void for_each_operand(Is<Task> auto& any, auto&& visit) {
  const auto if_present = [&](auto& view, Access access) {
    if (!view.window.empty()) visit(view, access);
  };
  std::visit([&](auto& task) { task.operands(task, if_present); }, any);
}

constexpr const View& matrix_of(const Task& any) {
  return std::visit([](const auto& task) -> const View& { return task.a; }, any);
}

constexpr Cost cost_of(const Task& any) {
  return std::visit([](const auto& task) { return task.cost(); }, any);
}

// What its steps on the host may hold, beyond lists and small blocks.
constexpr Index host_bytes_of(const Task& any) {
  const auto of = [](const auto& task) -> Index {
    if constexpr (requires { task.host_bytes(); }) return task.host_bytes();
    return 0;
  };
  return std::visit(of, any);
}

constexpr bool has_strands(const Task& any) {
  return std::visit([]<class T>(const T& /*task*/) { return StrandTask<T>; }, any);
}

constexpr Types types_of(const Task& task) { return {matrix_of(task).element(), matrix_of(task).element()}; }

constexpr double flops(const Task& task) {
  return flops_per_multiply_add(matrix_of(task)) * cost_of(task).multiply_adds;
}

}  // namespace offblas
