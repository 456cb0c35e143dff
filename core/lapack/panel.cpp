// By columns as in kernels/held_lu.cl and held_qr.cl, or by rows as in kernels/panel.cl.
#include "core/lapack/panel.hpp"

#include <bit>

#include "core/lapack/mail.hpp"

namespace offblas {
namespace {

// Where work-groups cannot wait for each other, each is a launch, and repeats the steps of all before it.
constexpr Index groups_in_turn = 8;

}  // namespace

PanelMethod::PanelMethod(Context& context, Kind kind, Element element, Index rows)
    : context_(context), kind_(kind) {
  const Queue& queue = context.queue;
  const Device& device = queue.device();
  const bool is_lu = kind == Kind::lu;
  for (const Program program :
       {is_lu ? Program::held_lu : Program::held_qr, is_lu ? Program::tall_held_lu : Program::tall_held_qr}) {
    if (rows > held_rows(element, is_tall(program)) || !queue.may_choose(program)) continue;
    kernels_ = &queue.kernels(program, {element, element});
    const Index each = kernels_->tuning()["item_cols"];
    const Index groups = std::min(device.groups_cooperate() ? device.info().compute_units : groups_in_turn,
                                  queue.scratch_limit() / mail_bytes(element, rows, each + 1));
    most_cols_ = each * static_cast<Index>(std::bit_floor(static_cast<size_t>(groups)));
    if (most_cols_ > 0) return;
  }
  kernels_ = &queue.kernels(is_lu ? Program::lu_panel : Program::qr_panel, {element, element});
  most_cols_ = kernels_->tuning()["panel_cols"];
}

void PanelMethod::factor(const View& panel, const View& list, Index first) const {
  context_.feed.need_a(first + panel.cols());
  kernels_->entry->family == Family::held ? factor_by_columns(panel, list, first)
                                          : factor_by_rows(panel, list, first);
}

void PanelMethod::factor_by_columns(const View& panel, const View& list, Index first) const {
  Queue& queue = context_.queue;
  Kernels& kernels = *kernels_;
  const BufferId mail =
      empty_mail(queue, kernels, mail_bytes(panel.element(), panel.rows(), panel.cols() + 1));
  const Index groups = divide_up(panel.cols(), kernels.tuning()["item_cols"]);
  const Index at_once = queue.device().groups_cooperate() ? groups : 1;
  for (Index group = 0; group < groups; group += at_once) {
    queue.launch(kernels["factor"], at_once, panel, narrowed(group), mail, narrowed(panel.rows()),
                 context_.status, list, narrowed(size_of(list.element()) / 4), narrowed(first));
  }
  if (kind_ == Kind::lu) {
    queue.launch_items(kernels["store_multipliers"], panel.window.area(), panel, mail, narrowed(panel.rows()),
                       context_.status);
  }
}

void PanelMethod::factor_by_rows(const View& panel, const View& list, Index first) const {
  Queue& queue = context_.queue;
  Kernels& kernels = *kernels_;
  const Tuning& shape = kernels.tuning();
  const bool cooperates = queue.device().groups_cooperate();
  const Index most_groups =
      std::min<Index>(shape["most_groups"], cooperates ? queue.device().info().compute_units : INT32_MAX);
  const Index group_rows = round_up(
      std::max<Index>(divide_up(panel.rows(), most_groups), shape["least_group_rows"]), shape["row_lanes"]);
  const Index groups = divide_up(panel.rows(), group_rows);
  const Index letters = shape["panel_cols"] + 2;
  const BufferId mail = empty_mail(queue, kernels, mail_bytes(panel.element(), letters, 2 * (groups + 1)));
  const auto launch = [&](const char* kernel, const auto&... more) {
    queue.launch(kernels[kernel], groups, panel, narrowed(group_rows), mail, narrowed(letters),
                 context_.status, more...);
  };
  launch("begin");
  const Index steps = cooperates || groups == 1 ? panel.cols() : 1;
  for (Index step = 0; step < panel.cols(); step += steps) {
    launch("advance", narrowed(step), narrowed(step + steps), list, narrowed(size_of(list.element()) / 4),
           narrowed(first));
  }
}

}  // namespace offblas
