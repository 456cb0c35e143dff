// Locks, letters and mappings.
#include "driver/remote/protocol.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <system_error>

namespace offblas {
namespace {

flock lock_of(Party party, short kind) {
  return {.l_type = kind, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(party), .l_len = 1};
}

}  // namespace

// By number, since a process that shares its parent's memory calls this: the library's would look at the
// parent's thread.
bool take_lock(int file, Party party, bool waits) {
  flock lock = lock_of(party, F_WRLCK);
  return TEMP_FAILURE_RETRY(syscall(SYS_fcntl, file, waits ? F_SETLKW : F_SETLK, &lock)) == 0;
}

void release_lock(int file, Party party) {
  flock lock = lock_of(party, F_UNLCK);
  fcntl(file, F_SETLK, &lock);
}

std::optional<pid_t> holder_of_lock(int file, Party party) {
  flock lock = lock_of(party, F_WRLCK);
  if (fcntl(file, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return {};
  return lock.l_pid;
}

// Past RLIMIT_FSIZE, the kernel would send a signal too.
void extend_file(int file, Index bytes) {
  struct stat status {};
  if (fstat(file, &status) == 0 && status.st_size >= bytes) return;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  errno = EFBIG;
  if (static_cast<rlim_t>(bytes) > limit.rlim_cur || ftruncate(file, bytes) != 0)
    throw std::system_error(errno, std::generic_category(), "making shared memory");
}

void Letter::write(std::string_view text) {
  if (text.size() > text_.size())
    throw std::length_error("a letter between a program and its worker is too long");
  size_ = text.copy(text_.data(), text.size());
}

SharedMemory::SharedMemory(int file, Index offset, Index bytes, int flags) : bytes_(bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | flags, file, offset);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mapping shared memory");
  madvise(memory, bytes, MADV_DONTFORK);
  memory_ = static_cast<std::byte*>(memory);
}

SharedMemory::~SharedMemory() {
  if (memory_ != nullptr) munmap(memory_, bytes_);
}

}  // namespace offblas
