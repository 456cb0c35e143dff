// Getting a call's kernels ready: compiled, loaded, vetted, and timed if the device is unknown.
#pragma once

#include "driver/remote/compilers.hpp"
#include "offload/engine/executor.hpp"
#include "offload/run/workload.hpp"

namespace offblas {

// Safe from any thread.
class KernelStore {
 public:
  // `processors` are for the compilers. With none, the worker compiles.
  KernelStore(const Front& front, Supervisor& supervisor, Executor& executor, Experience& experience,
              int processors)
      : front_(front),
        supervisor_(supervisor),
        executor_(executor),
        experience_(experience),
        processors_(processors) {}

  // Those that the first call of this routine and shape needed in a rehearsal.
  Programs programs_of(Work work, const char* routine, const Workload& load);

  // Starts the device too, and otherwise behaves as Supervisor::start(). `types` are the call's.
  Route prepare(const Programs& programs, Types types, double patience_seconds);

  // How long that is likely to take from now. Zero once it is over.
  double seconds_until_ready(const Programs& programs);

  // Has those compiled that are not, in processes of their own, which may outlive this one.
  void compile(const Programs& programs, Wish::Need need);

  // Unless they are awaited, the compilers keep off the cores while there are any.
  void count_large_calls(int calls);

  // After a change of settings.
  void dismiss_compilers();

 private:
  std::shared_ptr<Compilers> compilers() const;
  Programs unprepared(const Programs& programs);
  Programs uncompiled(Programs programs);
  bool is_compiled(const TypedProgram& program);
  void await_compilers(const TypedProgram& program) const;
  void build(Session& open, const TypedProgram& program);
  void gauge(Session& open, const TypedProgram& program);

  // Preparing Program::emulated_gemm settles how the products of its type are computed.
  Programs with_emulations(Programs programs, const Session& open) const;
  void settle_emulation(Session& open, Types types);

  const Front& front_;
  Supervisor& supervisor_;
  Executor& executor_;
  Experience& experience_;
  int processors_;

  std::mutex rehearsals_mutex_;
  std::map<std::tuple<const char*, std::uint64_t, Types>, Programs> rehearsals_;
  std::mutex preparations_mutex_;
  mutable std::mutex compilers_mutex_;
  std::shared_ptr<Compilers> compilers_;
  bool has_sought_compilers_ = false;
};

}  // namespace offblas
