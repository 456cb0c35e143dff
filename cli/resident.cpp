// Operands are laid out on the device as the pipeline lays them out.
#include "cli/resident.hpp"

#include "cli/timing.hpp"
#include "driver/choice.hpp"
#include "offload/front/settings.hpp"
#include "offload/run/placement.hpp"

namespace offblas {

ResidentProblem::ResidentProblem(const Device& device, const Case& wanted)
    : problem_(wanted), on_device_(problem_.operation()) {
  const Footprint footprint(operands_of(on_device_));
  for (const ImageLayout& layout : footprint.layouts) {
    copies_.push_back({layout, cl::Buffer(device.context(), CL_MEM_READ_WRITE, layout.bytes())});
  }
  size_t operand = 0;
  for_each_operand(on_device_, [&](View& view, Access /*access*/) {
    const Copy& copy = copies_[footprint.layout_of_operand[operand++]];
    view = copy.layout.on_device(view, copy.buffer());
  });
}

void ResidentProblem::transfer(const Queue& queue, const Copy& copy, bool up) const {
  const ImageLayout& layout = copy.layout;
  const size_t size = size_of(layout.host.element);
  const std::array<size_t, 3> region{layout.line_length() * size, static_cast<size_t>(layout.box.cols.size()),
                                     1};
  const size_t pitch = layout.pitch() * size;
  void* host = layout.host.memory;
  const cl::CommandQueue& handle = queue.handle();
  if (region[0] == pitch || region[1] == 1) {
    up ? handle.enqueueWriteBuffer(copy.buffer, CL_TRUE, 0, region[0] * region[1], host)
       : handle.enqueueReadBuffer(copy.buffer, CL_TRUE, 0, region[0] * region[1], host);
  } else {
    up ? handle.enqueueWriteBufferRect(copy.buffer, CL_TRUE, {}, {}, region, pitch, 0, region[0], 0, host)
       : handle.enqueueReadBufferRect(copy.buffer, CL_TRUE, {}, {}, region, pitch, 0, region[0], 0, host);
  }
}

double ResidentProblem::check(Queue& queue, const std::function<void()>& work) {
  const Copy& output = copies_.front();
  const size_t bytes = output.layout.bytes();
  if (first_output_() == nullptr) {
    problem_.predict();
    for (const Copy& copy : copies_) transfer(queue, copy, true);
    first_output_ = cl::Buffer(queue.device().context(), CL_MEM_READ_WRITE, bytes);
    queue.handle().enqueueCopyBuffer(output.buffer, first_output_, 0, 0, bytes);
  } else {
    queue.handle().enqueueCopyBuffer(first_output_, output.buffer, 0, 0, bytes);
  }
  seconds(queue, work);
  transfer(queue, output, false);
  return problem_.error_share();
}

double ResidentProblem::seconds(Queue& queue, const std::function<void()>& work) {
  return seconds_for([&] {
    work();
    queue.finish();
  });
}

DeviceInfo chosen_device() {
  Settings settings;
  read_settings(settings);
  const auto devices = survey_devices();
  const DeviceChoice choice = choose_device(devices, settings.device.data(), true);
  if (choice.unmatched) throw std::runtime_error("no device matches OFFBLAS_DEVICE");
  if (!choice.index) throw std::runtime_error(choice.reason + "; `offblas info` says more");
  return devices[*choice.index];
}

}  // namespace offblas
