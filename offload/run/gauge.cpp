// The work grows until it takes long enough to judge by, so a slow device takes no longer than a fast one.
#include "offload/run/gauge.hpp"

#include "core/blas/routines.hpp"
#include "core/cost.hpp"
#include "driver/spin.hpp"

namespace offblas {
namespace {

constexpr double enough_seconds = 4e-3;
constexpr Index link_bytes = 8 << 20;

// The first run also allocates and loads, and the others may be disturbed.
double best_seconds(Driver& driver, QueueId queue, auto&& enqueue) {
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 3 && (run < 2 || best < 10 * enough_seconds); ++run) {
    const auto start = std::chrono::steady_clock::now();
    enqueue();
    const auto is_over = [&, end = driver.mark(queue)] { return driver.has_passed(end); };
    poll_until(is_over, is_over);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

double time_a_product(Queue& queue, Types types, Index n, Index cols, Index depth) {
  Driver& driver = queue.device().driver();
  const Buffer factor(driver, n * n * size_of(types.input), true);
  const Buffer result(driver, n * cols * size_of(types.output));
  const View a = column_major(factor.id(), types.input, n, n, n);
  const Product op = product({one, cols_of(a, {0, depth}), block(a, {0, depth}, {0, cols})}, zero,
                             column_major(result.id(), types.output, n, cols, n));
  return best_seconds(driver, queue.id(), [&] { run(queue, op); });
}

// A square matrix times itself, or times a vector. Gives its rows and the seconds.
std::pair<Index, double> time_a_square(Queue& queue, Types types, bool is_gemm, Index most_bytes) {
  for (Index n = 128;; n *= 2) {
    const Index cols = is_gemm ? n : 1;
    const double seconds = time_a_product(queue, types, n, cols, n);
    const Index next_bytes = 4 * n * (n * size_of(types.input) + cols * size_of(types.output));
    if (seconds > enough_seconds || n == (is_gemm ? 2048 : 4096) || next_bytes > most_bytes)
      return {n, seconds};
  }
}

}  // namespace

double gauge_link(Device& device) {
  Driver& driver = device.driver();
  const Buffer buffer(driver, link_bytes);
  const auto close = [&](std::byte* ring) { driver.close_ring(ring, link_bytes); };
  const std::unique_ptr<std::byte, decltype(close)> ring(driver.open_ring(link_bytes), close);
  const Transfer upload{QueueId::first, Direction::up, buffer.id(), ring.get(), 0, link_bytes};
  return 2 * link_bytes /
         best_seconds(driver, upload.queue, [&] { driver.send(upload), driver.send(upload); });
}

double gauge_kernel(Device& device, Program program, Types types, Index most_bytes) {
  Queue queue(device, most_bytes / 2);
  const bool is_gemm = program == Program::gemm;
  const auto [n, seconds] = time_a_square(queue, types, is_gemm, most_bytes / 2);
  return (is_gemm ? real_product(types.input, n, n, n).flops()
                  : static_cast<double>(n * n * size_of(types.input))) /
         seconds;
}

// A shallow product's time is nearly all conversion.
Emulation::Rates gauge_emulation(Device& device, Types types, Index most_bytes) {
  Queue queue(device, most_bytes / 2);
  constexpr int moduli = Emulation::usual_moduli;
  queue.emulation(types.input) = Emulation{.least_moduli = moduli};
  const auto [n, seconds] = time_a_square(queue, types, true, most_bytes / 2);
  const double element_seconds =
      time_a_product(queue, types, n, n, n / 32) / real_product(types.input, n, n, n / 32).elements();
  const ProductSize size = real_product(types.input, n, n, n);
  const double multiplying = std::max(seconds - element_seconds * size.elements(), seconds / 4);
  return {0, moduli * size.flops() / multiplying, moduli / element_seconds};
}

}  // namespace offblas
