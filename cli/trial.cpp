// The tuner's requests, one by one.
#include "cli/trial.hpp"

#include "cli/exercises.hpp"

namespace offblas {

namespace {

class Trials {
 public:
  explicit Trials(std::vector<Source> sources) : device_(driver_, std::move(sources)) {}

  Json answer(const Json& request) {
    if (request["do"] == "describe") return describe();
    if (request["do"] == "build")
      return build(parse_sheet(request["sheet"].get<std::string>()).entries.at(0));
    if (request["do"] == "time") return time();
    return time_link({0, 0, request["chunk_kib"], request["copy_threads"], {}});
  }

 private:
  Json describe() const {
    const DeviceInfo& info = device_.info();
    return {{"sheet", format_sheet({info.identity, {}, {}})},
            {"driver", info.driver},
            {"fp64", info.has_fp64},
            {"group_size", info.limits.group_size},
            {"local_bytes", info.limits.local_bytes},
            {"compute_capability", info.limits.compute_capability}};
  }

  // Whatever needs no quiet device happens here, while other workers do the same.
  Json build(const Entry& entry) {
    device_.impose(entry);
    if (!candidate_ || candidate_->family != entry.family || candidate_->precision != entry.precision) {
      candidate_.reset();
      exercises_.emplace(device_, entry, true);
    }
    candidate_ = entry;
    exercises_->check();
    return Json::object();
  }

  Json time() {
    const auto [seconds, rate] = exercises_->time();
    return {{"seconds", seconds}, {"rate", rate}};
  }

  // An axpy has a product's share of traffic in each direction, and next to no arithmetic.
  Json time_link(const Link& link) {
    CacheCounts counts;
    Pipeline pipeline(device_, device_.info().memory_bytes / 2, INT64_MAX, link, counts, {});
    const auto seconds = [&](Problem& problem, int repetitions) {
      problem.predict();
      const auto once = [&] {
        return seconds_for([&] {
          if (const auto failure = pipeline.run(problem.operation()))
            throw std::runtime_error(failure->cause.data());
        });
      };
      once();
      if (!(problem.error_share() <= 1)) throw std::runtime_error("a wrong result");
      return median(repeat({.repetitions = repetitions, .seconds = 0.2}, false, once));
    };
    Problem large(
        {"saxpy", 1 << 20, std::clamp(device_.info().memory_bytes >> 29, Index{4}, Index{64}), 1, ""});
    Problem tiny({"saxpy", 64, 1, 1, ""});
    return {{"bytes_per_second", traffic(large.operation()) / seconds(large, 5)},
            {"latency_seconds", seconds(tiny, 101)}};
  }

  OpenclDriver driver_ = chosen_driver();
  Device device_;
  std::optional<Entry> candidate_;
  std::optional<Exercises> exercises_;
};

}  // namespace

Worker::Handler open_trials(std::vector<Source> sources) {
  return [trials = std::make_shared<Trials>(std::move(sources))](const Json& request) {
    return trials->answer(request);
  };
}

}  // namespace offblas
