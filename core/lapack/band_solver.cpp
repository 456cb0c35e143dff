// Values alone come from bisection. With vectors, halves are joined level by level, from single columns up.
#include "core/lapack/band_solver.hpp"

#include <bit>
#include <numeric>

#include "core/lapack/host_matrix.hpp"

namespace offblas {
namespace {

// Up to here, one plain kernel for all the joins of a level beats two products for each.
constexpr Index widest_plain_mix = 128;

enum NoteColumn : std::uint8_t {
  offset_note,
  origin_note,
  first_row_note,
  last_row_note,
  weight_note,
  note_columns
};

struct Halves {
  Index begin;
  Index middle;
  Index end;
};

// The old vectors' values, and their elements in the first and last rows of their half.
struct Solved {
  std::vector<double> values;
  std::vector<double> first_row;
  std::vector<double> last_row;
};

// What the diagonal gives up on each side of an element, to make that one a change of rank one. Their product
// is its square. A side that is much smaller than the element gives less, or it would lose its digits.
struct Tear {
  double before = 0;
  double after = 0;
};

Tear tear_at(const Band& band, Index at) {
  if (at < 0 || at >= std::ssize(band.beside) || band.beside[at] == 0) return {};
  const double size = std::abs(band.beside[at]);
  const double before = std::abs(band.diagonal[at]);
  const double after = std::abs(band.diagonal[at + 1]);
  const double ratio =
      std::max(1.0, std::min(std::max(before, after) / size, size / std::min(before, after)));
  return before > after ? Tear{size * ratio, size / ratio} : Tear{size / ratio, size * ratio};
}

// The halves of a tridiagonal matrix have been torn apart. Those of a bidiagonal one have the row between
// them to themselves.
Join deflate(const Band& band, bool is_bidiagonal, const Solved& old, Halves halves, Element element) {
  const auto [begin, middle, end] = halves;
  std::vector<Pole> poles;
  for (Index at = begin; at < end; ++at)
    poles.push_back({at, old.values[at], at < middle ? old.last_row[at] : old.first_row[at]});
  if (poles.size() == 1) return {.deflated = poles};
  const double beside = middle <= std::ssize(band.beside) ? band.beside[middle - 1] : 0;
  const auto weigh = [&](double first_half, double second_half) {
    for (Pole& pole : poles) pole.weight *= pole.source < halves.middle ? first_half : second_half;
  };
  if (is_bidiagonal) {
    weigh(band.diagonal[middle - 1], beside);
    return deflate_singular_values(poles, middle - 1 - begin, element);
  }
  const auto [before, after] = tear_at(band, middle - 1);
  const double rho = before + after;
  if (rho > 0) weigh(std::sqrt(before / rho), std::copysign(std::sqrt(after / rho), beside));
  return deflate_eigenvalues(poles, rho, element);
}

void write_down(const Join& join, Halves halves, HostMatrix& plan) {
  const auto set = [&](Index row, PlanColumn first, auto... values) {
    auto column = static_cast<Index>(first);
    (plan.set(row, column++, static_cast<double>(values)), ...);
  };
  for (Index row = halves.begin; row < halves.end; ++row)
    set(row, PlanColumn::begin, halves.begin, halves.middle, halves.end, join.poles.size(),
        join.rotations.size());
  Index row = halves.begin;
  for (const Pole& pole : join.poles) set(row++, PlanColumn::source, pole.source, pole.value, pole.weight);
  for (const Pole& pole : join.deflated) set(row++, PlanColumn::source, pole.source);
  row = halves.begin;
  for (const Rotation& turn : join.rotations)
    set(row++, PlanColumn::kept, turn.kept, turn.cleared, turn.cosine, turn.sine, turn.is_two_sided);
}

void read_values(const Join& join, Index begin, const HostMatrix& plan, const HostMatrix& notes, bool squares,
                 std::vector<double>& values) {
  Index column = begin;
  for (; column < begin + std::ssize(join.poles); ++column) {
    const Index origin = begin + static_cast<Index>(notes.get(column, origin_note));
    const double pole = plan.get(origin, static_cast<Index>(PlanColumn::pole));
    const double offset = notes.get(column, offset_note);
    values[column] = std::ldexp(squares ? std::sqrt(pole * pole + offset) : pole + offset, join.exponent);
  }
  for (const Pole& pole : join.deflated) values[column++] = pole.value;
}

Kernels& secular_kernels(const Queue& queue, const View& real) {
  return queue.kernels(Program::secular, {real.element(), real.element()});
}

// A search for one value sums over a whole band or join, so many times.
constexpr Index bisection_steps = 64;
constexpr Index usual_root_steps = 12;

// In several launches, if one could meet a watchdog.
void launch_search(Queue& queue, Kernel& kernel, Index groups, Index terms, const View& plan,
                   const auto&... more) {
  constexpr double flops_of_a_term = 30;  // It has a division.
  const Index share =
      queue.share_of_a_launch(groups, flops_of_a_term * static_cast<double>(terms), plan.element());
  for (Index first = 0; first < groups; first += share)
    queue.launch(kernel, std::min(share, groups - first), plan, more..., first);
}

}  // namespace

// 2 to the `depth` joins of nearly one size.
struct BandSolver::Level {
  Index count() const { return Index{1} << depth; }
  Index widest() const { return divide_up(size, count()); }

  Halves halves(Index join) const {
    return {join * size >> depth, (2 * join + 1) * size >> (depth + 1), (join + 1) * size >> depth};
  }

  Index size;
  int depth;
};

BandSolver::BandSolver(Workspace& workspace, Shape shape, Index n, Vectors wanted)
    : is_bidiagonal_(shape == Shape::bidiagonal), wanted_(wanted), n_(n), size_(is_bidiagonal_ ? n + 1 : n) {
  const auto square_if = [&](bool needed) { return workspace.take_real(size_, needed ? size_ : 0); };
  band_ = workspace.take_real(is_bidiagonal_ ? 2 * n : n, 2);
  plan_ = workspace.take_real(size_, static_cast<Index>(PlanColumn::count));
  notes_ = workspace.take_real(size_, note_columns);
  order_ = workspace.take_real(n, 1);
  right_ = square_if(wanted != Vectors::none);
  left_ = square_if(wanted == Vectors::both);
  mix_ = square_if(wanted != Vectors::none);
  spare_ = square_if(wanted != Vectors::none);
}

// Singular values are the positive eigenvalues of a matrix with zeros on its diagonal, and the two diagonals
// interleaved beside that.
std::vector<double> BandSolver::bisect(Queue& queue, Host& host, const Band& band) const {
  HostMatrix table(band_);
  for (Index i = 0; i < n_; ++i) {
    const double before = i > 0 ? band.beside[i - 1] : 0;
    is_bidiagonal_ ? table.set(2 * i + 1, 1, band.diagonal[i]) : table.set(i, 0, band.diagonal[i]);
    table.set(is_bidiagonal_ ? 2 * i : i, 1, before);
  }
  table.upload(host);
  Kernel& kernel = secular_kernels(queue, band_)["bisect"];
  launch_search(queue, kernel, divide_up(n_, kernel.group_size), n_ * bisection_steps * band_.rows(), band_,
                order_);
  std::vector<double> values = HostMatrix(order_).download(host).column(0, n_);
  for (double& value : values) value = is_bidiagonal_ ? std::abs(value) : value;
  std::ranges::sort(values, {}, [&](double value) { return rank_of(value); });
  return values;
}

void BandSolver::mix(Queue& queue, const Level& level, View& vectors, bool left) {
  Kernels& kernels = secular_kernels(queue, plan_);
  queue.launch(kernels["form_mix"], size_, plan_, notes_, static_cast<std::int32_t>(is_bidiagonal_), mix_,
               static_cast<std::int32_t>(left));
  if (level.widest() <= widest_plain_mix) {
    queue.launch_items(kernels["apply_mix"], size_ * level.widest(), plan_, vectors, mix_, spare_);
  } else {
    for (Index join = 0; join < level.count(); ++join) {
      const auto [begin, middle, end] = level.halves(join);
      for (const Range half : {Range{begin, middle}, Range{middle, end}}) {
        run(queue, product({one, block(vectors, half, half), block(mix_, half, {begin, end})}, zero,
                           block(spare_, half, {begin, end})));
      }
    }
  }
  std::swap(vectors, spare_);
}

std::vector<double> BandSolver::divide_and_conquer(Queue& queue, Host& host, const Band& band) {
  Kernels& kernels = secular_kernels(queue, plan_);
  const auto squares = static_cast<std::int32_t>(is_bidiagonal_);
  Solved solved{std::vector(size_, 0.0), std::vector(size_, 1.0), std::vector(size_, 1.0)};
  for (Index i = 0; i < n_ && !is_bidiagonal_; ++i)
    solved.values[i] = band.diagonal[i] - tear_at(band, i - 1).after - tear_at(band, i).before;
  assign(queue, right_, identity(right_));
  if (wanted_ == Vectors::both) assign(queue, left_, identity(left_));

  for (Level level{size_, static_cast<int>(std::bit_width(static_cast<size_t>(size_ - 1)))};
       --level.depth >= 0;) {
    HostMatrix plan(plan_);
    std::vector<Join> joins;
    for (Index join = 0; join < level.count(); ++join) {
      joins.push_back(deflate(band, is_bidiagonal_, solved, level.halves(join), plan_.element()));
      write_down(joins.back(), level.halves(join), plan);
    }
    plan.upload(host);
    launch_search(queue, kernels["find_roots"], size_, size_ * usual_root_steps * level.widest(), plan_,
                  notes_, squares);
    queue.launch(kernels["find_true_weights"], size_, plan_, notes_, squares);
    mix(queue, level, right_, false);
    if (wanted_ == Vectors::both) mix(queue, level, left_, true);
    queue.launch_items(kernels["note_ends"], size_, plan_, notes_, squares, right_);

    HostMatrix notes(cols_of(notes_, {0, weight_note}));
    notes.download(host);
    for (Index join = 0; join < level.count(); ++join)
      read_values(joins[join], level.halves(join).begin, plan, notes, is_bidiagonal_, solved.values);
    solved.first_row = notes.column(first_row_note, size_);
    solved.last_row = notes.column(last_row_note, size_);
  }
  return solved.values;
}

// Bisection finds even the least value as exactly as the band defines it. That is no more exact than divide
// and conquer, unless the band's small values are free of the reduction's rounding.
std::vector<double> BandSolver::solve(Queue& queue, Host& host, const Band& band) {
  if (wanted_ == Vectors::none) return bisect(queue, host, band);
  std::vector<double> values = band.defines_small_values ? bisect(queue, host, band) : std::vector<double>();
  // The vectors of two such values would be mixed.
  if (is_bidiagonal_ && values.size() > 1 &&
      values[n_ - 2] < least_resolved_share(plan_.element()) * values[0] && values[n_ - 2] > 0)
    throw Declined();

  const std::vector<double> found = divide_and_conquer(queue, host, band);
  std::vector<Index> order(n_);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index at) { return rank_of(found[at]); });
  HostMatrix(order_).set_column(0, order).upload(host);
  if (values.empty())
    std::ranges::transform(order, std::back_inserter(values), [&](Index at) { return found[at]; });
  return values;
}

void BandSolver::copy_vectors(Queue& queue, const View& to, bool left, Index first) const {
  gather(queue, to, left ? left_ : right_, rows_of(order_, {first, n_}));
}

}  // namespace offblas
