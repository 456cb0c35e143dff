// A call that uses what is resident stays with the lead.
#include "offload/engine/team.hpp"

#include "offload/engine/crew.hpp"

namespace offblas {

Station* Team::helper(size_t number, bool makes) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Station>& station = helpers_.at(number);
  if (station == nullptr && makes)
    station = std::make_unique<Station>(front_, record_.device_uses.at(number), static_cast<int>(number), 0);
  return station.get();
}

void Team::reconsider() {
  lead_.kernels.dismiss_compilers();
  lead_.supervisor.reconsider();
  for (size_t number = 1; number < most_devices; ++number) {
    if (Station* station = helper(number, false)) station->supervisor.reconsider();
  }
}

size_t Team::find_ready(Work work, const Cpu& cpu, const Workload& load, std::span<Station*> ready) {
  ready[0] = &lead_;
  size_t count = 1;
  const auto open = lead_.supervisor.session();
  const size_t listed = open != nullptr ? std::min(open->proxy().greeting().listed, ready.size()) : 1;
  const auto is_resident = [&](const Input& input) {
    return input.admit || open->residents().holds(input.operand);
  };
  if (listed == 1 || std::ranges::any_of(load.inputs, is_resident)) return count;
  try {
    const Programs programs = lead_.kernels.programs_of(work, cpu.routine, load);
    for (const double patience : {0.0, front_.settings().mode == Mode::device ? endless : 0}) {
      count = 1;
      for (size_t number = 1; number < listed; ++number) {
        Station* station = helper(number, true);
        if (station->kernels.prepare(programs, load.types, patience) == Route::device)
          ready[count++] = station;
      }
      if (count == listed) break;
    }
  } catch (const std::exception&) {
    // Those so far will do.
  }
  return count;
}

Route Team::execute(Work work, const Cpu& cpu, const Workload& load, const Residency& residency,
                    Progress& progress) {
  std::array<Station*, most_devices> ready{};
  const size_t count = find_ready(work, cpu, load, ready);
  Crew crew({ready.data(), count}, cpu, load.types);
  const Route route =
      with_work(work, [&](const auto& each) { return crew.execute(each, residency, progress); });
  if (crew.has_emulated() && route == Route::device && cpu.gains != nullptr) ++cpu.gains->emulated_calls;
  return route;
}

}  // namespace offblas
