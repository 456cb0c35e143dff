// Measuring a device that the database does not know, and choosing by that how it computes double precision.
#include "offload/engine/default_device.hpp"
#include "offload/run/gauge.hpp"

namespace offblas {

// What one thread can copy into a ring.
constexpr double staged_bytes_per_second = 4e9;

void DefaultDevice::gauge(Session& open, const Programs::value_type& program) {
  if (!experience_.has_link_rate()) {
    const double staging = staged_bytes_per_second * (open.copy_threads() + 1);
    with_pipeline(open, [&](Pipeline&) {
      experience_.note_rate("link", std::min(gauge_link(open.device()), staging));
    });
  }
  const std::string name = experience_.missing_rate(program);
  if (name.empty()) return;
  with_pipeline(open, [&](Pipeline&) {
    experience_.note_rate(
        name, gauge_kernel(open.device(), program.first, program.second, open.room().total_bytes));
  });
}

Programs DefaultDevice::emulations_for(const Programs& programs, const DeviceInfo& device) const {
  Programs emulations;
  if (front_.settings().fp64 != Fp64Mode::emulated && !multiplies_bytes_fast(device.limits))
    return emulations;
  for (const auto& [program, types] : programs) {
    if (program == Program::gemm && is_double(types.input))
      emulations.emplace_back(Program::emulated_gemm, types);
  }
  return emulations;
}

void DefaultDevice::settle_emulation(Session& open, Types types) {
  const Settings& settings = front_.settings();
  const bool is_forced = settings.fp64 == Fp64Mode::emulated;
  if (!is_forced) {
    gauge(open, {Program::gemm, types});
    if (!experience_.hope_for_emulation(open.proxy().info(), types) || settings.fp64 == Fp64Mode::native)
      return;
  }
  const Programs::value_type program{Program::emulated_gemm, types};
  try {
    offblas::prepare(open.device(), {program});
  } catch (const BuildError&) {
    if (is_forced) throw;
    return;
  }
  if (!vet(open, program)) throw BuildError("a kernel could not be vetted");
  const bool needs_rates = !is_forced || settings.mode == Mode::automatic;
  with_pipeline(open, [&](Pipeline& pipeline) {
    if (needs_rates && !experience_.emulation_rates(types))
      experience_.note_emulation_rates(types, gauge_emulation(open.device(), types, open.room().total_bytes));
    pipeline.emulate(types.input, Emulation{is_forced ? std::nullopt : experience_.emulation_rates(types)});
  });
}

}  // namespace offblas
