// One loop moves everything along. It learns of progress by polling, and starts a command only when what
// that needs has finished, so no queue ever waits for another and a failure has one place to surface.
#include "core/blas/routines.hpp"
#include "driver/spin.hpp"
#include "offload/run/pipeline.hpp"

namespace offblas {
namespace {

// Of the launches, in requesting uploads. The tiles of calls that share a run are small.
constexpr size_t steps_ahead = 3;
constexpr size_t steps_ahead_when_shared = 8;
constexpr size_t most_calls_at_once = 8;

// Such a call overlaps with its neighbours in a run, so tiles would only add launches.
constexpr double most_traffic_of_an_uncut_call = 64 << 20;

// A run ends after so many, so that other kinds of work get their turn.
constexpr size_t most_calls_in_a_run = 256;

void for_each_numbered(auto& op, auto&& visit) {
  size_t operand = 0;
  for_each_operand(op, [&](auto& view, Access access) { visit(operand++, view, access); });
}

}  // namespace

// The tiles of all its calls are one sequence of steps, and each stage takes those in order.
class Pipeline::Run {
 public:
  Run(Pipeline& pipeline, Request& first, Line& line)
      : pipeline_(pipeline), up_(pipeline.up_), down_(pipeline.down_), line_(line), joining_(&first) {}

  void to_completion() {
    is_open_ = can_share(*joining_);
    join();
    poll_until([this] { return calls_.empty(); },
               [this] {
                 const bool moved = move_data();
                 return launch_next() || take_another() || moved;
               });
  }

  Failure abandon(const std::exception& error) {
    Failure failure = pipeline_.fail(error);
    if (calls_joined_ > 0) forget_committed();
    if (joining_ != nullptr) joining_->failure = failure;
    for (Call& call : calls_) {
      Failure& own = call.request.failure.emplace(failure);
      own.changed_host = call.has_committed;
      own.unfinished.splice(own.unfinished.end(), call.uncommitted);
      own.unfinished.splice(own.unfinished.end(), call.unfetched);
    }
    return failure;
  }

 private:
  struct Call {
    Request& request;
    Index chunk_bytes;
    std::unique_ptr<Placement> placement{};
    std::list<Operation> unfetched{};    // The tiles whose outputs have not been requested.
    std::list<Operation> uncommitted{};  // What each of its parcels on the way down stands for.
    bool has_committed = false;
    size_t steps_end = 0;
    size_t downloads_end = 0;
  };

  struct Step {
    Call& call;
    Operation tile;
    size_t uploads_end = 0;  // The tile can start once this many parcels are up.
    Mark kernels{};
  };

  // Placing a call may drop replicas, so one that uses any runs alone. So does one that may be emulated, to
  // learn whether it was.
  bool can_share(const Request& request) const {
    if (pipeline_.queues_[0].emulation(types_of(request.block).input)) return false;
    return std::ranges::none_of(request.residency.inputs, [&](const Input& input) {
      return input.admit || pipeline_.residents_.holds(input.operand);
    });
  }

  bool fits_beside_the_others(const Request& request) const {
    Index total = pipeline_.residents_.device_bytes();
    const auto add = [&](const Operation& block) {
      total +=
          Footprint(operands_of(block)).bytes(pipeline_.buffer_bytes_).value_or(pipeline_.pool_.capacity());
    };
    add(request.block);
    for (const Call& call : calls_) add(call.request.block);
    return total <= pipeline_.pool_.capacity();
  }

  void join() {
    Call& call = calls_.emplace_back(Call{*joining_, pipeline_.chunk_bytes_for(traffic(joining_->block))});
    joining_ = nullptr;
    call.steps_end = SIZE_MAX;
    const Operation& block = call.request.block;
    const bool is_uncut = calls_joined_ > 0 && traffic(block) <= most_traffic_of_an_uncut_call;
    for (const Operation& tile : is_uncut ? std::vector{block} : tiles_of(block)) {
      steps_.push_back({call, tile});
      call.unfetched.push_back(tile);
    }
    call.steps_end = steps_.size();
    if (calls_joined_++ == 0) {
      // A single tile has nothing to overlap with. One in-order queue for everything then saves two round
      // trips.
      is_in_line_ = steps_.size() == 1;
      pipeline_.begin_transfers(is_in_line_);
      pipeline_.expect(is_in_line_ ? std::vector<Operand>() : operands_of(block));
    }
    call.placement = pipeline_.place(operands_of(block), call.request.residency);
    upload(call, pipeline_.residents_.take_uploads(call.chunk_bytes));
  }

  void upload(Call& call, const std::vector<Piece>& pieces) {
    const Index before = up_.bytes_sent();
    up_.send_each(pieces);
    call.request.bytes_moved += up_.bytes_sent() - before;
  }

  void request_inputs(Step& step) {
    for_each_numbered(step.tile, [&](size_t operand, const View& view, Access access) {
      if (access.reads) upload(step.call, step.call.placement->claim(operand, view, step.call.chunk_bytes));
    });
    step.uploads_end = up_.sent();
  }

  void request_outputs(const Step& step) {
    Call& call = step.call;
    const std::vector<Operation> commits = commits_of(step.tile, call.chunk_bytes);
    call.uncommitted.insert(call.uncommitted.end(), commits.begin(), commits.end());
    call.unfetched.pop_front();
    const Index before = down_.bytes_sent();
    for (const Operation& commit : commits) {
      Parcel parcel;
      for_each_numbered(commit, [&](size_t operand, const View& view, Access access) {
        if (access.writes) parcel.push_back(call.placement->piece_of(operand, view));
      });
      down_.send(std::move(parcel));
    }
    call.request.bytes_moved += down_.bytes_sent() - before;
    call.downloads_end = down_.sent();
  }

  void forget_committed() {
    for (Call& call : calls_) {
      for (; !call.uncommitted.empty() && forgotten_ < down_.on_second_leg(); ++forgotten_) {
        call.uncommitted.pop_front();
        call.has_committed = true;
      }
    }
  }

  // Each of these returns whether anything happened.
  bool take_another() {
    if (!is_open_ || is_in_line_ || planned_ < steps_.size() || calls_.empty() ||
        calls_.size() == most_calls_at_once || calls_joined_ == most_calls_in_a_run)
      return false;
    joining_ = line_.take_if(
        [this](const Request& next) { return can_share(next) && fits_beside_the_others(next); });
    if (joining_ == nullptr) return false;
    join();
    return true;
  }

  bool finish_oldest() {
    if (calls_.empty() || computed_ < calls_.front().steps_end ||
        down_.arrived() < calls_.front().downloads_end)
      return false;
    Request& request = calls_.front().request;
    request.is_emulated = !is_open_ && pipeline_.has_emulated();
    if (calls_.size() == 1) pipeline_.pass_on(std::move(calls_.front().placement), request.residency);
    calls_.pop_front();
    line_.finish(request);
    return true;
  }

  bool move_data() {
    const size_t before = planned_ + computed_;
    const size_t ahead = calls_.size() > 1 ? steps_ahead_when_shared : steps_ahead;
    if (planned_ < steps_.size() && planned_ < launched_ + ahead) request_inputs(steps_[planned_++]);
    const bool uploaded = up_.advance();
    if (computed_ < launched_ && up_.arrived() >= steps_[computed_].uploads_end &&
        pipeline_.driver_.has_passed(steps_[computed_].kernels)) {
      if (!is_in_line_) request_outputs(steps_[computed_]);
      ++computed_;
      cleared_ = down_.sent();
    }
    const bool downloaded = down_.advance(cleared_);
    forget_committed();
    return finish_oldest() || uploaded || downloaded || planned_ + computed_ != before;
  }

  bool launch_next() {
    if (launched_ == planned_) return false;
    Step& step = steps_[launched_];
    if ((is_in_line_ ? up_.on_second_leg() : up_.arrived()) < step.uploads_end) return false;
    Queue& queue = pipeline_.queues_[launched_ % pipeline_.queues_.size()];
    const Placement& placement = *step.call.placement;
    Operation on_device = step.tile;
    for_each_numbered(on_device,
                      [&](size_t operand, View& view, Access) { view = placement.on_device(operand, view); });
    queue.set_chore([this] { move_data(); });
    placement.unpack(queue);  // Only routines on vectors have packed operands, and those are one tile.
    offblas::run(queue, on_device);
    step.kernels = queue.submit();
    if (is_in_line_) request_outputs(step);
    ++launched_;
    return true;
  }

  Pipeline& pipeline_;
  Channel& up_;
  Channel& down_;
  Line& line_;
  Request* joining_;      // Taken from the line, and not yet among the calls.
  bool is_open_ = false;  // To other calls.
  bool is_in_line_ = false;
  size_t calls_joined_ = 0;
  std::list<Call> calls_;    // Those that are not finished.
  std::vector<Step> steps_;  // It grows only between steps.

  // How many steps have had their inputs requested, been launched, and finished.
  size_t planned_ = 0;
  size_t launched_ = 0;
  size_t computed_ = 0;

  size_t cleared_ = 0;    // The parcels on their way down whose kernels are known to have succeeded.
  size_t forgotten_ = 0;  // Those that are committed.
};

std::optional<Failure> Pipeline::run(Request& first, Line& line) {
  Run run(*this, first, line);
  try {
    run.to_completion();
    return {};
  } catch (const std::exception& error) {
    return run.abandon(error);
  }
}

std::optional<Failure> Pipeline::run(const Operation& block) {
  struct Nobody final : Line {
    Request* take_if(const std::function<bool(const Request&)>& /*suits*/) override { return nullptr; }
    void finish(Request& /*request*/) override {}
  } nobody;
  const Residency none;
  Request request{block, none};
  return run(request, nobody);
}

}  // namespace offblas
