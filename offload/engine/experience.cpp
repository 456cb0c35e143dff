// A GPU is taken for a good one until it has been timed, since only a call that wants it has its kernels
// built.
#include "offload/engine/experience.hpp"

#include <fmt/format.h>

namespace offblas {
namespace {

std::string rate_name(std::string_view kind, char precision) { return fmt::format("{} {}", kind, precision); }
std::string rate_name(Family family, char precision) { return rate_name(name_of(family), precision); }

DeviceRates guess_for(const Device& device, char precision) {
  const DeviceInfo& info = device.info();
  const Link& link = device.database().link();
  const double on_a_cpu = (precision == 'd' || precision == 'z' ? 4 : 8) * info.cycles_per_second();
  return {link.latency_seconds, link.bytes_per_second,
          info.shares_host_memory ? 2e10 : good_gpu.memory_bytes_per_second,
          info.identity.type == "gpu" ? good_gpu.flops_per_second : on_a_cpu};
}

// A default that was derived from another device says nothing of this one's speed.
bool is_of_this_device(const Source& source) {
  return source.users || level_of(source.sheet.device) == Level::device;
}

}  // namespace

std::optional<double> Experience::rate(const std::string& name) const {
  for (const Rates* rates : {&users_rates_, &known_->rates, &assumed_rates_}) {
    if (const auto found = rates->find(name); found != rates->end()) return found->second;
  }
  return {};
}

void Experience::update_rates() {
  const auto known_or = [&](const std::string& name, double guess) { return rate(name).value_or(guess); };
  for (const char precision : precisions) {
    const DeviceRates guess = guesses_.empty() ? good_gpu : guesses_.at(precision);
    rates_[precision] = {
        guess.latency_seconds, known_or("link", guess.link_bytes_per_second),
        known_or(rate_name(Family::gemv_fast, precision), guess.memory_bytes_per_second),
        std::max(known_or(rate_name(Family::gemm, precision), guess.flops_per_second),
                 counts_on_emulation_ ? known_or(rate_name(Family::emulated_gemm, precision), 0) : 0)};
  }
}

// Other processes may be adding to the file, so it is read again until a device is open.
void Experience::recall() {
  const auto now = std::chrono::steady_clock::now();
  if (known_ && (!guesses_.empty() || now < last_recall_ + std::chrono::seconds(1))) return;
  last_recall_ = now;
  known_ = read_measurements(kernel_cache_, "");
  update_rates();
}

DeviceRates Experience::rates(Types types) const {
  const std::lock_guard lock(mutex_);
  const auto found = rates_.find(precision_of(types.input));
  return found != rates_.end() ? found->second : good_gpu;
}

double Experience::seconds_to_start() {
  const std::lock_guard lock(mutex_);
  recall();
  return known_->start_seconds > 0 ? known_->start_seconds : start_seconds;
}

bool Experience::has_compiled(const TypedProgram& program) {
  const std::lock_guard lock(mutex_);
  recall();
  return names_.is_among(program, known_->compiled);
}

void Experience::meet(const Device& device, double start_seconds) {
  Measurements known = read_measurements(kernel_cache_, device.info().name_with_driver());
  known.start_seconds = start_seconds;
  const Database& database = device.database();
  Rates users;
  const auto take = [&](const Source& source, const std::string& name, double rate) {
    if (rate > 0 && is_of_this_device(source)) (source.users ? users : known.rates)[name] = rate;
  };
  take(database.link_source(), "link", database.link().bytes_per_second);
  std::map<char, DeviceRates> guesses;
  for (const char precision : precisions) {
    guesses[precision] = guess_for(device, precision);
    for (const Family family : {Family::gemm, Family::gemv_fast}) {
      const auto choices = database.choices(family, precision);
      if (!choices.empty()) take(*choices[0].source, rate_name(family, precision), choices[0].entry->rate);
    }
  }
  const std::lock_guard lock(mutex_);
  known_ = std::move(known);
  users_rates_ = std::move(users);
  assumed_rates_.clear();
  names_ = ProgramNames(database);
  guesses_ = std::move(guesses);
  update_rates();
}

void Experience::note_compiled(const TypedProgram& program) {
  const std::lock_guard lock(mutex_);
  known_->compiled.insert(names_.of(program));
}

bool Experience::has_vetted(const TypedProgram& program) const {
  const std::lock_guard lock(mutex_);
  return names_.is_among(program, known_->vetted);
}

void Experience::note_vetted(const TypedProgram& program) {
  const std::lock_guard lock(mutex_);
  known_->vetted.insert(names_.of(program));
}

std::string Experience::missing_rate(const TypedProgram& program) const {
  if (program.first != Program::gemm && program.first != Program::gemv_fast) return "";
  const std::string name = rate_name(program.first == Program::gemm ? Family::gemm : Family::gemv_fast,
                                     precision_of(program.second.input));
  const std::lock_guard lock(mutex_);
  return rate(name) ? "" : name;
}

bool Experience::has_link_rate() const {
  const std::lock_guard lock(mutex_);
  return rate("link").has_value();
}

void Experience::note_rate(const std::string& name, double rate) {
  const std::lock_guard lock(mutex_);
  known_->rates[name] = rate;
  update_rates();
}

void Experience::count_on_emulation(bool counts) {
  const std::lock_guard lock(mutex_);
  counts_on_emulation_ = counts;
  if (known_) update_rates();
}

bool Experience::assume_emulation_pays(const DeviceInfo& device, Types types) {
  const char precision = precision_of(types.input);
  const std::lock_guard lock(mutex_);
  const auto native = rate(rate_name(Family::gemm, precision));
  if (!native || !has_slow_fp64(device, *native)) return false;
  assumed_rates_[rate_name(Family::emulated_gemm, precision)] = good_gpu.flops_per_second;
  update_rates();
  return true;
}

std::optional<Emulation::Rates> Experience::emulation_rates(Types types) const {
  const char precision = precision_of(types.input);
  const std::lock_guard lock(mutex_);
  const std::array rates{rate(rate_name(Family::gemm, precision)), rate(rate_name("modular", precision)),
                         rate(rate_name("residues", precision))};
  if (!rates[0] || !rates[1] || !rates[2]) return {};
  return {{*rates[0], *rates[1], *rates[2]}};
}

void Experience::note_emulation_rates(Types types, const Emulation::Rates& rates) {
  constexpr ProductSize large{2048, 2048, 2048};
  const char precision = precision_of(types.input);
  note_rate(rate_name("modular", precision), rates.modular_flops);
  note_rate(rate_name("residues", precision), rates.elements);
  note_rate(rate_name(Family::emulated_gemm, precision),
            large.flops() / (Emulation::usual_moduli * rates.seconds_per_modulus(large)));
}

void Experience::save() {
  std::unique_lock lock(mutex_);
  if (saved_ == known_) return;
  const Measurements news = *(saved_ = known_);
  lock.unlock();
  keep_measurements(kernel_cache_, news);
}

}  // namespace offblas
