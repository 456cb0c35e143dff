// NVIDIA's binaries are PTX, which allows larger arrays in code for one architecture alone, such as sm_90a.
// That the driver takes such code back is not documented.
#include "driver/opencl/grown_memory.hpp"

#include <regex>

#include "driver/driver.hpp"

namespace offblas {
namespace {

constexpr const char* name_of_the_check = "check_grown_memory";

bool passes_the_check(const cl::Program& program) {
  const auto context = program.getInfo<CL_PROGRAM_CONTEXT>();
  const cl::Device device = program.getInfo<CL_PROGRAM_DEVICES>().at(0);
  cl::Kernel check(program, name_of_the_check);
  const size_t items = check.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device)[0];
  cl_uint intact = 0;
  const cl::Buffer count(context, CL_MEM_COPY_HOST_PTR, sizeof intact, &intact);
  check.setArg(0, count);
  const cl::CommandQueue queue(context, device);
  queue.enqueueNDRangeKernel(check, cl::NullRange, items, items);
  queue.enqueueReadBuffer(count, CL_TRUE, 0, sizeof intact, &intact);
  return intact == items;
}

}  // namespace

bool wants_grown_memory(const cl::Program& program) {
  return program.getInfo<CL_PROGRAM_KERNEL_NAMES>().find(name_of_the_check) != std::string::npos;
}

cl::Program with_grown_memory(const cl::Program& program, const std::string& options) try {
  const auto bytes = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
  const std::string small(bytes.begin(), bytes.end());
  const std::string large =
      std::regex_replace(small, std::regex(R"(grown_to_(\d+)\[16\])"), "grown_to_$1[$1]");
  if (large == small) throw BuildError("the compiled code has no array to grow");
  const std::string code = std::regex_replace(large, std::regex(R"(\.target sm_(\d+)a?)"), ".target sm_$1a");

  const auto devices = program.getInfo<CL_PROGRAM_DEVICES>();
  cl::Program grown(program.getInfo<CL_PROGRAM_CONTEXT>(), devices,
                    cl::Program::Binaries{{code.begin(), code.end()}});
  grown.build(devices, options.c_str());
  if (!passes_the_check(grown)) throw BuildError("grown local memory did not hold its contents");
  return grown;
} catch (const cl::Error&) {
  throw BuildError("the driver refused to grow local memory");
}

}  // namespace offblas
