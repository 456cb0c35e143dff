// It is laid out as an image is, so the staging copy serves both ways.
#include "host_cache/staging/backup.hpp"

namespace offblas {

Backup::Backup(const View& view, CopyPool& copiers)
    : copiers_(copiers), layout_(view), memory_(allocate_large_block(layout_.bytes())) {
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
