// The library's own time for a shape is measured first. The threads then have to keep ahead of it, which they
// do not where the cores are busy.
#include "netlib_api/long_copy.hpp"

#include <bit>
#include <climits>
#include <utility>

#include "netlib_api/stopwatch.hpp"

namespace offblas {
namespace {

constexpr double sampled_seconds = 2e-3;
constexpr double least_seconds_of_a_call = 8e-6;

// How far the threads may fall behind: at first, and once they have gained that much.
constexpr double first_credit_seconds = 8e-3;
constexpr double most_credit_seconds = 50e-3;

// After they have, the library gets calls worth this long, and twice that the next time.
constexpr double first_pause_seconds = 0.25;

// One thread's run of copies of one shape.
struct Series {
  std::array<Index, 3> shape{};
  double serial_seconds = 0;
  double serial_rows = 0;
  double seconds_to_sample = sampled_seconds;
  double credit_seconds = first_credit_seconds;
  double pause_seconds = first_pause_seconds;
};

[[gnu::tls_model("initial-exec")]] thread_local constinit Series series;

// What the user allows the BLAS.
int allowed_threads(const Binding& binding) {
  const int threads = binding.thread_count != nullptr ? binding.thread_count() : 0;
  return threads > 0 ? threads : this_process().settings.openmp_threads.value_or(INT_MAX);
}

// The first copy of a shape may take the page faults of a whole matrix, so its time says nothing of the
// others. The threads get it if they were ahead with the last shape.
bool begin_series(const Binding& binding, const Map& op, Forward serially) {
  series.serial_seconds = series.serial_rows = 0;
  series.seconds_to_sample = std::max(series.seconds_to_sample, sampled_seconds);
  const bool were_ahead = std::exchange(series.credit_seconds, first_credit_seconds) > first_credit_seconds;
  const int threads = were_ahead ? allowed_threads(binding) : 1;
  if (threads > 1 && engine() != nullptr && engine()->copy(op, threads)) return true;
  serially.function(serially.state);
  return false;
}

}  // namespace

bool copy_long(const Binding& binding, const Map& op, Forward serially) {
  const auto rows = static_cast<double>(op.y.rows());
  const std::array shape{static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(op.y.rows()))),
                         op.x.storage.row_stride, op.y.storage.row_stride};
  if (std::exchange(series.shape, shape) != shape) return begin_series(binding, op, serially);
  const double expected =
      series.seconds_to_sample > 0 ? 0 : rows * series.serial_seconds / series.serial_rows;
  const int threads = expected >= least_seconds_of_a_call ? allowed_threads(binding) : 1;
  if (threads > 1 && engine() != nullptr) {
    const std::optional<double> seconds = engine()->copy(op, threads);
    if (seconds)
      series.credit_seconds = std::min(series.credit_seconds + expected - *seconds, most_credit_seconds);
    if (!seconds || series.credit_seconds < 0)
      series = {.shape = shape,
                .seconds_to_sample = series.pause_seconds,
                .pause_seconds = 2 * series.pause_seconds};
    if (seconds) return true;
  }

  const double start = seconds_now();
  serially.function(serially.state);
  const double seconds = seconds_now() - start;
  series.serial_seconds += seconds;
  series.serial_rows += rows;
  series.seconds_to_sample = std::max(series.seconds_to_sample - seconds, 0.0);
  return false;
}

}  // namespace offblas
