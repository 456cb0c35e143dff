// Operands are laid out on the device as the pipeline lays them out.
#include "cli/resident.hpp"

#include "cli/timing.hpp"
#include "core/blas/outline.hpp"
#include "driver/choice.hpp"
#include "offload/front/settings.hpp"
#include "offload/run/placement.hpp"

namespace offblas {

ResidentProblem::ResidentProblem(const Device& device, const Case& wanted)
    : problem_(wanted), on_device_(outlined(problem_.operation())) {
  const Footprint footprint(operands_of(on_device_));
  for (const ImageLayout& layout : footprint.layouts) {
    copies_.push_back({layout, Buffer(device.driver(), layout.bytes())});
  }
  size_t operand = 0;
  for_each_operand(on_device_, [&](View& view, Access /*access*/) {
    const Copy& copy = copies_[footprint.layout_of_operand[operand++]];
    view = copy.layout.on_device(view, copy.buffer.id());
  });
}

void ResidentProblem::transfer(const Queue& queue, const Copy& copy, Direction direction) {
  const ImageLayout& layout = copy.layout;
  const Index size = size_of(layout.host.element);
  const Index lines = layout.line_length() == layout.pitch() ? 1 : layout.box.cols.size();
  queue.device().driver().send(
      Transfer{queue.id(), direction, copy.buffer.id(), static_cast<std::byte*>(layout.host.memory), 0,
               layout.line_length() * size * layout.box.cols.size() / lines, lines, layout.pitch() * size});
}

double ResidentProblem::check(Queue& queue, const std::function<void()>& work) {
  const Copy& output = copies_.front();
  OpenclDriver& driver = opencl_of(queue);
  const auto copy_output = [&](const Buffer& from, const Buffer& to) {
    driver.handle(queue.id())
        .enqueueCopyBuffer(driver.handle(from.id()), driver.handle(to.id()), 0, 0, from.bytes());
  };
  if (first_output_.bytes() == 0) {
    problem_.predict();
    for (const Copy& copy : copies_) transfer(queue, copy, Direction::up);
    first_output_ = Buffer(driver, output.buffer.bytes());
    copy_output(output.buffer, first_output_);
  } else {
    copy_output(first_output_, output.buffer);
  }
  seconds(queue, [&] {
    work();
    transfer(queue, output, Direction::down);
  });
  return problem_.error_share();
}

double ResidentProblem::seconds(Queue& queue, const std::function<void()>& work) {
  return seconds_for([&] {
    work();
    const Mark end = queue.submit();
    opencl_of(queue).handle(queue.id()).finish();
    if (!opencl_of(queue).has_passed(end)) throw std::runtime_error("a queue did not finish");
  });
}

OpenclDriver chosen_driver(const std::filesystem::path& kernel_cache) {
  Settings settings;
  read_settings(settings);
  const Survey survey;
  const DeviceChoice choice = choose_device(survey.devices, settings.device.data(), true);
  if (choice.unmatched) throw std::runtime_error("no device matches OFFBLAS_DEVICE");
  if (!choice.index) throw std::runtime_error(choice.reason + "; `offblas info` says more");
  return {survey, *choice.index, kernel_cache};
}

}  // namespace offblas
