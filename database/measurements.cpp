// Version 2 of measurements.json: a list of devices, the latest first.
#include "database/measurements.hpp"

#include <nlohmann/json.hpp>

#include "database/files.hpp"

namespace offblas {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurements, device, start_seconds, rates, compiled, vetted)

namespace {

constexpr int measurements_version = 2;
constexpr size_t most_known_devices = 16;
constexpr const char* file_name = "measurements.json";

std::vector<Measurements> read_all(const std::filesystem::path& cache) try {
  if (!prepare_private(cache)) return {};
  const auto json = nlohmann::json::parse(read_file(cache / file_name, 1 << 20));
  if (json.at("version") != measurements_version) return {};
  auto all = json.at("devices").get<std::vector<Measurements>>();
  for (Measurements& each : all) std::erase_if(each.rates, [](const auto& rate) { return rate.second <= 0; });
  return all;
} catch (const std::exception&) {
  return {};
}

}  // namespace

Measurements read_measurements(const std::filesystem::path& cache, const std::string& device) {
  for (const Measurements& each : read_all(cache)) {
    if (device.empty() || each.device == device) return each;
  }
  return {device};
}

bool has_measurements(const std::filesystem::path& cache) {
  std::error_code unknown;
  return std::filesystem::exists(cache / file_name, unknown);
}

void keep_measurements(const std::filesystem::path& cache, const Measurements& news) noexcept try {
  std::vector<Measurements> all = read_all(cache);
  Measurements merged = news;
  if (const auto old = std::ranges::find(all, news.device, &Measurements::device); old != all.end()) {
    merged.rates.insert(old->rates.begin(), old->rates.end());
    merged.compiled.insert(old->compiled.begin(), old->compiled.end());
    merged.vetted.insert(old->vetted.begin(), old->vetted.end());
    // One start may be slow, as the first after a boot is. Small differences are not worth a write.
    const double mean = (old->start_seconds + news.start_seconds) / 2;
    if (old->start_seconds > 0) {
      const bool is_news = news.start_seconds > 0 && std::abs(mean - old->start_seconds) > mean / 10;
      merged.start_seconds = is_news ? mean : old->start_seconds;
    }
    if (old == all.begin() && merged == *old) return;
    all.erase(old);
  }
  all.insert(all.begin(), merged);
  all.resize(std::min(all.size(), most_known_devices));
  const nlohmann::json json{{"version", measurements_version}, {"devices", all}};
  if (prepare_private(cache))
    replace_in_cache(cache / file_name,
                     json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
} catch (const std::exception&) {
  // The next process measures again.
}

}  // namespace offblas
