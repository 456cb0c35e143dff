// R judges each column as its turn comes. Here a guess at all the verdicts gives an order, the factors in
// that order give new verdicts, and the two agree only if they are R's. The first wrong verdict is always
// mended, and most others with it: a design of full rank takes one round, and nearly any other two or three.
#include "core/lapack/scaling.hpp"

namespace offblas {
namespace {

constexpr int most_rounds = 12;

class Regression {
 public:
  Regression(Workspace& workspace, const LinearModel& task)
      : task_(task),
        rows_(task.a.rows()),
        cols_(task.a.cols()),
        scaling_(workspace),
        list_(workspace.take(cols_, 1)),
        tau_(workspace.take(std::min(rows_, cols_), 1)) {}

  // Returns the rank.
  Index factor(Context& context, Host& host) {
    scaling_.require_finite(context.queue, host, task_.a);
    const std::vector<double> norms = column_norms(context.queue, host, task_.a, NormKind::euclidean, list_);
    std::vector<bool> is_moved(cols_);
    for (int round = 0; round < most_rounds; ++round) {
      const std::vector<bool> verdicts = judge(remainders(context, host, is_moved), norms);
      if (verdicts == is_moved) return std::min<Index>(std::ranges::count(is_moved, false), rows_);
      is_moved = verdicts;
    }
    throw Declined();
  }

  // LAPACK leaves a column alone that has only zeros below the diagonal. LINPACK negates its row, unless that
  // is the last.
  void reflect_as_linpack(Queue& queue, Host& host) {
    const Range square{0, tau_.rows()};
    const View list = rows_of(list_, square);
    assign(queue, list, diagonal_of(task_.factors));
    HostMatrix signs(list);
    HostMatrix tau(tau_);
    signs.download(host);
    tau.download(host);
    for (Index row = 0; row < square.end; ++row) {
      const bool negates = tau.get(row) == 0 && signs.get(row) != 0 && row < rows_ - 1;
      signs.set(row, 0, negates ? -1 : 1);
      if (negates) tau.set(row, 0, 2);
    }
    signs.upload(host);
    tau.upload(host);
    const View r = transposed(upper(rows_of(task_.factors, square)));
    assign(queue, r, r, list);
  }

  void regress(Context& context, Host& host, Index rank) const {
    Queue& queue = context.queue;
    const Range kept{0, rank};
    const View reflectors = cols_of(task_.factors, kept);
    const View tau = rows_of(tau_, kept);
    assign(queue, task_.effects, task_.b);
    project(context, reflectors, tau, task_.effects);

    run(queue, product({}, zero, task_.coefficients));
    assign(queue, rows_of(task_.coefficients, kept), rows_of(task_.effects, kept));
    solve(queue, upper(block(task_.factors, kept, kept)), rows_of(task_.coefficients, kept));

    assign(queue, task_.residuals, task_.effects);
    run(queue, product({}, zero, rows_of(task_.residuals, kept)));
    apply_q(context, reflectors, tau, task_.residuals, false);
    for (const View& result : {task_.effects, task_.coefficients, task_.residuals})
      scaling_.keep_if_finite(queue, host, result);
  }

  // LINPACK's reflector is LAPACK's times tau. From the last row on, R lists what is left of a column.
  void keep_factors(Queue& queue, Host& host) const {
    const View reflectors = written_part(unit(lower(cols_of(task_.factors, {0, tau_.rows()}))));
    assign(queue, reflectors, reflectors, tau_);
    host.keep(task_.factors);

    std::vector<double> leads =
        column_norms(queue, host, rows_of(task_.factors, {rows_ - 1, rows_}), NormKind::sum, list_);
    std::ranges::copy(HostMatrix(tau_).download(host).column(0, std::min(cols_, rows_ - 1)), leads.begin());
    keep_values(host, task_.leads, leads, 0);

    const std::vector<Index> labels = fetch_integers(host, task_.labels);
    std::vector<Index> moved(cols_);
    for (Index place = 0; place < cols_; ++place) moved[place] = labels[order_[place]];
    keep_integers(host, task_.moved_labels, moved);
  }

 private:
  // Factors the columns in the order of a guess. Gives the norm that the kept ones before it leave of each.
  std::vector<double> remainders(Context& context, Host& host, const std::vector<bool>& is_moved) {
    std::vector<Index> kept_before;
    order_.clear();
    for (const bool moved : {false, true}) {
      for (Index col = 0, kept = 0; col < cols_; kept += is_moved[col++] ? 0 : 1) {
        if (is_moved[col] != moved) continue;
        order_.push_back(col);
        kept_before.push_back(kept);
      }
    }
    Queue& queue = context.queue;
    const View& factors = task_.factors;
    HostMatrix(list_).set_column(0, order_).upload(host);
    gather(queue, factors, task_.a, list_);
    factor_qr(context, factors, tau_);
    const std::vector<double> in_order = column_norms(queue, host, upper(rows_of(factors, {0, tau_.rows()})),
                                                      NormKind::euclidean, list_, kept_before);
    std::vector<double> result(cols_);
    for (Index place = 0; place < cols_; ++place) result[order_[place]] = in_order[place];
    return result;
  }

  // R stops looking once it has kept a column for each row.
  std::vector<bool> judge(const std::vector<double>& remainders, const std::vector<double>& norms) const {
    std::vector<bool> is_moved(cols_);
    for (Index col = 0, kept = 0; col < cols_ && kept < rows_; kept += is_moved[col++] ? 0 : 1)
      is_moved[col] = remainders[col] < task_.tolerance * (norms[col] == 0 ? 1 : norms[col]);
    return is_moved;
  }

  const LinearModel& task_;
  Index rows_, cols_;
  Scaling scaling_;
  View list_;
  View tau_;
  std::vector<Index> order_;
};

}  // namespace

Index LinearModel::workspace_bytes() const {
  Workspace measure(a.element());
  const Regression fit(measure, *this);
  return measure.used_bytes() +
         reflection_bytes(a.element(), a.rows(), std::min(a.rows(), a.cols()), std::max(a.cols(), b.cols()));
}

Index LinearModel::run(Context& context, Host& host) const {
  Regression fit(context.workspace, *this);
  const Index rank = fit.factor(context, host);
  if (rank == 0) throw Declined();
  fit.reflect_as_linpack(context.queue, host);
  if (!b.window.empty()) fit.regress(context, host, rank);
  fit.keep_factors(context.queue, host);
  return rank;
}

}  // namespace offblas
