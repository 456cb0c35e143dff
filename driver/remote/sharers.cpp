// Each locks one byte of an empty file that is named for the user and the card. The kernel frees it at the
// end.
#include "driver/remote/sharers.hpp"

#include <fmt/format.h>

namespace offblas {
namespace {

constexpr off_t most_sharers = 1024;

flock lock_of(off_t first, off_t count) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
}

// Of other processes. The kernel names any one of them, so the rest lie to its two sides.
int locks_between(int file, off_t first, off_t end) {
  flock found = lock_of(first, end - first);
  if (first >= end || fcntl(file, F_GETLK, &found) != 0 || found.l_type == F_UNLCK || found.l_len != 1)
    return 0;
  return 1 + locks_between(file, first, found.l_start) + locks_between(file, found.l_start + 1, end);
}

}  // namespace

Sharers::Sharers(const std::string& card)
    : file_(card.empty() ? -1
                         : open(fmt::format("/dev/shm/offblas-{}-{}", geteuid(), card).c_str(),
                                O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  struct stat status {};
  if (fstat(file_.get(), &status) != 0 || status.st_uid != geteuid()) return;
  for (off_t slot = 0; slot < most_sharers && !is_counted_; ++slot) {
    flock lock = lock_of(slot, 1);
    is_counted_ = fcntl(file_.get(), F_SETLK, &lock) == 0;
  }
}

std::optional<int> Sharers::count() const {
  if (!is_counted_) return {};
  return 1 + locks_between(file_.get(), 0, most_sharers);
}

}  // namespace offblas
