// Prints the gains that the model expects of several GPUs, from rates that were measured on one.
#include <fmt/format.h>

#include <vector>

#include "offload/run/sharing.hpp"

int main() {
  using namespace offblas;
  // An H100's, with the speed at which 16 cores stage their memory. The last is FP64 at a GeForce card's
  // pace.
  constexpr double latency = 2.9e-5;
  constexpr double staging = 35e9;
  constexpr double memory = 2.94e12;
  fmt::print("| dgemm | n | 1 GPU, s | 2 | 4 | 8 |\n|---|---|---|---|---|---|\n");
  for (const auto& [name, rate] :
       {std::pair{"Native", 59.2e12}, {"Emulated", 47.4e12}, {"At 1/64", 59.2e12 / 64}}) {
    const std::vector devices(most_devices, DeviceRates{latency, staging, memory, rate});
    for (const Index n : {8192, 32768, 65536}) {
      const auto matrix = [&](int number) {
        return column_major(static_cast<BufferId>(number), Element::f64, n, n, n);
      };
      const auto seconds = [&](size_t count) {
        return share(product({one, matrix(1), matrix(2)}, zero, matrix(3)), std::span(devices).first(count))
            .seconds;
      };
      fmt::print("| {} | {} | {:.3g} | {:.1f}x | {:.1f}x | {:.1f}x |\n", name, n, seconds(1),
                 seconds(1) / seconds(2), seconds(1) / seconds(4), seconds(1) / seconds(8));
    }
  }
  return 0;
}
