// Each way of changing memory: first a hit, then the change, then a result that must show it.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <deque>
#include <thread>

#include "host_cache/resident/write_tracker.hpp"
#include "test/cache/probe.hpp"

namespace offblas::test {
namespace {

class Change : public CacheTest {
 protected:
  void SetUp() override { ASSERT_TRUE(becomes_resident(a)); }

  void expect_it_seen() const {
    const Use next = use(a);
    EXPECT_TRUE(next.is_right);
    EXPECT_FALSE(next.is_hit);
  }

  Region region;
  Matrix a{region.data};
};

TEST_F(Change, AStoreUploadsOnlyItsPage) {
  a.data[100000] += 1;
  const Index before = bytes_uploaded();
  expect_it_seen();
  EXPECT_EQ(bytes_uploaded() - before, page + a.cols * 8);
  EXPECT_TRUE(use(a).is_hit);
  a.data[100000] += 1;
  expect_it_seen();
}

TEST_F(Change, StoresToEveryOtherPage) {
  for (Index i = 0; i < a.bytes() / 8; i += 2 * page / 8) a.data[i] += 1;
  const Index before = bytes_uploaded();
  expect_it_seen();
  EXPECT_EQ(bytes_uploaded() - before, a.bytes() / 2 + a.cols * 8);
}

TEST_F(Change, AStoreFromAnotherThread) {
  std::thread([&] { a.data[777] += 1; }).join();
  expect_it_seen();
}

TEST_F(Change, AReadFromAPipe) {
  std::array<int, 2> ends{};
  const double value = 5000;
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], &value, 8), 8);
  ASSERT_EQ(read(ends[0], &a.data[4321], 8), 8);
  expect_it_seen();
}

TEST_F(Change, AWriteThroughProcSelfMem) {
  const double value = 5000;
  ASSERT_EQ(
      pwrite(open("/proc/self/mem", O_WRONLY | O_CLOEXEC), &value, 8, reinterpret_cast<off_t>(&a.data[4321])),
      8);
  expect_it_seen();
}

TEST_F(Change, ABlasCallThatWritesIt) {
  const std::vector<double> ones(100, 1);
  add_into({a.data + 5000, 100}, ones.data());
  expect_it_seen();
}

TEST_F(Change, ADroppedPage) {
  madvise(a.data + page, page, MADV_DONTNEED);
  expect_it_seen();
}

TEST_F(Change, ADroppedPageThatIsReadAgain) {
  madvise(a.data + page, page, MADV_DONTNEED);
  ASSERT_EQ(*static_cast<volatile double*>(a.data + page), 0);
  expect_it_seen();
}

TEST_F(Change, ANewMappingThatIsNeverTouched) {
  map_at(a.data, a.bytes());
  expect_it_seen();
}

TEST_F(Change, AnotherResidentMovedOntoIt) {
  const Region other;
  ASSERT_TRUE(becomes_resident({other.data}));
  ASSERT_EQ(mremap(other.data, a.bytes(), a.bytes(), MREMAP_MAYMOVE | MREMAP_FIXED, a.data), a.data);
  expect_it_seen();
}

TEST_F(Change, AFileMappedOverItAndThenWritten) {
  for (const int sharing : {MAP_SHARED, MAP_PRIVATE}) {
    const int file = memfd_create("matrix", MFD_CLOEXEC);
    ASSERT_EQ(ftruncate(file, a.bytes()), 0);
    map_at(a.data, a.bytes(), sharing, file);
    for (const double value : {1, 2, 3, 4}) {
      expect_it_seen();
      ASSERT_EQ(pwrite(file, &value, 8, 80000), 8);
    }
    EXPECT_NE(std::strstr(cache_counts().obstacle.text(), "mapped file"), nullptr);
  }
}

TEST_F(Change, SharedMemoryThatAChildWrites) {
  map_at(a.data, a.bytes(), MAP_SHARED | MAP_ANONYMOUS);
  for (int round = 0; round < 4; ++round) {
    expect_it_seen();
    if (fork() == 0) _exit(static_cast<int>(a.data[9999] += 1));
    wait(nullptr);
  }
}

TEST_F(Change, AForkedChildNeitherUsesNorDisturbsIt) {
  if (fork() == 0) {
    a.data[9999] += 1;
    const Use childs = use(a);
    _exit(childs.is_right && !childs.is_hit ? 0 : 1);
  }
  int status = -1;
  wait(&status);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(use(a).is_hit);
  a.data[9999] += 2;
  expect_it_seen();
}

TEST_F(Change, ThenAnOverlappingOperandIsArmed) {
  const Region wide(4 * mebibyte);
  const Matrix first{wide.data};
  ASSERT_TRUE(becomes_resident(first));
  first.data[200000] += 1;
  ASSERT_TRUE(becomes_resident({wide.data + 150000}));
  EXPECT_TRUE(use(first).is_right);
}

TEST_F(Change, TheBytesAtItsUnalignedEnds) {
  const Region wide(4 * mebibyte);
  const Matrix b{wide.data + 3};
  ASSERT_TRUE(becomes_resident(b));
  b.elements().front() += 1;
  b.elements().back() += 1;
  EXPECT_TRUE(use(b).is_right);
}

TEST_F(Change, HugePagesThatAreSplitOrDropped) {
  const Region huge(4 * mebibyte, MADV_HUGEPAGE);
  const Matrix b{huge.data, 512, 1024};
  ASSERT_TRUE(becomes_resident(b));
  b.data[1000] += 1;
  EXPECT_TRUE(use(b).is_right);
  ASSERT_TRUE(use(b).is_hit);
  madvise(b.data + 2 * mebibyte / 8, 2 * mebibyte, MADV_DONTNEED);
  EXPECT_TRUE(use(b).is_right);
}

TEST_F(Change, FreeAndMalloc) {
  for (Index round = 0; round < 6; ++round) {  // The first comes from mmap, and later ones from the heap.
    std::vector<double> memory(512 * 512);
    fill(memory, round);
    ASSERT_TRUE(becomes_resident({memory.data()}));
  }
}

TEST_F(Change, TheHeapShrinksAndGrows) {
  const Matrix b{static_cast<double*>(sbrk(2 * mebibyte))};
  fill(b.elements(), 1);
  ASSERT_TRUE(becomes_resident(b));
  ASSERT_EQ(sbrk(0), b.data + 2 * mebibyte / 8) << "malloc has grown the heap meanwhile";
  sbrk(-2 * mebibyte);
  sbrk(2 * mebibyte);
  EXPECT_TRUE(use(b).is_right);
}

using Residence = Change;

TEST_F(Residence, ServesTransposesBlocksAndOtherShapes) {
  const Index before = bytes_uploaded();
  for (const Matrix& view : {a, Matrix{a.data + 513, 301, 400, 512}, Matrix{a.data + 1, 1023, 255}}) {
    for (const char trans : {'N', 'T'}) {
      const Use next = use(view, trans);
      EXPECT_TRUE(next.is_right && next.is_hit);
    }
  }
  EXPECT_LT(bytes_uploaded() - before, 32 << 10);
}

void expect_interleaved_blocks_joined(double* data) {
  const Matrix top{data, 512, 512, 1024};
  ASSERT_TRUE(becomes_resident(top));
  const Matrix bottom{data + 512, 512, 512, 1024};
  ASSERT_TRUE(becomes_resident(bottom));
  EXPECT_TRUE(use(top).is_right);  // Only its own call may upload it into the joined entry.
  for (const Matrix& block : {top, bottom, top}) EXPECT_TRUE(use(block).is_hit);
}

TEST_F(Residence, JoinsBlocksThatInterleave) { expect_interleaved_blocks_joined(Region(4 * mebibyte).data); }

TEST_F(Residence, JoinsNoBlockThatHasBeenFreed) {
  const Region wide(6 * mebibyte);
  double* end_of_blocks = wide.data + 4 * mebibyte / 8;
  ASSERT_TRUE(becomes_resident({end_of_blocks - 2}));
  fill({map_at(wide.data, 6 * mebibyte), end_of_blocks}, 5);
  mprotect(end_of_blocks, 2 * mebibyte, PROT_NONE);
  expect_interleaved_blocks_joined(wide.data);
}

TEST_F(Residence, NeverReadsBetweenTwoArraysThatPassForAMatrix) {
  const Region wide(6 * mebibyte);
  mprotect(wide.data + mebibyte / 8, 4 * mebibyte, PROT_NONE);
  for (int round = 0; round < 3; ++round)
    EXPECT_TRUE(use({wide.data, mebibyte / 8, 2, 5 * mebibyte / 8}).is_right);
}

TEST_F(Residence, LeavesAloneWhatTheProgramItselfTracks) {
  const Region other;
  ASSERT_TRUE(becomes_resident({other.data}));
  map_at(other.data, a.bytes());
  fill(Matrix{other.data}.elements(), 77);
  const WriteTracker programs;
  const Range pages = Range{0, a.bytes()}.shifted(reinterpret_cast<Index>(other.data));
  ASSERT_TRUE(programs.watch(pages) && programs.arm(pages));
  for (int round = 0; round < 4; ++round) EXPECT_FALSE(use({other.data}).is_hit);
  EXPECT_EQ(programs.changes(pages), std::vector<Range>());
}

// To a scan, one that has never been touched looks like one that the kernel is moving.
TEST(WriteTracker, DoesNotTakeAPageThatIsAwayForChanged) {
  const Region region;
  const Range pages = Range{0, 8 * page}.shifted(reinterpret_cast<Index>(region.data));
  madvise(region.data + page / 8, 4 * page, MADV_DONTNEED);
  const WriteTracker tracker;
  ASSERT_TRUE(tracker.watch(pages) && tracker.arm(pages));
  region.data[2 * page / 8] = 1;
  EXPECT_EQ(tracker.changes(pages), std::vector{(Range{2 * page, 3 * page}.shifted(pages.begin))});
}

TEST_F(Residence, IsNeverOnAStack) {
  const auto on_the_stack = [] {
    std::array<double, 512 * 300> memory{};
    for (int round = 0; round < 4; ++round) EXPECT_FALSE(use({memory.data(), 512, 300}).is_hit);
  };
  on_the_stack();
  std::thread(on_the_stack).join();
}

TEST_F(Residence, IsSharedByThreads) {
  const Index before = cache_counts().hits;
  std::deque<std::jthread> threads;
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&] {
      for (int round = 0; round < 20; ++round) EXPECT_TRUE(use(a, "NT"[round % 2]).is_right);
    });
  }
  threads.clear();
  EXPECT_EQ(cache_counts().hits - before, 160);
}

TEST_F(Residence, EndsWhenTheMemoryIsUnmapped) {
  const Index before = cache_counts().resident_bytes;
  munmap(a.data, a.bytes());
  for (int wait = 0; wait < 600 && cache_counts().resident_bytes > before - a.bytes(); ++wait) usleep(100000);
  EXPECT_LE(cache_counts().resident_bytes, before - a.bytes());
}

// CTest sets a cap of 64 MiB, a quarter of it for scratch.
TEST_F(Residence, GoesToTheMostRecentlyUsedWithinTheCap) {
  std::deque<Region> others;
  for (int count = 0; count < 30; ++count) {
    ASSERT_TRUE(becomes_resident({others.emplace_back().data}));
    ASSERT_TRUE(use(a).is_hit);
  }
  EXPECT_TRUE(use({others[20].data}).is_hit);
  EXPECT_FALSE(use({others[0].data}).is_hit);
  EXPECT_LE(tested_record().device_uses[0].peak_device_bytes, 64 * mebibyte);
}

}  // namespace
}  // namespace offblas::test
