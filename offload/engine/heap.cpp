// The engine's own operator new. The program's heap shrinks only from its top, and a small block of ours up
// there, even one that is free again and cached, would hold all below it. So small blocks come from mappings
// of our own.
#include <array>
#include <cstdlib>
#include <mutex>
#include <span>
#include <utility>

#include "offload/engine/cleared_in_children.hpp"

// A tool that watches or fails malloc defines this, to get every allocation.
extern "C" [[gnu::weak, gnu::visibility("default")]] const char offblas_allocates_by_malloc;

namespace offblas {
namespace {

// A block begins with one of these.
struct alignas(std::max_align_t) Header {
  size_t units;  // Its size, in headers.
  Header* next_free;
};

constexpr size_t most_units = 4096 / sizeof(Header);
constexpr size_t units_of_a_mapping = (256 << 10) / sizeof(Header);

struct Heap {
  Header* take(size_t units) {
    const std::lock_guard lock(mutex);
    if (Header*& first = free_blocks[units]; first != nullptr) return std::exchange(first, first->next_free);
    if (unused.size() < units) {
      void* mapping = mmap(nullptr, units_of_a_mapping * sizeof(Header), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (mapping == MAP_FAILED) return nullptr;
      unused = {static_cast<Header*>(mapping), units_of_a_mapping};
    }
    return std::exchange(unused, unused.subspan(units)).data();
  }

  void give_back(Header* block) {
    const std::lock_guard lock(mutex);
    block->next_free = std::exchange(free_blocks[block->units], block);
  }

  std::mutex mutex;
  std::array<Header*, most_units + 1> free_blocks{};
  std::span<Header> unused;
};

bool is_small(size_t units) { return units <= most_units && &offblas_allocates_by_malloc == nullptr; }

}  // namespace
}  // namespace offblas

void* operator new(size_t bytes) {
  using namespace offblas;
  if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
  const size_t units = 1 + (bytes + sizeof(Header) - 1) / sizeof(Header);
  auto* block = is_small(units) ? cleared_in_children<Heap>().take(units)
                                : static_cast<Header*>(std::malloc(units * sizeof(Header)));
  if (block == nullptr) throw std::bad_alloc();
  block->units = units;
  return block + 1;
}

void operator delete(void* memory) noexcept {
  using namespace offblas;
  if (memory == nullptr) return;
  Header* block = static_cast<Header*>(memory) - 1;
  is_small(block->units) ? cleared_in_children<Heap>().give_back(block) : std::free(block);
}

void operator delete(void* memory, size_t /*bytes*/) noexcept { operator delete(memory); }
