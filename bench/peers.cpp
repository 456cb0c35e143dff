// Times cuBLAS's or CLBlast's GEMM on resident data, as `offblas bench --resident` times ours: on the same
// operands, with the same check. Both are loaded at run time, so building needs neither.
#include <dlfcn.h>

#include "cli/bench_flags.hpp"
#include "cli/resident.hpp"

namespace offblas {
namespace {

class Peer {
 public:
  explicit Peer(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  // Both libraries return 0 for success.
  template <class... Arguments>
  void operator()(const std::string& name, Arguments... arguments) const {
    void* function = dlsym(handle_, name.c_str());
    if (function == nullptr) throw std::runtime_error(dlerror());
    if (const int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...); status != 0) {
      throw std::runtime_error(name + " gave error " + std::to_string(status));
    }
  }

 private:
  void* handle_;
};

int trans_index(char letter) { return static_cast<int>(std::string_view("NTC").find(letter)); }

// 16-bit products sum in float, as ours do. cuBLAS's default mode has TF32 off.
Json time_cublas(const Peer& cublas, const Peer& driver, void* handle, const Case& wanted,
                 const BenchOptions& options) {
  Problem problem(wanted);
  problem.predict();
  std::vector<void*> copies;
  for (const auto& array : problem.arrays()) {
    driver("cuMemAlloc_v2", &copies.emplace_back(), array.bytes);
    driver("cuMemcpyHtoD_v2", copies.back(), array.data.get(), array.bytes);
  }
  const Product& op = std::get<Product>(problem.operation());
  const auto leading = [](const View& view) { return static_cast<int>(view.storage.col_stride); };
  const int type = std::array{2, 14, 0, 1, 4, 5}.at(static_cast<size_t>(problem.element()));  // cudaDataType
  const bool in_double = is_double(problem.element());
  const Complex32 single_one = 1;
  const Complex64 double_one = 1;
  const Complex64 beta = 0;
  const std::string& letters = problem.what().options;
  const auto times = repeat(options, false, [&] {
    return seconds_for([&] {
      cublas("cublasGemmEx", handle, trans_index(letters[0]), trans_index(letters[1]),
             static_cast<int>(wanted.m), static_cast<int>(wanted.n), static_cast<int>(wanted.k),
             in_double ? static_cast<const void*>(&double_one) : &single_one, copies[1], type,
             leading(op.slots[0].a), copies[2], type, leading(op.slots[0].b), &beta, copies[0], type,
             leading(op.c),
             /*cublasComputeType_t*/ in_double ? 70 : 68, /*the default algorithm*/ -1);
      driver("cuCtxSynchronize");
    });
  });
  driver("cuMemcpyDtoH_v2", problem.arrays()[0].data.get(), copies[0], problem.arrays()[0].bytes);
  for (void* copy : copies) driver("cuMemFree_v2", copy);
  return result_of(problem, times, problem.error_share());
}

Json time_clblast(const Peer& clblast, Queue& queue, const Case& wanted, const BenchOptions& options) {
  ResidentProblem resident(queue.device(), wanted);
  const Product& op = std::get<Product>(resident.on_device());
  const std::string& letters = resident.problem().what().options;
  OpenclDriver& driver = opencl_of(queue);
  cl_command_queue handle = driver.handle(queue.id())();
  const auto memory = [&](const Storage& storage) { return driver.handle(storage.buffer)(); };
  const auto call = [&](const char* name, auto alpha) {
    const auto &a = op.slots[0].a.storage, &b = op.slots[0].b.storage, &c = op.c.storage;
    clblast(name, /*column-major*/ 102, 111 + trans_index(letters[0]), 111 + trans_index(letters[1]),
            wanted.m, wanted.n, wanted.k, alpha, memory(a), a.offset, a.col_stride, memory(b), b.offset,
            b.col_stride, decltype(alpha){}, memory(c), c.offset, c.col_stride, &handle,
            static_cast<cl_event*>(nullptr));
  };
  const auto work = [&] {
    switch (op.c.element()) {
      case Element::f32: return call("CLBlastSgemm", 1.0F);
      case Element::f64: return call("CLBlastDgemm", 1.0);
      case Element::c32: return call("CLBlastCgemm", Complex32(1));
      case Element::c64: return call("CLBlastZgemm", Complex64(1));
      default: throw std::invalid_argument("CLBlast is timed in s, d, c and z");
    }
  };
  const double error_share = resident.check(queue, work);
  return result_of(resident.problem(),
                   repeat(options, false, [&] { return ResidentProblem::seconds(queue, work); }),
                   error_share);
}

}  // namespace
}  // namespace offblas

int main(int count, char** arguments) try {
  using namespace offblas;
  CLI::App app("Times other libraries' GEMM on data already on the device");
  BenchOptions options;
  std::string cublas_path;
  std::string clblast_path;
  app.add_option("--cublas", cublas_path, "The path of libcublas.so");
  app.add_option("--clblast", clblast_path, "The path of libclblast.so");
  add_bench_flags(app, options);
  CLI11_PARSE(app, count, arguments);
  for (const std::string& routine : options.routines) {
    if (!routine.ends_with("gemm")) throw std::invalid_argument("only gemm is timed here, not " + routine);
  }

  OpenclDriver opencl = chosen_driver();
  Device device(opencl, shipped_sources());
  Results results;
  results.name_device(device.info().reported_name);
  if (!cublas_path.empty()) {
    const Peer cublas(cublas_path);
    const Peer driver("libcuda.so.1");
    void* handle = nullptr;
    cublas("cublasCreate_v2", &handle);
    for (const Case& wanted : options.cases())
      results.add("cuBLAS", time_cublas(cublas, driver, handle, wanted, options));
  }
  if (!clblast_path.empty()) {
    const Peer clblast(clblast_path);
    Queue queue(device, 0);
    for (const Case& wanted : options.cases())
      results.add("CLBlast", time_clblast(clblast, queue, wanted, options));
  }
  return results.finish("resident", options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "peers: %s\n", offblas::explain(error).c_str());
  return 1;
}
