// It is laid out as an image is, so the staging copy serves both ways.
#include "host_cache/staging/backup.hpp"

#include <sys/mman.h>

#include "host_cache/extent.hpp"

namespace offblas {

Backup::Backup(const View& view, CopyPool& copiers)
    : copiers_(copiers), layout_(view), memory_(nullptr, std::free) {
  const Index alignment = layout_.bytes() >= huge_page ? huge_page : 256;
  const Index bytes = round_up(layout_.bytes(), alignment);
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, bytes)));
  if (memory_ == nullptr) throw std::bad_alloc();
  if (alignment == huge_page) madvise(memory_.get(), bytes, MADV_HUGEPAGE);
  copy(Direction::up);
}

void Backup::copy(Direction direction) {
  const Piece whole{&layout_, BufferId::none, layout_.box.cols, {0, layout_.line_length()}};
  copiers_.start(whole, memory_.get(), direction, layout_.bytes(), copying_);
}

void Backup::restore() {
  copy(Direction::down);
  wait();
}

}  // namespace offblas
