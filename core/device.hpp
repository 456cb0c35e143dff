// An open device: its context, its parameters and its kernels. For one thread at a time.
#pragma once

#include <functional>
#include <map>

#include "database/database.hpp"
#include "driver/opencl/survey.hpp"

namespace offblas {

// A unit of compilation. Most are a family; the others borrow the parameters of `copy` or `pad`.
enum class Program : std::uint8_t {
  axpy,
  dot,
  gemv,
  gemv_fast,
  gemv_fast_rotated,
  ger,
  gemm,
  copy,
  transpose,
  pad,
  invert,
  sum_slices,
  by_definition,
  unpack,
  assign,
  pad_narrow,  // Leaves 16-bit elements as they are, for the matrix units.
  lu_panel,    // These four have a PanelShape.
  qr_panel,
  cholesky_panel,
  swap_rows
};

constexpr char precision_of(Element element) { return "hhsdcz"[static_cast<size_t>(element)]; }

struct Kernel {
  cl::Kernel handle;
  Index group_size;
  bool in_double;
};

// A program, built with the best parameters that build.
struct Kernels {
  const Entry* entry;
  std::map<std::string, Kernel, std::less<>> by_name;

  const Tuning& tuning() const { return entry->tuning; }
  Kernel& operator[](std::string_view name) { return by_name.find(name)->second; }
};

class Device {
 public:
  Device(DeviceInfo info, std::vector<Source> sources, std::filesystem::path kernel_cache);

  const DeviceInfo& info() const { return info_; }
  const cl::Context& context() const { return context_; }
  const Database& database() const { return database_; }

  // Builds on first use. Throws if no entry of the database builds.
  Kernels& kernels(Program program, Types types);

  // `wrapper` gets each compilation to run.
  using Wrapper = std::function<void(const std::function<void()>&)>;
  void wrap_builds(Wrapper wrapper) { wrapper_ = std::move(wrapper); }

  // Makes `entry` the only one that its family may use in its precision, and forgets the last such entry.
  void impose(const Entry& entry);

 private:
  Kernels build(Program program, Types types, const Entry& entry) const;

  DeviceInfo info_;
  cl::Context context_;
  Database database_;
  std::filesystem::path kernel_cache_;
  Wrapper wrapper_ = [](const std::function<void()>& build) { build(); };
  std::optional<Entry> imposed_;
  std::map<std::pair<Program, Types>, Kernels> built_;
};

}  // namespace offblas
