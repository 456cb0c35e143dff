// Each device gets one part, since every further part of a product would need one factor sent again.
#include "offload/run/sharing.hpp"

#include <optional>
#include <utility>

#include "core/split.hpp"
#include "offload/run/parts.hpp"

namespace offblas {
namespace {

// The side of an operation that can be cut into independent parts.
class Cuts {
 public:
  explicit Cuts(const Operation& op) : op_(op), product_(std::get_if<Product>(&op)) {}

  // Zero if there is none that would gain.
  Index length() const {
    if (const auto* batch = std::get_if<Batch>(&op_)) return batch->members;
    if (const auto* stack = std::get_if<Stack>(&op_)) return members_of(*stack);
    if (const auto* triangular = std::get_if<Triangular>(&op_)) return triangular->b.cols();
    return product_ != nullptr && product_->depth() > 1 ? std::max(product_->c.rows(), product_->c.cols())
                                                        : 0;
  }

  Operation operator[](Range some) const {
    if (const auto* batch = std::get_if<Batch>(&op_)) return part(*batch, some);
    if (const auto* stack = std::get_if<Stack>(&op_)) return part(*stack, some);
    if (const auto* triangular = std::get_if<Triangular>(&op_)) return part(*triangular, some);
    const View& c = product_->c;
    return c.rows() > c.cols() ? part(*product_, some, {0, c.cols()}) : part(*product_, {0, c.rows()}, some);
  }

  // Of the strands before this one. A triangle's columns differ in length.
  double share_before(Index end) const {
    const double share = static_cast<double>(end) / static_cast<double>(length());
    if (product_ == nullptr || is_dense(product_->c)) return share;
    return is_upper(product_->c) ? share * share : share * (2 - share);
  }

 private:
  const Operation& op_;
  const Product* product_;
};

// All staging goes through the host's one memory, which is no faster for having several links to feed.
std::optional<Sharing> among_all(const Cuts& cuts, std::span<const DeviceRates> devices) {
  double speed = 0;
  for (const DeviceRates& device : devices) speed += device.flops_per_second;
  Sharing sharing{{}, devices.size(), 0};
  double bytes = 0;
  double speed_so_far = 0;
  Index begin = 0;
  for (size_t at = 0; at < devices.size(); ++at) {
    speed_so_far += devices[at].flops_per_second;
    const auto is_its_own = [&](Index end) { return cuts.share_before(end) <= speed_so_far / speed; };
    const Index end = at + 1 == devices.size() ? cuts.length() : most_that_fit(cuts.length(), is_its_own);
    if (end == begin) return {};
    sharing.parts.at(at) = cuts[{std::exchange(begin, end), end}];
    bytes += traffic(sharing.parts.at(at));
  }
  for (size_t at = 0; at < devices.size(); ++at) {
    const Effort effort = effort_of(sharing.parts.at(at));
    DeviceRates rates = devices[at];
    rates.link_bytes_per_second *= effort.bytes / bytes;
    sharing.seconds = std::max(sharing.seconds, modelled_seconds(effort, rates));
  }
  return sharing;
}

}  // namespace

Sharing share(const Operation& op, std::span<const DeviceRates> devices) {
  const Cuts cuts(op);
  Sharing best{{op}, 1, modelled_seconds(effort_of(op), devices[0])};
  for (size_t count = 2; count <= devices.size() && cuts.length() > 1; ++count) {
    // A device that adds less than its latency is not worth its thread.
    const auto sharing = among_all(cuts, devices.first(count));
    if (sharing && sharing->seconds + devices[count - 1].latency_seconds < best.seconds) best = *sharing;
  }
  return best;
}

}  // namespace offblas
