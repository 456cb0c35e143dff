// Values alone come from bisection. With vectors, halves are joined level by level, from single columns up.
// The vectors of the last join are formed only as they are asked for, so no square matrix is kept.
#include "core/lapack/band_solver.hpp"

#include <bit>
#include <numeric>

#include "core/lapack/host_matrix.hpp"

namespace offblas {
namespace {

// Up to here, one plain kernel for all the joins of a level beats two products for each.
constexpr Index widest_plain_mix = 128;

// New vectors are formed in slabs, which take an eighth of a square unless the device would be left idle.
constexpr Index slabs_in_a_square = 8;
constexpr Index least_slab_cols = 1024;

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
    set(row, PlanColumn::number, row, halves.begin, halves.middle, halves.end, join.poles.size(),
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
  bool is_lowest() const { return widest() <= 2; }

  Index slab_cols() const {
    return std::min(size, std::max(divide_up(size * count(), slabs_in_a_square), least_slab_cols));
  }

  Halves halves(Index join) const {
    return {join * size >> depth, (2 * join + 1) * size >> (depth + 1), (join + 1) * size >> depth};
  }

  Index size;
  int depth;
};

BandSolver::BandSolver(Workspace& workspace, Shape shape, Index n, Vectors wanted)
    : workspace_(workspace),
      is_bidiagonal_(shape == Shape::bidiagonal),
      wanted_(wanted),
      n_(n),
      size_(is_bidiagonal_ ? n + 1 : n) {
  const auto halves_if = [&](bool needed) {
    return workspace.take_real(Level{size_, 1}.widest(), needed ? size_ : 0);
  };
  band_ = workspace.take_real(is_bidiagonal_ ? 2 * n : n, 2);
  plan_ = workspace.take_real(size_, static_cast<Index>(PlanColumn::count));
  notes_ = workspace.take_real(size_, note_columns);
  order_ = workspace.take_real(n, 1);
  right_ = halves_if(wanted != Vectors::none);
  left_ = halves_if(wanted == Vectors::both);
}

View BandSolver::take_spare(Workspace& workspace) const {
  return workspace.take_real(Level{size_, 2}.widest(), size_);
}

View BandSolver::take_slab(Workspace& workspace, const Level& level) const {
  return workspace.take_real(level.widest(), level.slab_cols());
}

Index BandSolver::peak_bytes() const {
  Index bytes = workspace_.used_bytes();
  for (Level level{size_, 0}; wanted_ != Vectors::none && level.count() <= size_; ++level.depth) {
    Workspace measure = workspace_;
    level.depth == 0 ? take_slab(measure, level) : take_spare(measure);
    take_slab(measure, level);
    bytes = std::max(bytes, measure.used_bytes());
  }
  return bytes;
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

// `fresh` gets the new vectors that `columns` lists. They belong to the joins of the columns from `first` on.
void BandSolver::mix(Queue& queue, Workspace workspace, const Level& level, bool left, const View& old,
                     const View& columns, Index first, const View& fresh) const {
  Kernels& kernels = secular_kernels(queue, plan_);
  const View shares = level.is_lowest() ? fresh : take_slab(workspace, level);
  queue.launch(kernels["form_mix"], fresh.cols(), plan_, notes_, static_cast<std::int32_t>(is_bidiagonal_),
               columns, shares, static_cast<std::int32_t>(left));
  if (level.is_lowest()) return;
  if (level.widest() <= widest_plain_mix)
    return queue.launch_items(kernels["apply_mix"], fresh.cols() * level.widest(), plan_, columns, old,
                              shares, fresh);
  for (Index join = 0; join < level.count(); ++join) {
    const auto [begin, middle, end] = level.halves(join);
    const Range cols = intersection(Range{begin, end}.shifted(-first), {0, fresh.cols()});
    if (cols.empty()) continue;
    for (const Range half : {Range{begin, middle}, Range{middle, end}}) {
      const Range rows = half.shifted(-begin);
      run(queue, product({one, block(old, {0, half.size()}, half), block(shares, rows, cols)}, zero,
                         block(fresh, rows, cols)));
    }
  }
}

void BandSolver::join(Queue& queue, Workspace workspace, const Level& level, bool left, const View& old,
                      const View& fresh) const {
  for (Index first = 0; first < size_; first += level.slab_cols()) {
    const Range cols{first, std::min(first + level.slab_cols(), size_)};
    mix(queue, workspace, level, left, old, rows_of(plan_, cols), first, cols_of(fresh, cols));
  }
}

std::vector<double> BandSolver::divide_and_conquer(Queue& queue, Host& host, const Band& band) {
  Kernels& kernels = secular_kernels(queue, plan_);
  const auto squares = static_cast<std::int32_t>(is_bidiagonal_);
  Solved solved{std::vector(size_, 0.0), std::vector(size_, 1.0), std::vector(size_, 1.0)};
  for (Index i = 0; i < n_ && !is_bidiagonal_; ++i)
    solved.values[i] = band.diagonal[i] - tear_at(band, i - 1).after - tear_at(band, i).before;
  Workspace workspace = workspace_;
  const View spare = take_spare(workspace);

  const auto levels = static_cast<int>(std::bit_width(static_cast<size_t>(std::max(size_ - 1, Index{1}))));
  for (Level level{size_, levels}; --level.depth >= 0;) {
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
    // At an even depth the vectors lie one place over: the right ones in the spare, and the left ones in
    // theirs.
    if (level.depth % 2 == 1) {
      if (wanted_ == Vectors::both) join(queue, workspace, level, true, right_, left_);
      join(queue, workspace, level, false, spare, right_);
    } else if (level.depth > 0) {
      join(queue, workspace, level, false, right_, spare);
      if (wanted_ == Vectors::both) join(queue, workspace, level, true, left_, right_);
    }
    if (level.depth > 0)
      queue.launch_items(kernels["note_ends"], size_, plan_, notes_, squares,
                         level.depth % 2 == 1 ? right_ : spare);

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
  const Level top{size_, 0};
  Workspace workspace = workspace_;
  const View slab = take_slab(workspace, top);
  for (Index done = 0; done < to.cols(); done += slab.cols()) {
    const Range cols{done, std::min(done + slab.cols(), to.cols())};
    mix(queue, workspace, top, left, left ? left_ : right_, rows_of(order_, cols.shifted(first)), 0,
        cols_of(slab, {0, cols.size()}));
    gather(queue, cols_of(to, cols), slab, plan_);
  }
}

}  // namespace offblas
