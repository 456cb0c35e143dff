// A strand is committed only after the status that its kernels left has been seen.
#include "offload/run/task_run.hpp"

#include "driver/spin.hpp"

namespace offblas {
namespace {

using Kind = Task::Kind;

constexpr Index upload_cols = 256;
constexpr Index least_delivery = 256;
constexpr Index most_rows = INT32_MAX / 2;  // The panel kernels count in 32 bits, and past the last row.

Index strand_bytes(const Task& task) {
  return 2 * std::max(task.a.rows(), task.b.rows()) * size_of(task.a.element());
}

// A strand reaches the host whole, so the ring has to hold it.
Index least_ring_bytes(const Task& task) {
  return round_up(strand_bytes(task) + task.list.bytes() + 1, 1 << 20);
}

}  // namespace

bool fits(const Task& task, const Room& room) try {
  const Index workspace = BufferPool::allotment(workspace_bytes(task));
  const auto images = Footprint(operands_of(task)).bytes(room.buffer_bytes);
  return images && *images + workspace + BufferPool::allotment(sizeof(Status)) <= room.total_bytes &&
         workspace <= room.buffer_bytes && least_ring_bytes(task) <= room.host_bytes &&
         std::max(task.a.rows(), task.a.cols()) <= most_rows;
} catch (const std::bad_alloc&) {
  return false;
}

Pipeline::TaskRun::TaskRun(Pipeline& pipeline, const Task& task)
    : pipeline_(pipeline),
      queue_(pipeline.queues_[0]),
      up_(pipeline.up_),
      down_(pipeline.down_),
      task_(task),
      status_view_(column_major(&status_, Element::f32, sizeof status_ / 4, 1, 0)),
      stored_a_(task.writes_a() ? written_part(task.a) : task.a),
      chunk_bytes_(pipeline.chunk_bytes_for(traffic(task))),
      delivered_(task.settled) {}

// The status comes first.
size_t Pipeline::TaskRun::number_of(const View& operand) const {
  size_t number = 0;
  size_t found = 0;
  for_each_operand(task_, [&](const View& view, Access /*access*/) {
    ++number;
    if (&view == &operand) found = number;
  });
  return found;
}

void Pipeline::TaskRun::request_inputs() {
  const auto request = [&](size_t operand, const View& view) {
    up_.send_each(placement_->claim(operand, view, chunk_bytes_));
  };
  up_.send_each(pipeline_.residents_.take_uploads(chunk_bytes_));
  request(0, status_view_);
  if ((!task_.writes_list() || task_.settled > 0) && !task_.list.window.empty())
    request(number_of(task_.list), task_.list);
  const auto request_columns = [&](size_t operand, const View& view, Index before) {
    const Index step = std::max(upload_cols, view.cols() / 64);
    for (Index first = 0; first < view.cols(); first += step) {
      const Range cols{first, std::min(first + step, view.cols())};
      request(operand, cols_of(view, cols));
      uploads_end_[before + cols.end] = up_.sent();
    }
  };
  request_columns(number_of(task_.a), stored_a_, 0);
  request_columns(number_of(task_.b), task_.b, task_.a.cols());
}

void Pipeline::TaskRun::need(Index cols) {
  const size_t parcels = uploads_end_.lower_bound(cols)->second;
  if (up_.arrived() >= parcels) return;
  poll_until([&] { return up_.arrived() >= parcels || has_stopped_; }, [this] { return move_data(); });
}

void Pipeline::TaskRun::deliver(Index strands) {
  const bool is_an_end = strands == task_.strands() || strands == task_.strands_of_a();
  if (strands - delivered_ < (is_an_end ? 1 : least_delivery)) return;
  deliveries_.push_back({strands, queue_.submit()});
  delivered_ = strands;
}

Parcel Pipeline::TaskRun::parcel_of(Range strands) const {
  Parcel parcel;
  const auto add = [&](const View& operand, const View& part) {
    if (!direct_box(part).empty()) parcel.push_back(placement_->piece_of(number_of(operand), part));
  };
  const View& a = task_.a;
  const Index n = a.cols();
  if (strands.begin >= task_.strands_of_a()) {
    add(task_.b, cols_of(task_.b, strands.shifted(-task_.strands_of_a())));
  } else if (task_.kind == Kind::form_q) {
    add(a, cols_of(a, {n - strands.end, n - strands.begin}));
  } else if (task_.kind == Kind::lu_inverse) {
    add(a, block(a, {strands.begin, n}, strands));
    add(a, block(a, strands, {strands.end, n}));
  } else {
    add(a, cols_of(stored_a_, strands));
    if (task_.kind == Kind::lu && strands.begin == 0) add(task_.list, task_.list);
    if (task_.kind == Kind::qr)
      add(task_.list, rows_of(task_.list, intersection(strands, {0, task_.list.rows()})));
  }
  return parcel;
}

void Pipeline::TaskRun::send(Parcel parcel, Index strands) {
  strands_with_.push_back(strands);
  down_.send(std::move(parcel));
}

// A singular matrix is factored to the end and solves nothing. An indefinite one ends at the column that
// shows it.
void Pipeline::TaskRun::request_outputs(Index strands) {
  if (status_.stalled != 0) throw PanelStalled();
  const Index info = status_.info;
  const bool stops = task_.kind == Kind::cholesky && info > 0 && info <= strands;
  const Index end = stops ? info - 1 : info > 0 ? std::min(strands, task_.strands_of_a()) : strands;
  const Index each = std::max(Index{1}, 2 * chunk_bytes_ / strand_bytes(task_));
  for (Index first = strands_with_.back(); first < end; first = strands_with_.back()) {
    const Index last =
        std::min({first + each, end, first < task_.strands_of_a() ? task_.strands_of_a() : end});
    send(parcel_of({first, last}), last);
  }
  if (!stops) return;
  send({placement_->piece_of(number_of(task_.a), block(task_.a, {end, info}, {end, info}))}, end);
  has_stopped_ = true;
}

bool Pipeline::TaskRun::move_data() {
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
      send({placement_->piece_of(0, status_view_)},
           strands_with_.empty() ? task_.settled : strands_with_.back());
      status_end_ = down_.sent();
    }
  }
  return down_.advance() || moved;
}

void Pipeline::TaskRun::to_completion(const Residency& residency) {
  pipeline_.begin_transfers(false, least_ring_bytes(task_));
  std::vector<Operand> operands = operands_of(task_);
  pipeline_.expect(operands);
  operands.insert(operands.begin(), {status_view_, {true, true}});
  operands[number_of(task_.a)].view = stored_a_;
  const Index workspace = BufferPool::allotment(workspace_bytes(task_));
  placement_ = std::make_unique<Placement>(operands, residency, pipeline_.pool_, pipeline_.residents_, down_,
                                           pipeline_.buffer_bytes_, workspace);
  if (workspace > 0) workspace_ = pipeline_.pool_.lend(workspace);
  request_inputs();

  Task on_device = task_;
  size_t operand = 0;
  for_each_operand(on_device,
                   [&](View& view, Access /*access*/) { view = placement_->on_device(++operand, view); });
  Context context{queue_, *this,
                  Workspace(workspace_ ? workspace_->buffer.id() : BufferId::none, task_.a.element()),
                  placement_->on_device(0, status_view_).storage.buffer};
  queue_.set_chore([this] { move_data(); });
  offblas::run(context, on_device);
  poll_until(
      [this] {
        return (has_stopped_ || (deliveries_.empty() && status_end_ == 0)) && down_.arrived() == down_.sent();
      },
      [this] { return move_data(); });
  is_complete_ = true;
  if (has_stopped_ && !pipeline_.drain()) throw std::runtime_error("waiting for a queue failed");
}

Progress Pipeline::TaskRun::progress() const {
  const size_t committed = strands_with_.empty() ? 0 : down_.on_second_leg();
  return {committed > 0 ? strands_with_.at(committed - 1) : task_.settled, status_.info, is_complete_};
}

std::optional<Failure> Pipeline::run(const Task& task, const Residency& residency, Progress& progress) {
  TaskRun run(*this, task);
  std::optional<Failure> failure;
  try {
    run.to_completion(residency);
  } catch (const std::exception& error) {
    failure = fail(error);
  }
  progress = run.progress();
  return failure;
}

}  // namespace offblas
