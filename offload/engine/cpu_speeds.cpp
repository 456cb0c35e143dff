// A library is known by its files, its threads and the kind of processor.
#include "offload/engine/cpu_speeds.hpp"

#include <fmt/format.h>

#include "core/emulation.hpp"
#include "database/files.hpp"

namespace offblas {
namespace {

// Each product of a probe may do this share of the work of the call that it is for.
constexpr double probe_share = 0.03;
constexpr double enough_probe_seconds = 0.02;

// Writing takes about a millisecond. So it waits for this much work since the last time.
constexpr double least_seconds_for_a_write = 0.2;
constexpr double least_change_for_a_write = 0.2;

std::uint64_t joined(std::uint64_t key, std::uint64_t more) {
  return std::rotl(key * 0x100000001b3, 17) ^ more;
}

std::string kind_of_processor() try {
  return read_file("/sys/devices/system/cpu/modalias", 1 << 16);
} catch (const std::exception&) {
  return "";
}

double rate_of_a_product(const Cpu& cpu, Types types, Index size) {
  std::vector<std::byte> factor(size * size * size_of(types.input));
  std::vector<std::byte> result(size * size * size_of(types.output));
  const View a = column_major(factor.data(), types.input, size, size, size);
  const Product op = product({one, a, a}, zero, column_major(result.data(), types.output, size, size, size));
  const auto start = std::chrono::steady_clock::now();
  cpu.run(cpu, op);
  return flops(op) / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

CallNamer::CallNamer() : processor_(kind_of_processor()) {}

// The size tells apart the libraries that a link may lead to.
std::uint64_t CallNamer::key_of_file(const char* file) {
  if (file == nullptr) return key_of(processor_);
  const std::lock_guard lock(mutex_);
  if (const auto known = files_.find(file); known != files_.end()) return known->second;
  std::error_code unknown;
  return files_[file] = key_of(fmt::format("{} {} {}", std::filesystem::path(file).filename().string(),
                                           std::filesystem::file_size(file, unknown), processor_));
}

Call CallNamer::describe(const Workload& load, const Cpu& cpu) {
  const Element element = load.types.input;
  const std::uint64_t library =
      joined(joined(key_of_file(cpu.blas_file), cpu.threads), static_cast<int>(element));
  return {load, library, joined(joined(library, key_of_file(cpu.file)), key_of(cpu.routine)), load.shape,
          element};
}

// Products grow until they take long enough to judge by, at the best rate so far: one that was merely stalled
// must not end the probe. The first of a size may be waking the library's threads, and touching their
// buffers.
double probe(const Cpu& cpu, const Workload& load) {
  double rate = 0;
  for (const Index size : {128, 256, 512, 512, 1024}) {
    const double work = real_product(load.types.input, size, size, size).flops();
    if (rate > 0 && work > probe_share * load.flops) break;
    rate = std::max(rate, rate_of_a_product(cpu, load.types, size));
    if (work / rate > enough_probe_seconds) break;
  }
  return rate;
}

double seconds_at_a_glance(const Cpu& cpu, const Workload& load, int cores) {
  constexpr Index size_for_one_thread = 48;
  double rate = 0;
  for (int turn = 0; turn < 3; ++turn)
    rate = std::max(rate, rate_of_a_product(cpu, load.types, size_for_one_thread));
  return load.cpu_seconds_at(rate * std::clamp(cpu.threads, 1, cores));
}

void CpuMemory::recall(Beliefs& beliefs) {
  for (const CpuTime& time : read_cpu_times(cache_)) {
    const double pace = kept_paces_[{time.routine, time.shape}] = time.seconds / time.flops;
    if (time.bytes == 0) {
      beliefs.libraries[time.routine] = {true, 1 / pace};
    } else {
      beliefs.kinds[time.routine][time.shape] = {{time.flops, time.bytes}, {Estimate::State::known, pace}};
    }
  }
}

std::vector<CpuTime> CpuMemory::news(const Beliefs& beliefs, double seconds) {
  std::vector<CpuTime> times;
  if ((seconds_worked_ += seconds) < least_seconds_for_a_write) return times;
  const auto add = [&](const CpuTime& time) {
    double& kept = kept_paces_[{time.routine, time.shape}];
    if (std::abs(time.seconds / time.flops - kept) <= least_change_for_a_write * kept) return;
    kept = time.seconds / time.flops;
    times.push_back(time);
  };
  for (const auto& [key, library] : beliefs.libraries) {
    if (library.is_probed) add({key, 0, library.flops_per_second, 0, 1});
  }
  for (const auto& [routine, shapes] : beliefs.kinds) {
    for (const auto& [shape, kind] : shapes) {
      const Effort& effort = kind.effort;
      if (kind.cpu.state == Estimate::State::known && !kind.has_competed)
        add({routine, shape, effort.flops, effort.bytes, kind.cpu.pace * effort.flops});
    }
  }
  seconds_worked_ = 0;
  return times;
}

void CpuMemory::keep(std::vector<CpuTime> news) const {
  if (!news.empty()) keep_cpu_times(cache_, std::move(news));
}

}  // namespace offblas
