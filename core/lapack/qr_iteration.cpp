// Braman, Byers and Mathias's method. The program's own LAPACK deflates what it can of a small window at the
// end of the matrix, and the rest of that window's eigenvalues are the shifts for a sweep of
// kernels/bulges.cl.
#include "core/lapack/qr_iteration.hpp"

#include <numbers>

#include "core/lapack/sweep_geometry.hpp"

namespace offblas {
namespace {

// A larger window deflates more for each sweep, and takes the host longer for each eigenvalue.
constexpr Index least_window = 24;
constexpr Index most_window = 96;

// A sweep's time depends little on how many chains it has, so it takes each shift several times. That halves
// the number of sweeps, and adds a quarter to their arithmetic.
constexpr Index most_repeats = 4;
constexpr Index most_bulges = most_repeats * most_window / 2;

// Of windows in a row that deflate nothing.
constexpr int failures_before_odd_shifts = 5;
constexpr int most_failures = 60;

Index window_for(Index rows, int failures) {
  return std::min(least_window + static_cast<Index>(0.6 * std::sqrt(rows)) + 8 * failures, most_window);
}

struct Deflation {
  std::vector<Complex64> shifts;
  std::vector<Complex64> converged;
};

// Unless the window is the whole block, its first row is there only for the element that joins it to the
// rest.
Deflation deflate(Host& host, QrIteration::Window& window) {
  const Element element = window.h.element();
  const Index n = window.rows.size();
  const Index size = window.rows == window.block ? n : n - 1;
  for (Index col = 0; col < n; ++col) {
    for (Index row = 0; row < n; ++row) window.h.set(row, n + col, row == col ? 1 : 0);
  }
  HostMatrix values(element, n, 2);
  HostMatrix work(element, n, 4 * n + 2);
  Index shifts = 0;
  Index converged = size;
  host.with_lapack([&](const OwnLapack& lapack) {
    const auto call = [&](auto*... lists) {
      constexpr Index yes = 1;
      constexpr Index first = 1;
      return lapack(element, "laqr3", yes, yes, n, first, n, size, window.h.at(0, 0), n, first, n,
                    window.h.at(0, n), n, &shifts, &converged, lists..., work.at(0, 0), n, n, work.at(0, n),
                    n, n, work.at(0, 2 * n), n, work.at(0, 3 * n), n * (n + 2));
    };
    return is_complex(element) ? call(values.at(0, 0)) : call(values.at(0, 0), values.at(0, 1));
  });
  const auto listed = [&](Range rows) {
    std::vector<Complex64> list;
    for (Index row = rows.begin; row < rows.end; ++row)
      list.push_back(values.value(row) + Complex64(0, values.get(row, 1)));
    return list;
  };
  return {listed({n - converged - shifts, n - converged}), listed({n - converged, n})};
}

// Some matrices, such as a cyclic permutation, are left as they are by their own shifts. These lie on circles
// about the last diagonal elements, at angles that never repeat.
std::vector<Complex64> odd_shifts(const QrIteration::Window& window, int failures) {
  std::vector<Complex64> shifts;
  for (Index row = window.rows.size() - 1; row > 0; row -= 2) {
    const Complex64 offset =
        std::polar(std::abs(window.h.value(row, row - 1)),
                   std::numbers::phi * static_cast<double>(row + most_window * failures));
    shifts.push_back(window.h.value(row, row) + offset);
    shifts.push_back(window.h.value(row, row) + std::conj(offset));
  }
  return shifts;
}

std::vector<Complex64> repeated(const std::vector<Complex64>& shifts, Range block) {
  std::vector<Complex64> all = shifts;
  for (Index times = 2; times <= std::min(most_repeats, block.size() / std::ssize(shifts)); ++times)
    all.insert(all.end(), shifts.begin(), shifts.end());
  return all;
}

}  // namespace

QrIteration::QrIteration(Workspace& workspace, Index n, Index z_rows, bool finds_the_form)
    : stack_(workspace.take(z_rows + n, n)),
      z_(rows_of(stack_, {0, z_rows})),
      h_(rebased(rows_of(stack_, {z_rows, z_rows + n}))),
      exchange_(workspace.take(most_window * (2 * most_window + 1), 1)),
      shifts_(workspace.take(most_bulges, 3)),
      turns_(workspace.take(3 * SweepGeometry().steps(), most_bulges + SweepGeometry().chain())),
      finds_the_form_(finds_the_form) {}

std::pair<View, Index> QrIteration::above(Range block) const {
  const Index first = finds_the_form_ || !z_.window.empty() ? 0 : block.begin;
  return {rows_of(stack_, {first, stack_.rows()}), z_.rows() - first};
}

View QrIteration::beside(Range block) const {
  return adjoint(cols_of(h_, {0, finds_the_form_ ? h_.cols() : block.end}));
}

QrIteration::Window QrIteration::survey(Queue& queue, Host& host, Range open, Index most_rows) const {
  const Index n = std::min(open.size(), most_rows);
  const View report = reshaped(exchange_, n, n + 1);
  queue.launch(schur_kernels(queue, h_)["survey"], 1, block(h_, open, open), report);
  HostMatrix found(report);
  const auto top = static_cast<Index>(found.download(host).get(0));
  if (top < 0 || top > open.size() - n) throw std::runtime_error("a kernel has lost its place");
  Window window{
      {open.begin + top, open.end}, {open.end - n, open.end}, HostMatrix(reshaped(exchange_, n, 2 * n))};
  std::memcpy(window.h.at(0, 0), found.at(0, 1), n * n * size_of(h_.element()));
  return window;
}

void QrIteration::transform(Queue& queue, Host& host, const Window& window) const {
  const Index n = window.rows.size();
  const View both = reshaped(exchange_, n, 2 * n);
  window.h.upload(host);
  assign(queue, block(h_, window.rows, window.rows), cols_of(both, {0, n}));
  const auto [upper, corner] = above(window.block);
  const View right = beside(window.block);
  Kernels& kernels = schur_kernels(queue, h_);
  const Index span = kernels.tuning()["span"];
  const Index lanes = (std::min<Index>(span * span / n, 17) - 1) | 1;
  for (const View& part : {block(upper, {0, corner + window.rows.begin}, window.rows),
                           block(right, {window.rows.end, right.rows()}, window.rows)}) {
    if (part.window.empty()) continue;
    queue.launch(kernels["transform"], divide_up(part.rows(), lanes), part, cols_of(both, {n, 2 * n}),
                 narrowed(lanes));
  }
}

void QrIteration::sweep(Queue& queue, Host& host, Range block, std::vector<Complex64> shifts) const {
  const bool is_real = !is_complex(h_.element());
  if (is_real)
    std::stable_partition(shifts.begin(), shifts.end(), [](Complex64 shift) { return shift.imag() != 0; });
  const Index bulges = std::ssize(shifts) / 2;
  HostMatrix pairs(shifts_);
  for (Index bulge = 0; bulge < bulges; ++bulge) {
    pairs.set(bulge, 0, shifts[2 * bulge]);
    pairs.set(bulge, 1, shifts[2 * bulge + 1]);
    pairs.set(bulge, 2, is_real ? shifts[2 * bulge].imag() : 0);
  }
  pairs.upload(host);

  // Each chain sets out a window's length after the one before.
  Kernels& kernels = schur_kernels(queue, h_);
  const SweepGeometry geometry{kernels.tuning()["span"]};
  const Index span = geometry.span;
  const Index chains = divide_up(bulges, geometry.chain());
  const auto arrival = [&](Index chain) {
    const Index own = std::min(geometry.chain(), bulges - chain * geometry.chain());
    return chain * span + 3 * (own - 1) + block.size() - 1;
  };
  const auto upper = above(block);
  const View reach = cols_of(upper.first, {0, beside(block).rows()});
  const Index corner = upper.second;
  for (Index time = 0, first = 0; first < chains; time += geometry.steps()) {
    const Index under_way = std::min(divide_up(time + geometry.steps(), span), chains) - first;
    if (under_way <= 0) continue;
    const Index front = block.begin - 1 - 3 * (geometry.chain() - 1) + time - first * span;
    const auto launch = [&](const char* name, Index tiles, const auto&... more) {
      queue.launch(kernels[name], under_way * tiles, reach, turns_, narrowed(corner), narrowed(block.begin),
                   narrowed(block.end), narrowed(first), narrowed(front), more...);
    };
    launch("chase", 1, rows_of(shifts_, {0, bulges}));
    const Index tiles_above = divide_up(std::max<Index>(corner + front, 0), span);
    const Index tiles = tiles_above + divide_up(std::max<Index>(reach.cols() - front - span, 0), span);
    if (tiles > 0) launch("follow", tiles, narrowed(under_way), narrowed(tiles_above));
    while (first < chains && arrival(first) <= time + geometry.steps()) ++first;
  }
}

std::vector<Complex64> QrIteration::run(Queue& queue, Host& host, Range active) const {
  const Index n = h_.rows();
  std::vector<Complex64> values(n);
  for (const Range outside : {Range{0, active.begin}, Range{active.end, n}}) {
    for (Index first = outside.begin; first < outside.end; first += exchange_.rows()) {
      const Range some{first, std::min(first + exchange_.rows(), outside.end)};
      std::ranges::copy(fetch_list(queue, host, diagonal_of(block(h_, some, some)), exchange_),
                        &values[first]);
    }
  }
  Range open = active;
  for (int failures = 0; !open.empty();) {
    Window window = survey(queue, host, open, window_for(open.size(), failures));
    const bool is_stuck = failures > 0 && failures % failures_before_odd_shifts == 0;
    const std::vector<Complex64> odd = is_stuck ? odd_shifts(window, failures) : std::vector<Complex64>();
    const auto [shifts, converged] = deflate(host, window);
    open.end -= std::ssize(converged);
    std::ranges::copy(converged, values.begin() + open.end);
    failures = converged.empty() ? failures + 1 : 0;
    if (failures > most_failures) throw Declined();
    if (!converged.empty()) transform(queue, host, window);
    const Range block{window.block.begin, open.end};
    if (block.size() >= 3 && shifts.size() > converged.size())
      sweep(queue, host, block, is_stuck && converged.empty() ? odd : repeated(shifts, block));
  }
  return values;
}

}  // namespace offblas
