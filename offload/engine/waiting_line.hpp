// The threads that are waiting for the pipeline to run their blocks.
#pragma once

#include <future>
#include <list>

#include "offload/front/record.hpp"
#include "offload/run/pipeline.hpp"

namespace offblas {

class WaitingLine final : public Line {
 public:
  struct Place {
    Request& request;
    Gains* gains;
    double modelled_seconds;
    std::promise<void> release{};
  };

  // `before_release` is called on the pipeline's thread.
  explicit WaitingLine(std::function<void()> before_release) : before_release_(std::move(before_release)) {}

  // Safe from any thread. `summon` must see to it that the pipeline's thread comes once more, or throw.
  std::shared_future<void> enter(Place place, auto&& summon) {
    std::list<Place> own;
    auto released = own.emplace_back(std::move(place)).release.get_future().share();
    const std::lock_guard lock(mutex_);
    summon();
    waiting_.splice(waiting_.end(), own);
    has_waiting_ = true;
    return released;
  }

  // The rest is for the pipeline's thread.
  const Place* take_first() {
    const std::lock_guard lock(mutex_);
    return waiting_.empty() ? nullptr : &take();
  }

  Request* take_if(const std::function<bool(const Request&)>& suits) override {
    if (!has_waiting_) return nullptr;
    const std::lock_guard lock(mutex_);
    return suits(waiting_.front().request) ? &take().request : nullptr;
  }

  // They finish in the order in which they were taken.
  void finish(Request& request) override {
    Place& place = taken_.front();
    if (place.gains != nullptr) place.gains->bytes_moved += request.bytes_moved;
    before_release_();
    place.release.set_value();
    taken_.pop_front();
  }

  // Ends all that have been taken and not finished. Each keeps what the pipeline has said is left of it.
  void fail(const Failure& failure) {
    while (!taken_.empty()) {
      Request& request = taken_.front().request;
      if (!request.failure) request.failure = failure;
      request.failure->kind = failure.kind;
      finish(request);
    }
  }

 private:
  Place& take() {
    taken_.splice(taken_.end(), waiting_, waiting_.begin());
    has_waiting_ = !waiting_.empty();
    return taken_.back();
  }

  std::function<void()> before_release_;
  std::mutex mutex_;
  std::list<Place> waiting_;
  std::atomic<bool> has_waiting_ = false;
  std::list<Place> taken_;
};

}  // namespace offblas
