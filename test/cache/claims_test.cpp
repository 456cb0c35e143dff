// An entry vouches only for the bytes that a call named, and a call costs no more as a program goes on.
#include <random>
#include <set>

#include "host_cache/resident/claims.hpp"
#include "test/cache/probe.hpp"

namespace offblas::test {
namespace {

using Gaps = CacheTest;

// A direct read pins its pages, which shows once, and fills them later, which does not.
TEST_F(Gaps, MayBeFilledByAReadThatIsInFlightDuringACall) {
  const Region wide(4 * mebibyte);
  const Matrix whole{wide.data, 1024, 512};
  const Matrix top{wide.data, 300, 512, 1024};
  const Matrix bottom{wide.data + 300, 724, 512, 1024};
  ASSERT_TRUE(becomes_resident(whole));
  for (const Matrix& next : {bottom, whole}) {
    double& element = whole.data[77 * 1024 + 400];  // Its page has elements of both blocks.
    element += 1;
    ASSERT_TRUE(use(top).is_right);
    write_unseen(whole, {&element, 1});
    EXPECT_TRUE(use(top).is_hit);
    EXPECT_TRUE(use(next).is_right);
    EXPECT_TRUE(use(next).is_hit);
  }
}

TEST_F(Gaps, AreNotReadOnceTheyAreOutOfReach) {
  const Region wide(4 * mebibyte);
  const Matrix top{wide.data, 512, 512, 1024};
  ASSERT_TRUE(becomes_resident(top));
  top.data[512] += 1;
  mprotect(top.data + 512, page, PROT_NONE);
  for (int round = 0; round < 3; ++round) EXPECT_TRUE(use(top).is_right);
}

using Costs = CacheTest;

TEST_F(Costs, ASlidingWindowUploadsNoMoreThanItself) {
  const Region series(24 * mebibyte);
  for (Index step = 0; step < 80; ++step) {
    const Matrix window{series.data + step * 64 * 512};
    const Index before = bytes_uploaded();
    for (int round = 0; round < 3; ++round) ASSERT_TRUE(use(window).is_right);
    ASSERT_LT(bytes_uploaded() - before, 2 * window.bytes() + 64 * 1024) << "at step " << step;
  }
  EXPECT_LE(cache_counts().resident_bytes, 48 * mebibyte);
}

Index bytes_read() {
  std::FILE* file = std::fopen("/proc/self/io", "re");
  long bytes = -1;
  EXPECT_EQ(std::fscanf(file, "rchar: %ld", &bytes), 1);
  std::fclose(file);
  return bytes;
}

TEST_F(Costs, AChangeDoesNotReadTheListOfManyMappingsEachTime) {
  const Region region;
  const Matrix a{region.data};
  ASSERT_TRUE(becomes_resident(a));
  constexpr Index mappings = 20000;
  const Region many(mappings * page);
  for (Index number = 0; number < mappings; number += 2)
    mprotect(many.data + number * page / 8, page, PROT_READ);
  const Index before = bytes_read();
  const Index uploaded = bytes_uploaded();
  constexpr Index changes = 200;
  for (Index change = 0; change < changes; ++change) {
    a.data[100000] += 1;
    ASSERT_TRUE(use(a).is_right);
  }
  constexpr Index line_bytes = 50;
  EXPECT_LT(bytes_read() - before, 10 * mappings * line_bytes);
  EXPECT_EQ(bytes_uploaded() - uploaded, changes * (page + a.cols * 8));
}

std::set<Index> bytes_of(const View& view) {
  std::set<Index> bytes;
  const Structure& structure = view.structure;
  for (Index col = view.window.cols.begin; col < view.window.cols.end; ++col) {
    const Range rows = intersection(view.window.rows, structure.stored_rows({col, col + 1}));
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Diagonal kind = row == col ? structure.diagonal : Diagonal::stored;
      const Index size = kind == Diagonal::unit ? 0 : kind == Diagonal::real ? 4 : 8;
      for (Index at = 0; at < size; ++at) bytes.insert(address_of(host_address(view.storage, row, col)) + at);
    }
  }
  return bytes;
}

TEST(Pattern, NamesTheBytesOfItsViewAndIncludesNoOthers) {
  std::mt19937 random(1);
  const auto below = [&](Index limit) { return static_cast<Index>(random() % limit); };
  const auto any_view = [&] {
    const Index n = 2 + below(4);
    View view =
        column_major(bytes_at(page + 8 * below(8)), Element::c32, n, n, 6 * (1 + below(2)) - below(2));
    const Index kind = below(8);
    if (kind == 0) view.storage.col_stride = n;
    if (kind == 1) view = below(2) == 0 ? lower(view) : unit(upper(view));
    if (kind == 2) view.structure = {below(3), 0, Mirror::conjugate, Diagonal::real};
    if (kind == 3) view = upper(view), view.storage.col_stride = 0, view.storage.growth = 1;
    if (kind == 4) view.window.cols = {0, 1}, view.storage.row_stride = below(2) == 0 ? 6 : -3;
    if (kind == 5)
      view.window.cols = {0, 2 * n}, view.storage.member_cols = n, view.storage.member_stride = 70 * below(2);
    return view;
  };
  int inclusions = 0;
  for (int round = 0; round < 5000; ++round) {
    const View outer = any_view();
    const View inner = any_view();
    const Pattern pattern(outer);
    std::set<Index> named;
    pattern.for_each_run({0, INT64_MAX}, [&](Range run) {
      for (Index at = run.begin; at < run.end; ++at) named.insert(at);
      return true;
    });
    ASSERT_EQ(named, bytes_of(outer)) << "in round " << round;
    if (!pattern.includes(Pattern(inner))) continue;
    ++inclusions;
    for (const Index at : bytes_of(inner))
      ASSERT_TRUE(named.contains(at) || !meet(pattern.extent(), {at, at + 1}));
  }
  EXPECT_GT(inclusions, 500);
}

}  // namespace
}  // namespace offblas::test
