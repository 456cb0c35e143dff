// `offblas info`: what the library would do on this machine, and what it lacks.
#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "core/emulation.hpp"
#include "database/database.hpp"
#include "database/files.hpp"
#include "database/measurements.hpp"
#include "driver/choice.hpp"
#include "driver/opencl/survey.hpp"
#include "netlib_api/installed.hpp"
#include "offload/run/residency.hpp"

namespace offblas {
namespace {

void print_cpu_blas(const Settings& settings) {
  const auto path_of = [](const char* name) -> std::string {
    void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr || dlsym(library, "offblas_version") != nullptr) return "";
    Dl_info place{};
    return dladdr(dlsym(library, "dgemm_"), &place) != 0
               ? std::filesystem::canonical(place.dli_fname).string()
               : name;
  };
  if (const char* chosen = settings.cpu_blas.data(); chosen[0] != '\0') {
    if (const std::string path = path_of(chosen); !path.empty())
      return fmt::print("CPU BLAS: {}, from OFFBLAS_CPU_BLAS\n", path);
    fmt::print("OFFBLAS_CPU_BLAS is ignored: {} is not another BLAS library that loads\n", chosen);
  }
  for (const char* name : installed_blas_names) {
    if (const std::string path = path_of(name); !path.empty()) {
      return fmt::print("CPU BLAS: the program's own under the preload; otherwise {}\n", path);
    }
  }
  fmt::print(
      "CPU BLAS: the program's own under the preload; otherwise slow plain loops.\n"
      "  Install one for libblas.so.3 to use: apt install libopenblas0\n");
}

// Where NVIDIA has no OpenCL. Null elsewhere.
const char* system_without_opencl() {
  if (std::getenv("WSL_DISTRO_NAME") != nullptr || access("/dev/dxg", F_OK) == 0) return "WSL2";
  return access("/etc/nv_tegra_release", F_OK) == 0 ? "Jetson" : nullptr;
}

// The driver lists its GPUs all the same.
void advise_on_apptainer() {
  const bool is_inside =
      std::getenv("APPTAINER_CONTAINER") != nullptr || std::getenv("SINGULARITY_CONTAINER") != nullptr;
  if (!is_inside || dlopen("libnvidia-opencl.so.1", RTLD_LAZY) == nullptr ||
      dlopen("libnvidia-nvvm.so.4", RTLD_LAZY) != nullptr)
    return;
  fmt::print(
      "  This container lacks libnvidia-nvvm.so.4, without which NVIDIA's driver cannot compile kernels. "
      "Use\n"
      "  Apptainer 1.2.5 or later, or bind the host's copy into /.singularity.d/libs.\n");
}

void advise_on_drivers(bool has_any_device) {
  const char* override = std::getenv("OCL_ICD_VENDORS");
  if (override != nullptr) fmt::print("  OCL_ICD_VENDORS is set, so the loader looks only at {}\n", override);
  if (const char* system = system_without_opencl()) {
    fmt::print(
        "  NVIDIA has no OpenCL for {}, so installing a driver will not bring its GPUs within reach.\n",
        system);
  } else {
    fmt::print(
        "  For a GPU, install its OpenCL driver (nvidia-opencl-icd, rocm-opencl-icd or intel-opencl-icd), "
        "and "
        "check that\n"
        "  a file in /etc/OpenCL/vendors registers it.\n");
  }
  fmt::print("  To try offblas without one, {}set OFFBLAS_MODE=device.\n",
             has_any_device ? "" : "install pocl-opencl-icd and ");
}

// As the engine settles it, by what earlier runs have measured.
std::string way_to_fp64(const DeviceInfo& device, Fp64Mode mode) {
  if (mode != Fp64Mode::automatic)
    return mode == Fp64Mode::native ? "native, from OFFBLAS_FP64" : "emulated, from OFFBLAS_FP64";
  if (!multiplies_bytes_fast(device.limits)) return "native";
  const auto rates = read_measurements(kernel_cache_directory(), device.name_with_driver()).rates;
  if (!rates.contains("gemm d")) return "native, unless the first large call finds that slow";
  std::string native = fmt::format("native at {:.2g} TFLOP/s", rates.at("gemm d") / 1e12);
  if (!rates.contains("modular d")) return native;
  return fmt::format("{} or emulated at {:.2g}, whichever is faster for a product", native,
                     rates.at("emulated_gemm d") / 1e12);
}

void print_parameters(const DeviceInfo& device) {
  const Database database(all_sources(), device.identity, device.limits);
  const Link& link = database.link();
  fmt::print("\nParameters (your own files go in {})\n", tuning_directory().string());
  fmt::print("  {:<18} {:<6} {}, {}: {:.1f} GB/s, {:.0f} us\n", "link", "", describe(database.link_source()),
             name_of(link.origin.kind), link.bytes_per_second / 1e9, link.latency_seconds * 1e6);
  for (const std::string_view name : family_names) {
    std::map<std::string, std::string> precisions_by_source;
    for (const char precision : precisions_of(family_named(name))) {
      const auto choices = database.choices(family_named(name), precision);
      const std::string source = choices.empty() ? "nothing fits this device"
                                                 : fmt::format("{}, {}, {}", describe(*choices[0].source),
                                                               name_of(choices[0].entry->origin.kind),
                                                               choices[0].entry->tuning.variant);
      precisions_by_source[source] += precision;
    }
    for (const auto& [source, letters] : precisions_by_source)
      fmt::print("  {:<18} {:<6} {}\n", name, letters, source);
  }
}

}  // namespace

int info() {
  Settings settings;
  read_settings(settings);
  fmt::print("offblas {}\n", OFFBLAS_VERSION);
  print_cpu_blas(settings);
  const std::string obstacle = obstacle_to_residents(settings);
  fmt::print("Resident operands: {}{}\n", obstacle.empty() ? "available" : "none, because ", obstacle);

  const auto devices = Survey().devices;
  fmt::print("\nDevices\n{}", devices.empty() ? "  none\n" : "");
  for (size_t i = 0; i < devices.size(); ++i) {
    const DeviceInfo& device = devices[i];
    fmt::print("  {}: {} ({} {}, {:.1f} GiB; {}, driver {})\n", i, device.reported_name,
               device.identity.vendor, device.identity.type,
               static_cast<double>(device.memory_bytes) / (1 << 30), device.platform, device.driver);
  }

  DeviceChoice choice = choose_device(devices, settings.device.data(), settings.mode == Mode::device,
                                      {settings.ranks.local, settings.ranks.local_count});
  if (choice.unmatched) fmt::print("\nOFFBLAS_DEVICE is ignored: no device matches it\n");
  if (settings.mode == Mode::cpu) {
    fmt::print("\nChosen: none, because OFFBLAS_MODE is cpu\n");
  } else if (choice.index) {
    fmt::print("\nChosen: {}, because {}\n",
               fmt::join(choice.listed.empty() ? std::vector{*choice.index} : choice.listed, ", "),
               choice.reason);
  } else {
    fmt::print("\nChosen: none, because {}. Every call stays on the CPU.\n", choice.reason);
    advise_on_drivers(!devices.empty());
  }
  advise_on_apptainer();
  if (!choice.index) choice = choose_device(devices, "", true);
  if (!choice.index) return 0;
  const DeviceInfo& device = devices[*choice.index];
  if (device.has_fp64)
    fmt::print("Double precision: {}\n", way_to_fp64(device, settings.fp64));
  else
    fmt::print(
        "  This device has no FP64, so d and z routines stay on the CPU. Use single precision, or another "
        "device.\n");
  print_parameters(device);
  return 0;
}

}  // namespace offblas
