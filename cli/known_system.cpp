// Small random elements and one large one in each column make it well conditioned.
#include "cli/known_system.hpp"

#include <random>

#include "cli/timing.hpp"
#include "core/untyped.hpp"
#include "host_cache/host_address.hpp"

namespace offblas {

KnownSystem::KnownSystem(Family family, Element element, Index size)
    : is_definite_(family == Family::cholesky_panel),
      a_(family == Family::qr_panel ? matrix(8 * size, size / 8, element) : matrix(size, size, element)),
      b_(matrix(a_.rows(), 1, element)),
      task_(Cholesky{with_real_diagonal(lower(a_)), b_}) {
  if (family == Family::lu_panel) {
    task_ = Lu{a_, matrix(size, 1, Element::f32), b_};
  } else if (!is_definite_) {
    task_ = LeastSquares{a_, b_, b_, matrix(a_.cols(), 1, real_part_of(element)), 0};
  }
}

View KnownSystem::matrix(Index rows, Index cols, Element element) {
  return column_major(arrays_.emplace_back(rows * cols * size_of(element)).data(), element, rows, cols, rows);
}

// Unless it is to be definite, the large elements lie off the diagonal, so that pivoting has work to do.
void KnownSystem::fill() const {
  const auto at = [&](Index row, Index col) { return host_address(a_.storage, row, col); };
  std::minstd_rand random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const double large = 8 * std::sqrt(rows_in(a_));
  std::vector<Complex64> sums(a_.rows());
  for (Index col = 0; col < a_.cols(); ++col) {
    for (Index row = 0; row < a_.rows(); ++row) {
      Complex64 value{uniform(random), uniform(random)};
      if (is_definite_ && row < col) value = std::conj(load(at(col, row), a_.element()));
      store(at(row, col), a_.element(), row == (is_definite_ ? col : a_.rows() - 1 - col) ? large : value);
      sums[row] += load(at(row, col), a_.element());
    }
  }
  for (Index row = 0; row < a_.rows(); ++row)
    store(host_address(b_.storage, row, 0), b_.element(), sums[row]);
}

double KnownSystem::solve(Pipeline& pipeline) {
  fill();
  Progress progress;
  const double seconds = seconds_for([&] {
    if (const auto failure = pipeline.run(task_, {}, progress))
      throw std::runtime_error(failure->cause.data());
  });
  const double allowed = 8 * rows_in(a_) * (is_double(a_.element()) ? 0x1p-52 : 0x1p-23);
  for (Index row = 0; row < a_.cols(); ++row) {
    if (!(std::abs(load(host_address(b_.storage, row, 0), b_.element()) - 1.0) <= allowed))
      throw std::runtime_error("a wrong result");
  }
  return seconds;
}

}  // namespace offblas
