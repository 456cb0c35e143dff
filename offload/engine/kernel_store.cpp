// In `auto`, other processes compile into the cache, and the worker only loads from there. It compiles by
// itself whatever they have not.
#include "offload/engine/kernel_store.hpp"

#include "core/program_names.hpp"
#include "core/rehearsal.hpp"
#include "offload/run/gauge.hpp"
#include "offload/run/vetting.hpp"

namespace offblas {
namespace {

// As NVIDIA's driver takes them.
constexpr double seconds_to_compile = 0.6;
constexpr double seconds_to_compile_gemm = 1.4;
constexpr double seconds_to_load = 0.004;

// What one thread can copy into a ring.
constexpr double staged_bytes_per_second = 4e9;

// With those that run as it is vetted or as it packs its factors, so that all compile side by side.
Programs with_companions(const TypedProgram& program) {
  Programs all =
      can_be_vetted(program.first) ? programs_for_vetting(program.first, program.second) : Programs();
  all.push_back(program);
  if (program.first == Program::gemm && !is_narrow(program.second.input))
    all.emplace_back(Program::pad, program.second);
  return all;
}

}  // namespace

Programs KernelStore::programs_of(Work work, const char* routine, const Workload& load) {
  const std::lock_guard lock(rehearsals_mutex_);
  Programs& programs = rehearsals_[{routine, load.shape, load.types}];
  if (programs.empty()) programs = with_work(work, [](const auto& op) { return programs_for(op); });
  return programs;
}

std::shared_ptr<Compilers> KernelStore::compilers() const {
  const std::lock_guard lock(compilers_mutex_);
  return compilers_;
}

void KernelStore::count_large_calls(int calls) {
  if (const auto team = compilers()) team->count_large_calls(calls);
}

void KernelStore::dismiss_compilers() {
  const std::lock_guard lock(compilers_mutex_);
  compilers_.reset();
  has_sought_compilers_ = false;
}

bool KernelStore::is_compiled(const TypedProgram& program) {
  const auto team = compilers();
  return (team && team->has_done(number_of(program))) || experience_.has_compiled(program);
}

void KernelStore::compile(const Programs& programs, Wish::Need need) try {
  for (const TypedProgram& program : programs) {
    if (processors_ == 0 || is_compiled(program)) continue;
    const std::lock_guard lock(compilers_mutex_);
    if (!std::exchange(has_sought_compilers_, true))
      compilers_ = std::make_shared<Compilers>(supervisor_.orders(), processors_);
    if (compilers_ == nullptr || compilers_->need_of(number_of(program)) >= need) continue;
    for (const TypedProgram& each : with_companions(program)) {
      if (!experience_.has_compiled(each)) compilers_->ask_for(number_of(each), need);
    }
  }
} catch (const std::system_error&) {
  // With no process to be had, the worker compiles, if there is one.
}

void KernelStore::await_compilers(const TypedProgram& program) const {
  const auto team = compilers();
  if (team == nullptr) return;
  for (const TypedProgram& each : with_companions(program)) team->await(number_of(each));
}

Programs KernelStore::unprepared(const Programs& programs) {
  const auto open = supervisor_.session();
  if (open == nullptr) return programs;
  Programs rest = with_emulations(programs, *open);
  const std::lock_guard lock(preparations_mutex_);
  std::erase_if(rest, [&](const TypedProgram& program) {
    const auto job = open->preparations.find(program);
    return job != open->preparations.end() && job->second.is_over();
  });
  return rest;
}

// Whether emulation needs compiling is known only once the device has been timed.
Programs KernelStore::uncompiled(Programs programs) {
  std::erase_if(programs, [&](const TypedProgram& each) {
    return each.first == Program::emulated_gemm || is_compiled(each);
  });
  return programs;
}

double KernelStore::seconds_until_ready(const Programs& programs) {
  const Programs rest = unprepared(programs);
  const double loading = seconds_to_load * static_cast<double>(rest.size());
  const Programs missing = uncompiled(rest);
  if (missing.empty()) return supervisor_.seconds_until_open() + loading;
  double longest = 0;
  double all = 0;
  for (const TypedProgram& program : missing) {
    const bool is_gemm = recipe_of(program.first).family == Family::gemm;
    longest = std::max(longest, is_gemm ? seconds_to_compile_gemm : seconds_to_compile);
    all += is_gemm ? seconds_to_compile_gemm : seconds_to_compile;
  }
  // The compilers start beside the worker.
  return experience_.seconds_to_start() + loading +
         std::max(longest, all / compilers_for(static_cast<int>(missing.size()), processors_));
}

Route KernelStore::prepare(const Programs& programs, Types types, double patience_seconds) {
  if (front_.settings().mode == Mode::automatic && !uncompiled(unprepared(programs)).empty()) {
    compile(programs, Wish::Need::now);
    // While a call waits for its slowest program, a large machine has room for those of the calls to come.
    if (patience_seconds > 0 && processors_ >= most_compilers)
      compile(all_programs(precision_of(types.input)), Wish::Need::some_time);
  }
  if (const Route route = supervisor_.start(types, patience_seconds); route != Route::device) return route;
  const auto open = supervisor_.session();
  if (open == nullptr) return supervisor_.why_closed();

  std::vector<BackgroundJob> jobs;
  for (const TypedProgram& program : with_emulations(programs, *open)) {
    const auto work = [this, program, known = std::weak_ptr(open)] {
      if (const auto same = known.lock(); same && supervisor_.obstacle() == Route::device)
        build(*same, program);
    };
    const std::lock_guard lock(preparations_mutex_);
    if (!open->preparations.contains(program)) open->preparations[program] = supervisor_.in_background(work);
    jobs.push_back(open->preparations[program]);
  }
  try {
    for (const BackgroundJob& job : jobs) {
      if (!job.ends_within(patience_seconds)) return Route::device_starting;
      job.end.get();
    }
  } catch (const std::exception&) {
    return Route::device_failed;
  }
  return Route::device;
}

// What it has learned is saved before any call goes on, since the program may end with that call.
void KernelStore::build(Session& open, const TypedProgram& program) try {
  if (program.first == Program::emulated_gemm) {
    settle_emulation(open, program.second);
  } else {
    await_compilers(program);
    offblas::prepare(open.device(), program);
    experience_.note_compiled(program);
    if (!executor_.vet(open, program)) throw BuildError("a kernel could not be vetted");
    if (front_.settings().mode == Mode::automatic) gauge(open, program);
  }
  experience_.save();
} catch (const std::exception& error) {
  supervisor_.note(open, Failure(error));
  throw;
}

void KernelStore::gauge(Session& open, const TypedProgram& program) {
  const auto measure = [&](const std::string& name, auto&& rate) {
    executor_.with_pipeline(open, 0, [&](Pipeline&) {
      experience_.note_rate(name, rate());
      return std::nullopt;
    });
  };
  const double staging = staged_bytes_per_second * (open.copy_threads() + 1);
  if (!experience_.has_link_rate())
    measure("link", [&] { return std::min(gauge_link(open.device()), staging); });
  if (const std::string name = experience_.missing_rate(program); !name.empty())
    measure(name, [&] {
      return gauge_kernel(open.device(), program.first, program.second, open.room().total_bytes);
    });
}

Programs KernelStore::with_emulations(Programs programs, const Session& open) const {
  if (front_.settings().fp64 != Fp64Mode::emulated && !multiplies_bytes_fast(open.proxy().info().limits))
    return programs;
  for (size_t at = 0; at < programs.size(); ++at) {
    if (const TypedProgram each = programs[at]; each.first == Program::gemm && is_double(each.second.input))
      programs.emplace_back(Program::emulated_gemm, each.second);
  }
  return programs;
}

void KernelStore::settle_emulation(Session& open, Types types) {
  const Settings& settings = front_.settings();
  const bool is_forced = settings.fp64 == Fp64Mode::emulated;
  if (!is_forced) {
    gauge(open, {Program::gemm, types});
    if (!experience_.assume_emulation_pays(open.proxy().info(), types) || settings.fp64 == Fp64Mode::native)
      return;
  }
  const TypedProgram program{Program::emulated_gemm, types};
  if (settings.mode == Mode::automatic) compile({program}, Wish::Need::now);
  await_compilers(program);
  try {
    offblas::prepare(open.device(), program);
  } catch (const BuildError&) {
    if (is_forced) throw;
    return;
  }
  if (!executor_.vet(open, program)) throw BuildError("a kernel could not be vetted");
  const bool needs_rates = !is_forced || settings.mode == Mode::automatic;
  executor_.with_pipeline(open, 0, [&](Pipeline& pipeline) {
    if (needs_rates && !experience_.emulation_rates(types))
      experience_.note_emulation_rates(types, gauge_emulation(open.device(), types, open.room().total_bytes));
    pipeline.emulate(types.input, Emulation{is_forced ? std::nullopt : experience_.emulation_rates(types)});
    return std::nullopt;
  });
}

}  // namespace offblas
