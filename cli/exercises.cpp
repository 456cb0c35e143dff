// BLAS families work on resident operands, and LAPACK's on host memory.
#include "cli/exercises.hpp"

#include <numeric>

#include "cli/timing.hpp"
#include "core/blas/routines.hpp"
#include "core/untyped.hpp"

namespace offblas {
namespace {

struct Cases {
  std::vector<Case> checked;
  std::vector<Case> timed;
};

Index size_for(const DeviceInfo& device) {
  if (device.identity.type != "gpu") return 768;
  return device.compute_units >= 40 && device.memory_bytes > Index{12} << 30 ? 4096 : 2048;
}

Cases cases_for(const Entry& entry, const DeviceInfo& device) {
  const std::string p(1, entry.precision);
  const Index n = size_for(device);
  // Rows of a matrix that is well beyond any cache.
  const Index rows = (std::max(n, Index{1024}) << 16) / (2 * n) / size_of(element_lettered(entry.precision));
  const auto streaming = [&](const std::string& routine, const char* options) {
    return Cases{{{routine, 301, 523, 1, options}}, {{routine, rows, 2 * n, 1, options}}};
  };
  switch (entry.family) {
    case Family::axpy: return streaming(p + "axpy", "");
    case Family::dot:
      return {{{p + "dot", 301, 523, 1, ""}, {"i" + p + "amin", 301, 523, 1, ""}},
              {{p + "dot", rows / 2, 2 * n, 1, ""}, {"i" + p + "amin", rows, 2 * n, 1, ""}}};
    case Family::symv:
    case Family::gemv: return {{{p + "symv", 301, 301, 1, "U"}}, {{p + "symv", 2 * n, 2 * n, 1, "L"}}};
    case Family::gemv_fast: return streaming(p + "gemv", "N");
    case Family::gemv_fast_rotated: return streaming(p + "gemv", "T");
    case Family::ger: return streaming(p + "ger", "");
    case Family::copy: return streaming(p + "omatcopy", "N");
    case Family::transpose: return streaming(p + "omatcopy", "T");
    case Family::emulated_gemm:
      return {{{p + "gemm", 131, 135, 67, "TN"}}, {{p + "gemm", n / 2, n / 2, n / 2, "NN"}}};
    case Family::gemm:
      return {{{p + "gemm", 131, 135, 67, "TN"}, {p + "gemm", 33, 17, 1031, "NT"}},
              {{p + "gemm", n, n, n, "NN"}, {p + "gemm", n / 16, n / 16, 8 * n, "NN"}}};
    case Family::pad:  // Of the products that are timed, only the packing of A is.
      return {{{p + "gemm", 131, 135, 67, "TN"}, {p + "gemm", 135, 131, 67, "NT"}},
              {{p + "gemm", rows / 2, 2, 2 * n, "NN"}, {p + "gemm", rows / 2, 2, 2 * n, "TN"}}};
    default: break;
  }
  return {{{p + "trsm", 67, 263, 1, "LU"}, {p + "trsm", 5, 301, 1, "RL"}, {p + "trmm", 301, 5, 1, "LL"}},
          {{p + "trsm", n, n / 4, 1, "LL"}}};
}

}  // namespace

Exercises::Exercises(Device& device, const Entry& entry, bool is_timed)
    : family_(entry.family), queue_(device, device.info().memory_bytes / 8) {
  if (is_for_lapack(family_)) {
    pipeline_.emplace(device, device.info().memory_bytes / 2, INT64_MAX, device.database().link(), counts_,
                      Residents::Options{});
    for (const Recipe& recipe : recipes) {
      if (recipe.family != family_ || (recipe.program != main_program(family_) && family_ != Family::held))
        continue;
      checked_tasks_.emplace_back(recipe.program, element_lettered(entry.precision), 283);
      if (is_timed && !is_tall(recipe.program))
        timed_tasks_.emplace_back(recipe.program, element_lettered(entry.precision),
                                  size_for(device.info()) / 2);
    }
    return;
  }
  if (family_ == Family::emulated_gemm) queue_.emulation(element_lettered(entry.precision)) = Emulation{};
  const Cases cases = cases_for(entry, device.info());
  for (const Case& each : cases.checked) checked_.emplace_back(device, each);
  for (const Case& each : is_timed ? cases.timed : std::vector<Case>()) timed_.emplace_back(device, each);
}

// A whole symmetric matrix would go to symv.
void Exercises::run(const Operation& op) {
  family_ == Family::gemv ? multiply_vector(queue_, std::get<Product>(op), Program::gemv)
                          : offblas::run(queue_, op);
}

double Exercises::seconds_of(KnownTask& task) {
  task.fill();
  const double seconds = seconds_for([&] {
    if (const auto failure = task.run(*pipeline_)) throw std::runtime_error(failure->cause.data());
  });
  if (!task.is_right()) throw std::runtime_error("a wrong result");
  return seconds;
}

void Exercises::check() {
  for (auto* tasks : {&checked_tasks_, &timed_tasks_}) {
    for (KnownTask& task : *tasks) seconds_of(task);
  }
  for (auto* problems : {&checked_, &timed_}) {
    for (ResidentProblem& problem : *problems) {
      if (!(problem.check(queue_, [&] { run(problem.on_device()); }) <= 1))
        throw std::runtime_error("a wrong result");
    }
  }
}

std::pair<double, double> Exercises::time() {
  const auto best_of = [](auto&& once) {
    return std::ranges::min(repeat({.repetitions = 7, .seconds = 0.02}, true, once));
  };
  if (!timed_tasks_.empty()) {
    double seconds = 0;
    double work = 0;
    for (KnownTask& task : timed_tasks_) {
      seconds += best_of([&] { return seconds_of(task); });
      work += flops(task.task());
    }
    return {seconds, work / seconds};
  }
  const auto only_pack = [&](const Operation& op) {
    const View& a = std::get<Product>(op).slots[0].a;
    const Tuning& gemm = queue_.kernels(Program::gemm, types_of(op)).tuning();
    const Index depth = a.cols() * reals_in(a.element());
    pack(queue_, a, {Scratch::left, gemm["tile_rows"], depth, keeps_narrow(a.element(), gemm)},
         queue_.alarm(false));
  };
  std::vector<double> best;
  for (const ResidentProblem& problem : timed_) {
    const auto work = [&] {
      family_ == Family::pad ? only_pack(problem.on_device()) : run(problem.on_device());
    };
    best.push_back(best_of([&] { return ResidentProblem::seconds(queue_, work); }));
  }
  const Operation& first = timed_.front().problem().operation();
  return {std::accumulate(best.begin(), best.end(), 0.0),
          (counts_flops(family_) ? flops(first) : traffic(first)) / best[0]};
}

}  // namespace offblas
