// Each step of balancing depends on the last, so it is left to the program's own LAPACK. Most dense matrices
// need none, which the device can tell far sooner.
#include "core/lapack/balance.hpp"

#include <numeric>

#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

// A row is scaled only if its norm and its column's differ by a factor of two. This leaves room for rounding.
constexpr double safe_ratio = 1.9;

// The diagonal is left out: permuting looks past it, and it could only bring the norms closer.
bool may_change(Queue& queue, Host& host, const View& off_diagonal, const View& list, bool scales) {
  const auto cols = column_norms(queue, host, off_diagonal, NormKind::euclidean, list);
  const auto rows = column_norms(queue, host, transposed(off_diagonal), NormKind::euclidean, list);
  return !std::ranges::equal(rows, cols, [&](double row, double col) {
    const auto [less, more] = std::minmax(row, col);
    return less > 0 && (!scales || more < safe_ratio * less);
  });
}

}  // namespace

Balance::Balance(Queue& queue, Host& host, const View& a, const View& list, bool permutes, bool scales)
    : active_{0, a.rows()}, record_(a.rows(), 1.0) {
  if (!permutes && !scales) return;
  const Index n = a.rows();
  const View diagonal =
      column_major(queue.scratch(Scratch::left, n * size_of(a.element())), a.element(), n, 1, n);
  assign(queue, diagonal, diagonal_of(a));
  assign(queue, diagonal_of(a), zeros(diagonal));
  const bool is_needed = may_change(queue, host, a, list, scales);
  assign(queue, diagonal_of(a), diagonal);
  if (!is_needed) return;

  HostMatrix copy(a);
  HostMatrix record(list);
  copy.download(host);
  Index first = 1;
  Index last = n;
  host.with_lapack([&](const OwnLapack& lapack) {
    Index info = 0;
    const char job = !scales ? 'P' : permutes ? 'B' : 'S';
    return lapack(a.element(), "gebal", job, n, copy.at(0, 0), a.storage.col_stride, &first, &last,
                  record.at(0, 0), &info) &&
           info == 0;
  });
  copy.upload(host);
  active_ = {first - 1, last};
  record_ = record.column(0, n);
}

void Balance::upload_way_back(Host& host, const View& list, bool is_left) const {
  const Index n = std::ssize(record_);
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  const auto exchange = [&](Index row) {
    std::swap(order[row], order.at(static_cast<Index>(record_[row]) - 1));
  };
  for (Index row = active_.begin - 1; row >= 0; --row) exchange(row);
  for (Index row = active_.end; row < n; ++row) exchange(row);

  HostMatrix way(list);
  way.set_column(0, order);
  for (Index row = 0; row < n && list.cols() > 1; ++row) {
    if (order[row] < active_.begin || order[row] >= active_.end) continue;
    const int exponent = std::ilogb(record_[order[row]]);
    if (std::ldexp(1.0, exponent) != record_[order[row]]) throw Declined();
    way.set(row, 1, is_left ? -exponent : exponent);
  }
  way.upload(host);
}

}  // namespace offblas
