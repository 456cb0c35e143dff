// write_sources DIRECTORY VENDOR ARCHITECTURE: writes every program as a GPU of that kind would get it.
#include <fstream>

#include "core/program_names.hpp"
#include "core/untyped.hpp"
#include "driver/idle_driver.hpp"

namespace offblas {
namespace {

struct Scribe final : IdleDriver {
  using IdleDriver::IdleDriver;

  std::vector<BuiltKernel> build(const std::string& /*label*/, const std::string& source) override {
    std::ofstream(path) << source;
    return {};
  }

  std::string path;
};

void write_sources(const std::string& directory, const std::string& vendor, const std::string& architecture) {
  const int capability = architecture.starts_with("sm_") ? std::stoi(architecture.substr(3)) : 0;
  Scribe scribe({.identity = {"", architecture, vendor, "gpu"}, .limits = {256, 48 << 10, capability}});
  Device device(scribe, shipped_sources());
  for (const Recipe& recipe : recipes) {
    const Program program = recipe.program;
    for (const char letter : precisions_of(program)) {
      scribe.path = directory + '/' + std::string(recipe.name) + '_' + letter + ".cl";
      device.kernels(program, {element_lettered(letter), element_lettered(letter)});
    }
  }
}

}  // namespace
}  // namespace offblas

int main(int count, char** arguments) {
  if (count != 4) return 2;
  offblas::write_sources(arguments[1], arguments[2], arguments[3]);
}
