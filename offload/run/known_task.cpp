// Small random elements, and one large one in each column, make the matrix well conditioned.
#include "offload/run/known_task.hpp"

#include <random>

#include "core/lapack/algorithm.hpp"
#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"

namespace offblas {
namespace {

constexpr Index right_sides = 2;  // One would need the kernels for vectors as well.

Complex64 at(const View& view, Index row, Index col = 0) {
  return load(host_address(view.storage, row, col), view.element());
}

double large_element(const View& a) { return 8 * std::sqrt(rows_in(a)); }

bool is_lu(Program program) {
  return program == Program::lu_panel || program == Program::held_lu || program == Program::tall_held_lu;
}

bool is_qr(Program program) {
  return program == Program::qr_panel || program == Program::held_qr || program == Program::tall_held_qr;
}

}  // namespace

KnownTask::KnownTask(Program program, Element element, Index size)
    : program_(program),
      is_hermitian_(!is_lu(program) && !is_qr(program)),
      a_(is_qr(program) ? matrix(2 * size, size / 2, element) : matrix(size, size, element)),
      b_(matrix(a_.rows(), right_sides, element)),
      values_(matrix(size, 1, real_part_of(element))),
      task_(Cholesky{with_real_diagonal(lower(a_)), b_}),
      original_(a_.window.area()) {
  if (is_lu(program)) {
    task_ = Lu{a_, matrix(size, 1, Element::i32), b_};
  } else if (is_qr(program)) {
    task_ = Qr{a_, matrix(a_.cols(), 1, element)};
  } else if (program == Program::indefinite) {
    task_ = Indefinite{hermitian(lower(a_)), with_real_diagonal(lower(a_)), matrix(size, 1, Element::i32), b_,
                       b_};
  } else if (program == Program::held_bidiagonal || program == Program::two_sided_pass) {
    task_ = Svd{a_, values_, a_};
  } else if (program != Program::cholesky_panel) {
    task_ = Eigen{hermitian(lower(a_)), values_, a_};
  }
}

View KnownTask::matrix(Index rows, Index cols, Element element) {
  return column_major(arrays_.emplace_back(rows * cols * size_of(element)).data(), element, rows, cols, rows);
}

// Where there is pivoting, it is to have work to do: for an indefinite matrix, with blocks of both sizes.
Index KnownTask::large_row(Index col) const {
  const Index opposite = a_.rows() - 1 - col;
  if (std::holds_alternative<Indefinite>(task_)) return std::min(col, opposite) % 2 == 0 ? opposite : col;
  return is_hermitian_ ? col : opposite;
}

void KnownTask::fill() {
  std::minstd_rand random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<Complex64> sums(a_.rows());
  for (Index col = 0; col < a_.cols(); ++col) {
    for (Index row = 0; row < a_.rows(); ++row) {
      Complex64 value{uniform(random), uniform(random)};
      if (is_hermitian_ && row <= col) value = row < col ? std::conj(original(col, row)) : value.real();
      if (row == large_row(col)) value = large_element(a_);
      store(host_address(a_.storage, row, col), a_.element(), value);
      sums[row] += original(row, col) = at(a_, row, col);
    }
  }
  for (Index col = 0; col < right_sides; ++col) {
    for (Index row = 0; row < a_.rows(); ++row)
      store(host_address(b_.storage, row, col), b_.element(), sums[row]);
  }
}

std::optional<Failure> KnownTask::run(Pipeline& pipeline) const {
  Progress progress;
  pipeline.put_on_trial(program_);
  auto failure = pipeline.run(task_, {}, progress);
  pipeline.put_on_trial({});
  return failure;
}

// A solution is all ones, and R's columns are as long as A's. The sum of the eigenvectors has a known length,
// and a known product with A, whose singular vectors they are too.
std::vector<Complex64> KnownTask::errors() const {
  const Index n = a_.cols();
  std::vector<Complex64> errors(n);
  if (std::holds_alternative<Eigen>(task_) || std::holds_alternative<Svd>(task_)) {
    errors.emplace_back(-1);
    for (Index row = 0; row < n; ++row) {
      Complex64 sum;
      for (Index col = 0; col < n; ++col) {
        sum += at(a_, row, col);
        errors[row] -= at(a_, row, col) * at(values_, col) / large_element(a_);
      }
      for (Index other = 0; other < n; ++other)
        errors[other] += original(other, row) * sum / large_element(a_);
      errors[n] += std::norm(sum) / rows_in(a_);
    }
  } else if (std::holds_alternative<Qr>(task_)) {
    for (Index col = 0; col < n; ++col) {
      for (Index row = 0; row < a_.rows(); ++row) {
        errors[col] += (std::norm(original(row, col)) - (row <= col ? std::norm(at(a_, row, col)) : 0)) /
                       std::norm(large_element(a_));
      }
    }
  } else {
    for (Index row = 0; row < n; ++row) errors[row] = at(b_, row, row % right_sides) - 1.0;
  }
  return errors;
}

// The bound is far above any rounding, since a sound device that failed it would never be used.
bool KnownTask::is_right() const {
  const double allowed = 64 * rows_in(a_) * epsilon_of(a_.element());
  return std::ranges::all_of(errors(), [&](Complex64 error) { return std::abs(error) <= allowed; });
}

}  // namespace offblas
