// `offblas prepare`: compiles, vets and measures ahead of time what programs would otherwise do as they run.
#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "core/program_names.hpp"
#include "database/files.hpp"
#include "offload/engine/station.hpp"
#include "offload/front/report.hpp"

namespace offblas {
namespace {

// The engine's parts, which must last as long as the process.
struct Workshop {
  static const Settings& settings() {
    static const Settings read = [] {
      Settings fresh;
      read_settings(fresh);
      return fresh;
    }();
    return read;
  }

  std::string directory = library_directory() / "offblas";
  Front front{settings, nullptr, directory.c_str()};
  DeviceUse use;
  Station station{front, use, 0, processors_of_a_rank(settings().ranks.local_count)};
};

void show_progress(size_t done, size_t count) {
  constexpr size_t width = 40;
  if (isatty(STDOUT_FILENO) == 0) return;
  fmt::print("\r[{:<{}}] {}/{}{}", std::string(done * width / count, '#'), width, done, count,
             done == count ? "\n" : "");
  std::fflush(stdout);
}

void require(Route route) {
  if (route != Route::device)
    throw std::runtime_error(fmt::format("cannot prepare: {}", explanation_of(route)));
}

}  // namespace

int prepare_device(const std::vector<std::string>& wanted) {
  if (!prepare_private(kernel_cache_directory()))
    throw std::runtime_error(
        "there is no cache directory that only you can write to. Set XDG_CACHE_HOME to one.");
  static Station& station = (new Workshop)->station;
  const Guest guest;
  require(station.supervisor.start({Element::f32, Element::f32}, endless));
  const DeviceInfo device = station.supervisor.session()->proxy().info();

  // A complex eigenproblem has real steps.
  const auto is_wanted = [&](char precision) {
    const char complex = precision == 's' ? 'c' : precision == 'd' ? 'z' : precision;
    return wanted.empty() || std::ranges::any_of(wanted, [&](const std::string& each) {
             return each[0] == precision || each[0] == complex;
           });
  };
  Programs programs;
  for (const char precision : precisions) {
    if (is_wanted(precision)) std::ranges::copy(all_programs(precision), std::back_inserter(programs));
  }
  std::erase_if(programs, [&](const auto& program) { return !supports(device, program.second); });
  if (programs.empty()) require(Route::no_fp64);

  station.kernels.compile(programs, Wish::Need::now);
  for (size_t done = 0; done < programs.size(); show_progress(++done, programs.size()))
    require(station.kernels.prepare({programs[done]}, programs[done].second, endless));
  fmt::print("{} programs are ready for {}, in {}\n", programs.size(), device.reported_name,
             kernel_cache_directory().string());
  return 0;
}

}  // namespace offblas
