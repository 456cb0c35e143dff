// What each family is checked and timed on.
#include "cli/trial.hpp"

#include "cli/resident.hpp"
#include "core/blas/routines.hpp"
#include "core/untyped.hpp"
#include "offload/run/pipeline.hpp"

namespace offblas {

Exercises exercises_for(const Entry& entry, const DeviceInfo& device) {
  const std::string p(1, entry.precision);
  const bool gpu = device.identity.type == "gpu";
  const bool large = gpu && device.compute_units >= 40 && device.memory_bytes > Index{12} << 30;
  const Index n = large ? 4096 : gpu ? 2048 : 768;
  // Rows of a matrix that is well beyond any cache.
  const Index rows = (large ? 256 << 20
                      : gpu ? 128 << 20
                            : 64 << 20) /
                     (2 * n) / size_of(element_lettered(entry.precision));
  const auto streaming = [&](const std::string& routine, const char* options) {
    return Exercises{{{routine, 301, 523, 1, options}}, {{routine, rows, 2 * n, 1, options}}};
  };
  switch (entry.family) {
    case Family::axpy: return streaming(p + "axpy", "");
    case Family::dot:
      return {{{p + "dot", 301, 523, 1, ""}, {"i" + p + "amin", 301, 523, 1, ""}},
              {{p + "dot", rows / 2, 2 * n, 1, ""}, {"i" + p + "amin", rows, 2 * n, 1, ""}}};
    case Family::gemv: return {{{p + "symv", 301, 301, 1, "U"}}, {{p + "symv", 2 * n, 2 * n, 1, "L"}}};
    case Family::gemv_fast: return streaming(p + "gemv", "N");
    case Family::gemv_fast_rotated: return streaming(p + "gemv", "T");
    case Family::ger: return streaming(p + "ger", "");
    case Family::copy: return streaming(p + "omatcopy", "N");
    case Family::transpose: return streaming(p + "omatcopy", "T");
    case Family::gemm:
      return {{{p + "gemm", 131, 135, 67, "TN"}, {p + "gemm", 33, 17, 1031, "NT"}},
              {{p + "gemm", n, n, n, "NN"}, {p + "gemm", n / 16, n / 16, 8 * n, "NN"}}};
    case Family::pad:  // Of the products that are timed, only the packing of A is.
      return {{{p + "gemm", 131, 135, 67, "TN"}, {p + "gemm", 135, 131, 67, "NT"}},
              {{p + "gemm", rows / 2, 2, 2 * n, "NN"}, {p + "gemm", rows / 2, 2, 2 * n, "TN"}}};
    case Family::invert: break;
  }
  return {{{p + "trsm", 67, 263, 1, "LU"}, {p + "trsm", 5, 301, 1, "RL"}, {p + "trmm", 301, 5, 1, "LL"}},
          {{p + "trsm", n, n / 4, 1, "LL"}}};
}

namespace {

class Trials {
 public:
  explicit Trials(std::vector<Source> sources)
      : device_(driver_, std::move(sources)), queue_(device_, device_.info().memory_bytes / 8) {}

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
      timed_.clear();
      checked_.clear();
      const Exercises exercises = exercises_for(entry, device_.info());
      for (const Case& each : exercises.checked) checked_.emplace_back(device_, each);
      for (const Case& each : exercises.timed) timed_.emplace_back(device_, each);
    }
    candidate_ = entry;
    for (auto* problems : {&checked_, &timed_}) {
      for (ResidentProblem& problem : *problems) {
        if (!(problem.check(queue_, [&] { run(queue_, problem.on_device()); }) <= 1))
          throw std::runtime_error("a wrong result");
      }
    }
    return Json::object();
  }

  void run_candidate(const Operation& op) {
    if (candidate_->family != Family::pad) return run(queue_, op);
    const View& a = std::get<Product>(op).slots[0].a;
    const Tuning& gemm = queue_.kernels(Program::gemm, types_of(op)).tuning();
    const Index depth = a.cols() * (is_complex(a.element()) ? 2 : 1);
    pack(queue_, a, {Scratch::left, gemm["tile_rows"], depth, keeps_narrow(a.element(), gemm)},
         queue_.alarm(false));
  }

  Json time() {
    std::vector<double> best;
    for (const ResidentProblem& problem : timed_) {
      const auto once = [&] {
        return ResidentProblem::seconds(queue_, [&] { run_candidate(problem.on_device()); });
      };
      best.push_back(std::ranges::min(repeat({.repetitions = 7, .seconds = 0.02}, true, once)));
    }
    const Operation& first = timed_.front().problem().operation();
    const bool arithmetic = candidate_->family == Family::gemm || candidate_->family == Family::invert;
    return {{"seconds", std::accumulate(best.begin(), best.end(), 0.0)},
            {"rate", (arithmetic ? flops(first) : traffic(first)) / best[0]}};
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
  Queue queue_;
  std::optional<Entry> candidate_;
  std::deque<ResidentProblem> checked_;
  std::deque<ResidentProblem> timed_;
};

}  // namespace

Worker::Handler open_trials(std::vector<Source> sources) {
  return [trials = std::make_shared<Trials>(std::move(sources))](const Json& request) {
    return trials->answer(request);
  };
}

}  // namespace offblas
