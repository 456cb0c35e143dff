// The program's own memory management works as it did, however many operands have been resident.
#include "host_cache/resident/memory_map.hpp"
#include "test/cache/probe.hpp"

namespace offblas::test {
namespace {

class Allocator : public CacheTest {
 protected:
  static void expect_mappings_to_grow() {
    constexpr Index bytes = 8 * mebibyte;
    double* memory = map_at(nullptr, bytes);
    fill({memory, bytes / 8}, 3);
    ASSERT_TRUE(becomes_resident({memory + 200001}));  // A block, well inside.
    void* grown = mremap(memory, bytes, 4 * bytes, MREMAP_MAYMOVE);
    ASSERT_NE(grown, MAP_FAILED) << std::strerror(errno);
    EXPECT_EQ(static_cast<double*>(grown)[1021], 4);
    EXPECT_TRUE(becomes_resident({static_cast<double*>(grown) + 200001}));
    munmap(grown, 4 * bytes);
  }

  // Operands at ever new addresses, in blocks that come and go through realloc.
  static void pass_through(Index operands) {
    const size_t mappings = read_memory_map().size();
    std::array<double*, 100> blocks{};
    for (Index operand = 0; operand < operands; ++operand) {
      double*& block = blocks.at(operand % blocks.size());
      const Matrix shape{nullptr, 512, 256};
      const Index offset = operand / std::ssize(blocks) + 1;
      const bool is_new = block == nullptr;
      auto* moved = static_cast<double*>(std::realloc(block, shape.bytes() + 8 * offset));
      ASSERT_NE(moved, nullptr);
      block = moved;
      if (is_new) fill({block, 512 * 256}, 0);
      block[512 * 256 + offset - 1] = 7;
      ASSERT_EQ(block[1021], 1);
      const Matrix a{block + offset, shape.rows, shape.cols};
      ASSERT_TRUE(becomes_resident(a)) << "operand " << operand;
    }
    for (double* block : blocks) std::free(block);
    EXPECT_LT(read_memory_map().size(), mappings + 200);
  }
};

TEST_F(Allocator, WorksAfterAThousandOperands) {
  expect_mappings_to_grow();
  pass_through(1000);
  expect_mappings_to_grow();
}

TEST_F(Allocator, WorksAfterAHundredThousandOperands) {
  expect_mappings_to_grow();
  pass_through(100000);
  expect_mappings_to_grow();
}

}  // namespace
}  // namespace offblas::test
