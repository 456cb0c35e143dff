// Using host memory as a matrix on the device, and knowing exactly what the result must be.
#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "test/routines/libraries.hpp"

namespace offblas::test {

inline const Index page = getpagesize();
inline constexpr Index mebibyte = 1 << 20;

inline const CacheCounts& cache_counts() { return tested_record().device_uses[0].cache; }
inline Index bytes_uploaded() { return tested_record().device_uses[0].bytes_up; }

// Its elements are small whole numbers, so every sum is exact, and any stale element shows.
struct Matrix {
  double* data;
  int rows = 512;
  int cols = 512;
  int leading = rows;

  Index bytes() const { return (Index{cols - 1} * leading + rows) * 8; }
  std::span<double> elements() const { return {data, static_cast<size_t>(bytes() / 8)}; }
};

inline void fill(std::span<double> elements, Index seed) {
  for (double& element : elements) element = static_cast<double>(1 + seed++ % 1021);
}

struct Use {
  bool is_right;
  bool is_hit;
};

// Multiplies by a vector.
inline Use use(const Matrix& a, char trans = 'N') {
  using Gemv = void(const char*, const int*, const int*, const double*, const double*, const int*,
                    const double*, const int*, const double*, double*, const int*);
  static Gemv* const gemv = routine_of<Gemv>(tested_library(), "dgemv_");
  const bool plain = trans == 'N';
  std::vector<double> x(plain ? a.cols : a.rows);
  std::vector<double> y(plain ? a.rows : a.cols);
  fill(x, 0);
  const double one = 1;
  const double zero = 0;
  const int step = 1;
  const Index hits = cache_counts().hits;
  gemv(&trans, &a.rows, &a.cols, &one, a.data, &a.leading, x.data(), &step, &zero, y.data(), &step);
  for (Index j = 0; j < a.cols; ++j) {
    const double* column = a.data + j * a.leading;
    if (plain) {
      for (Index i = 0; i < a.rows; ++i) y[i] -= column[i] * x[j];
    } else {
      y[j] -= std::transform_reduce(x.begin(), x.end(), column, 0.0);
    }
  }
  return {std::ranges::count(y, 0.0) == std::ssize(y), cache_counts().hits > hits};
}

// y += x, on the device.
inline void add_into(std::span<double> y, const double* x) {
  using Axpy = void(const int*, const double*, const double*, const int*, double*, const int*);
  const int count = static_cast<int>(y.size());
  const double one = 1;
  const int step = 1;
  routine_of<Axpy>(tested_library(), "daxpy_")(&count, &one, x, &step, y.data(), &step);
}

// Two uses make it resident, and the third must find it.
inline testing::AssertionResult becomes_resident(const Matrix& a) {
  if (!use(a).is_right || !use(a).is_right) return testing::AssertionFailure() << "a wrong result";
  const Use third = use(a);
  const char* obstacle = cache_counts().obstacle.text();
  if (!third.is_hit)
    return testing::AssertionFailure() << "no hit: " << (obstacle != nullptr ? obstacle : "");
  return testing::AssertionResult(third.is_right);
}

// As a device would: the elements change, and the pages of `a` are armed again behind the library's back.
inline void write_unseen(const Matrix& a, std::span<double> elements) {
  for (double& element : elements) element += 1;
  const auto begin = reinterpret_cast<std::uint64_t>(a.data);
  constexpr std::uint64_t arms_what_matches = 1;
  std::array<std::uint64_t, 12> scan{sizeof scan, arms_what_matches, begin, begin + a.bytes()};
  const int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  EXPECT_GE(ioctl(page_map, _IOWR('f', 16, decltype(scan)), &scan), 0);
  close(page_map);
}

inline double* map_at(void* place, Index bytes, int flags = MAP_PRIVATE | MAP_ANONYMOUS, int file = -1) {
  void* memory =
      mmap(place, bytes, PROT_READ | PROT_WRITE, flags | (place != nullptr ? MAP_FIXED : 0), file, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return static_cast<double*>(memory);
}

// A filled mapping that starts on a huge page, with addresses kept free on both sides.
class Region {
 public:
  explicit Region(Index bytes = 2 * mebibyte, int advice = MADV_NOHUGEPAGE)
      : reserved_bytes_(bytes + 3 * alignment),
        reserved_(static_cast<std::byte*>(
            mmap(nullptr, reserved_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        data(map_at(reserved_ + 2 * alignment - reinterpret_cast<Index>(reserved_) % alignment, bytes)) {
    static Index regions = 0;
    madvise(data, bytes, advice);
    fill({data, static_cast<size_t>(bytes / 8)}, ++regions);
  }

  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { munmap(reserved_, reserved_bytes_); }

 private:
  static constexpr Index alignment = 2 * mebibyte;
  Index reserved_bytes_;
  std::byte* reserved_;

 public:
  double* const data;
};

// Every call of a test must run on the device, and no sample may find what tracking missed.
class CacheTest : public testing::Test {
 protected:
  void TearDown() override {
    witness_.expect_calls(1);
    EXPECT_EQ(cache_counts().mismatches, 0);
  }

 private:
  Witness witness_;
};

}  // namespace offblas::test
