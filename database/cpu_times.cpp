// Version 2 of cpu_times.json: a list of times, the latest first.
#include "database/cpu_times.hpp"

#include <nlohmann/json.hpp>

#include "database/files.hpp"

namespace offblas {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CpuTime, routine, shape, flops, bytes, seconds)

namespace {

constexpr int times_version = 2;
constexpr size_t most_times = 256;  // Every process with a large call reads them.
constexpr const char* times_file = "cpu_times.json";

}  // namespace

std::vector<CpuTime> read_cpu_times(const std::filesystem::path& cache) try {
  if (!prepare_private(cache)) return {};
  const auto json = nlohmann::json::parse(read_file(cache / times_file, 1 << 20));
  if (json.at("version") != times_version) return {};
  auto times = json.at("times").get<std::vector<CpuTime>>();
  std::erase_if(times,
                [](const CpuTime& time) { return time.flops <= 0 || time.bytes < 0 || time.seconds <= 0; });
  return times;
} catch (const std::exception&) {
  return {};
}

void keep_cpu_times(const std::filesystem::path& cache, std::vector<CpuTime> news) noexcept try {
  for (const CpuTime& old : read_cpu_times(cache)) {
    const auto is_alike = [&](const CpuTime& time) {
      return time.routine == old.routine && time.shape == old.shape;
    };
    if (std::ranges::none_of(news, is_alike)) news.push_back(old);
  }
  news.resize(std::min(news.size(), most_times));
  const nlohmann::json json{{"version", times_version}, {"times", news}};
  if (prepare_private(cache)) replace_in_cache(cache / times_file, json.dump() + "\n");
} catch (const std::exception&) {
  // The next process measures again.
}

}  // namespace offblas
