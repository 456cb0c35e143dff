// The stand-in is a large GPU of no known vendor, which does nothing and is done at once.
#include "core/rehearsal.hpp"

#include "core/lapack/algorithm.hpp"
#include "driver/idle_driver.hpp"

namespace offblas {
namespace {

constexpr Index ample_bytes = Index{16} << 30;

class StandIn final : public IdleDriver, public Feed, public Host {
 public:
  StandIn()
      : IdleDriver({.limits = {.group_size = 256, .local_bytes = 32 << 10},
                    .compute_units = 64,
                    .largest_buffer = ample_bytes}) {}

  std::vector<BuiltKernel> build(const std::string& /*label*/, const std::string& /*source*/) override {
    return {{"", KernelId{}, info().limits.group_size}};
  }

  void fetch(BufferId /*buffer*/, Index /*offset*/, std::span<std::byte> /*to*/) override {}
  void put(BufferId /*buffer*/, Index /*offset*/, std::span<const std::byte> /*from*/) override {}
  void with_lapack(const Step& /*step*/) override {}
  void keep(const View& /*result*/) override {}
};

// Whether a product is packed, or cut into slices, depends on the device. So any of GEMM's programs brings
// the one that prepare() builds the packing with, and the one that adds up slices.
void add(Programs& programs, const TypedProgram& used) {
  const Family family = recipe_of(used.first).family;
  if (family == Family::pad || std::ranges::count(programs, used) > 0) return;
  programs.push_back(used);
  if (family != Family::gemm) return;
  add(programs, {Program::gemm, used.second});
  add(programs, {Program::sum_slices, {used.second.output, used.second.output}});
}

Programs rehearse(const std::function<void(Queue&, StandIn&)>& algorithm) {
  Programs programs;
  StandIn stand_in;
  Device device(stand_in, {global_source()});
  Queue queue(device, ample_bytes);
  queue.set_watcher([&](const TypedProgram& used) { add(programs, used); });
  try {
    algorithm(queue, stand_in);
  } catch (const Declined&) {
    // It has judged the results that it did not get.
  }
  return programs;
}

// Kernels see contiguous columns, whatever the host has.
template <class Work>
Work as_on_a_device(Work work) {
  for_each_operand(work, [](View& view, Access /*access*/) {
    view.storage.row_stride = std::min(std::abs(view.storage.row_stride), Index{1});
    view.storage.growth = 0;
  });
  return work;
}

}  // namespace

Programs programs_for(const Operation& op) {
  return rehearse([&](Queue& queue, StandIn& /*stand_in*/) { run(queue, outlined(as_on_a_device(op))); });
}

Programs programs_for(const Task& any, std::optional<Program> on_trial) {
  return rehearse([&](Queue& queue, StandIn& stand_in) {
    queue.put_on_trial(on_trial);
    Context context{queue, stand_in, Workspace(matrix_of(any).element()), BufferId::none};
    const auto run = [&]<class T>(const T& task) {
      if constexpr (WholeTask<T>) {
        task.run(context, stand_in);
      } else {
        task.run(context);
      }
    };
    std::visit(run, as_on_a_device(any));
  });
}

}  // namespace offblas
