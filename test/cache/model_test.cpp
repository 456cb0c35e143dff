// Seeded sequences of everything that a program can do to its memory, with every result checked.
#include <sys/wait.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "host_cache/extent.hpp"
#include "host_cache/resident/write_tracker.hpp"
#include "test/cache/probe.hpp"

namespace offblas::test {
namespace {

constexpr Index arena_bytes = 2 * mebibyte;
constexpr Index arena_elements = arena_bytes / 8;

class Model : public CacheTest {
 protected:
  Index below(Index limit) { return static_cast<Index>(random_() % limit); }
  double value() { return static_cast<double>(below(100000)); }
  double* element_of(double* arena) { return arena + below(arena_elements); }

  std::span<double> pages_of(double* arena) {
    const Index first = below(arena_bytes / page);
    const Index count = 1 + below(std::min(arena_bytes / page - first, below(4) == 0 ? Index{512} : 4));
    return {arena + first * page / 8, static_cast<size_t>(count * page / 8)};
  }

  // They overlap, and few enough that each comes back.
  Matrix view_of(double* arena) {
    const auto views = std::to_array<Matrix>({{arena, 512, 256},
                                              {arena + 77, 300, 500},
                                              {arena + 120001, 512, 257},
                                              {arena + 5, 260, 505, 512},
                                              {arena + 131072, 256, 512}});
    return views.at(below(views.size()));
  }

  void multiply(double* arena) {
    const Use next = use(view_of(arena), "NT"[below(2)]);
    stale_ += next.is_right ? 0 : 1;
    hits_ += next.is_hit ? 1 : 0;
  }

  void read_into(double* arena) {
    const double sent = value();
    ASSERT_EQ(pwrite(file_, &sent, 8, 8 * below(arena_elements)), 8);  // Shows wherever the file is mapped.
    ASSERT_EQ(pread(file_, element_of(arena), 8, 8 * below(arena_elements)), 8);
  }

  // A direct read into the gap after a column: its page is pinned, which counts as a write, before a call,
  // and filled, which does not, after it.
  void read_directly_during_a_call(double* arena) {
    const Matrix block{arena + 5, 260, 505, 512};
    double* column = arena + 512 * (1 + below(500));
    double& element = column[265 + below(247)];
    element = value();
    const Use next = use(block);
    stale_ += next.is_right ? 0 : 1;
    // Only a page that the call has armed can be written unseen.
    const Range bytes = Range{0, page}.shifted(address_of(column));
    if (scanner_.changes(bytes) != std::vector<Range>()) return;
    write_unseen({column, 512, 1}, {&element, 1});
    ++direct_reads_;
  }

  void remap(double* arena) {
    const auto pages = pages_of(arena);
    const auto bytes = static_cast<Index>(pages.size_bytes());
    const Index kind = below(8);
    if (kind == 0) map_at(pages.data(), bytes, below(2) == 0 ? MAP_SHARED : MAP_PRIVATE, file_);
    if (kind == 1) map_at(pages.data(), bytes, MAP_SHARED | MAP_ANONYMOUS);
    if (kind == 2) map_at(pages.data(), bytes);
    if (kind < 3) return;
    map_at(arena, arena_bytes);
    if (kind == 3) madvise(arena, arena_bytes, MADV_HUGEPAGE);
    if (kind < 7) fill({arena, arena_elements}, below(1000));
  }

  void move_a_page(double* from, double* to) {
    double* source = pages_of(from).data();
    double* target = pages_of(to).data();
    if (source == target) return;
    // The hole stays mapped: nothing else may land in it.
    if (mremap(source, page, page, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, target) != target)
      return;
    ++moves_;
  }

  void write_in_a_child(double* arena) {
    double* place = element_of(arena);
    const double written = value();
    if (fork() == 0) _exit((*place = written) < 0 ? 1 : 0);
    wait(nullptr);
  }

  void step() {
    const Index which = below(3);
    double* arena = which == 2 ? heap_.data() : regions_.at(which).data;
    double* mapped = regions_.at(which % 2).data;
    const Index kind = below(1000);
    if (kind < 220) return multiply(arena);
    if (kind < 223) return add_into(std::span(element_of(arena), 1), std::array{value()}.data());
    if (kind < 240) return static_cast<void>(*element_of(arena) = value());
    if (kind < 245) return std::thread([&] { *element_of(arena) = value(); }).join();
    if (kind < 255) return read_into(arena);
    if (kind < 258) return fill(pages_of(mapped), below(1000));
    if (kind < 264) return remap(mapped);
    if (kind < 266) return move_a_page(regions_.at(below(2)).data, mapped);
    if (kind < 267) return write_in_a_child(mapped);
    if (kind < 269) {
      heap_ = {};
      heap_.shrink_to_fit();
      return heap_.assign(arena_elements, value());
    }
    if (kind < 275) {
      const auto pages = pages_of(mapped);
      return static_cast<void>(madvise(pages.data(), pages.size_bytes(), MADV_DONTNEED));
    }
    if (kind < 278) return read_directly_during_a_call(mapped);
    // The rest must not cost a hit: loads, and stores to memory that no view has.
    if (kind < 640) return static_cast<void>(*static_cast<volatile double*>(element_of(arena)));
    *element_of(regions_[2].data) = value();
  }

  std::mt19937_64 random_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
  std::array<Region, 3> regions_;
  std::vector<double> heap_ = std::vector<double>(arena_elements);
  int file_ = memfd_create("model", MFD_CLOEXEC);
  WriteTracker scanner_;
  Index hits_ = 0;
  Index stale_ = 0;
  Index moves_ = 0;
  Index direct_reads_ = 0;
};

TEST_F(Model, NoHitIsStale) {
  ASSERT_EQ(ftruncate(file_, arena_bytes), 0);
  constexpr int operations = 110000;
  for (int operation = 0; operation < operations; ++operation) {
    step();
    ASSERT_EQ(stale_ + cache_counts().mismatches, 0) << "at operation " << operation;
  }
  std::printf("%d operations, %ld hits, %ld pages moved\n", operations, hits_, moves_);
  EXPECT_GT(hits_, 5000);
  EXPECT_GT(moves_, 50);
  EXPECT_GT(direct_reads_, 50);
}

}  // namespace
}  // namespace offblas::test
