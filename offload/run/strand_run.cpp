// A strand is committed only after the status that its kernels left has been seen.
#include "offload/run/strand_run.hpp"

#include "driver/spin.hpp"

namespace offblas {
namespace {

constexpr Index upload_cols = 256;
constexpr Index least_delivery = 256;

Strands strands_of(const Task& any) {
  return std::visit(
      []<class T>(const T& task) {
        if constexpr (StrandTask<T>) return task.strands();
        return Strands{task.a};
      },
      any);
}

Index strand_bytes(const Strands& strands) {
  return 2 * std::max(strands.a.rows(), strands.b.rows()) * size_of(strands.a.element());
}

}  // namespace

// The first strand may bring a whole list of pivots along.
Index least_ring_bytes(const Task& task) {
  const Strands strands = strands_of(task);
  const Index list_bytes = std::min(strands.a.rows(), strands.a.cols()) * size_of(Element::c64);
  return round_up(strand_bytes(strands) + list_bytes + 1, 1 << 20);
}

Pipeline::StrandRun::StrandRun(Pipeline& pipeline, const Task& task)
    : TaskRun(pipeline, task), strands_(strands_of(task)), delivered_(strands_.settled) {}

// Operands that overlap do not come here.
size_t Pipeline::StrandRun::number_of(const View& part) const {
  return std::ranges::find(operands_, part.storage, [](const Operand& each) { return each.view.storage; }) -
         operands_.begin();
}

void Pipeline::StrandRun::request_inputs() {
  const size_t a = number_of(strands_.a);
  const size_t b = strands_.b.window.empty() ? 0 : number_of(strands_.b);
  for (size_t operand = 1; operand < operands_.size(); ++operand) {
    const auto& [view, access] = operands_[operand];
    if (operand != a && operand != b && access.reads) request_upload(operand, view);
  }
  const auto request_columns = [&](size_t operand, Index before) {
    const View& view = operands_[operand].view;
    const Index step = std::max(upload_cols, view.cols() / 64);
    for (Index first = 0; first < view.cols(); first += step) {
      const Range cols{first, std::min(first + step, view.cols())};
      request_upload(operand, cols_of(view, cols));
      uploads_end_[before + cols.end] = up_.sent();
    }
  };
  request_columns(a, 0);
  if (b != 0) request_columns(b, strands_.a.cols());
}

void Pipeline::StrandRun::need(Index cols) {
  const size_t parcels = uploads_end_.lower_bound(cols)->second;
  if (up_.arrived() >= parcels) return;
  poll_until([&] { return up_.arrived() >= parcels || has_stopped_; }, [this] { return move_data(); });
}

void Pipeline::StrandRun::deliver(Index strands) {
  const bool is_an_end = strands == strands_.count() || strands == strands_.of_a();
  if (strands - delivered_ < (is_an_end ? 1 : least_delivery)) return;
  deliveries_.push_back({strands, queue_.submit()});
  delivered_ = strands;
}

Parcel Pipeline::StrandRun::parcel_of(Range strands) const {
  if (strands.begin >= strands_.of_a())
    return {piece_of(cols_of(strands_.b, strands.shifted(-strands_.of_a())))};
  const auto parts_of = [&]<class T>(const T& task) {
    if constexpr (StrandTask<T>) return task.parts_of(strands);
    return Parts{};
  };
  Parcel parcel;
  for (const View& part : std::visit(parts_of, task_)) {
    if (!direct_box(part).empty()) parcel.push_back(piece_of(part));
  }
  return parcel;
}

void Pipeline::StrandRun::send(Parcel parcel, Index strands) {
  strands_with_.push_back(strands);
  down_.send(std::move(parcel));
}

// A singular matrix is factored to the end and solves nothing. An indefinite one ends at the column that
// shows it.
void Pipeline::StrandRun::request_outputs(Index strands) {
  if (status_.stalled != 0) throw PanelStalled();
  const Index info = status_.info;
  const bool stops = strands_.ends_at_info && info > 0 && info <= strands;
  const Index end = stops ? info - 1 : info > 0 ? std::min(strands, strands_.of_a()) : strands;
  const Index each = std::max(Index{1}, 2 * chunk_bytes_ / strand_bytes(strands_));
  for (Index first = strands_with_.back(); first < end; first = strands_with_.back()) {
    const Index last = std::min({first + each, end, first < strands_.of_a() ? strands_.of_a() : end});
    send(parcel_of({first, last}), last);
  }
  if (!stops) return;
  send({piece_of(block(strands_.a, {end, info}, {end, info}))}, end);
  has_stopped_ = true;
}

bool Pipeline::StrandRun::move_data() {
  bool moved = !has_stopped_ && up_.advance();
  if (status_end_ > 0 && down_.arrived() >= status_end_) {
    status_end_ = 0;
    request_outputs(computed_);
    moved = true;
  }
  if (status_end_ == 0 && !has_stopped_) {
    const Index before = computed_;
    for (; !deliveries_.empty() && pipeline_.driver_.has_passed(deliveries_.front().kernels);
         deliveries_.pop_front())
      computed_ = deliveries_.front().strands;
    if (computed_ > before) {
      send({piece_of(operands_[0].view)}, strands_with_.empty() ? strands_.settled : strands_with_.back());
      status_end_ = down_.sent();
    }
  }
  return down_.advance() || moved;
}

void Pipeline::StrandRun::to_completion(const Residency& residency) {
  place(residency, least_ring_bytes(task_));
  request_inputs();
  Context shared = context();
  queue_.set_chore([this] { move_data(); });
  const auto run = [&]<class T>(const T& task) {
    if constexpr (StrandTask<T>) task.run(shared);
  };
  std::visit(run, on_device());
  poll_until(
      [this] {
        return (has_stopped_ || (deliveries_.empty() && status_end_ == 0)) && down_.arrived() == down_.sent();
      },
      [this] { return move_data(); });
  is_complete_ = true;
  if (has_stopped_ && !pipeline_.drain()) throw std::runtime_error("waiting for a queue failed");
  if (!has_stopped_) pass_on_inputs(residency);
}

Progress Pipeline::StrandRun::conclude() const {
  const size_t committed = strands_with_.empty() ? 0 : down_.on_second_leg();
  return {committed > 0 ? strands_with_.at(committed - 1) : strands_.settled, status_.info, 0, is_complete_};
}

}  // namespace offblas
