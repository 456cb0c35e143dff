// Owning a file descriptor in someone else's process.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace offblas {

class Descriptor {
 public:
  // A program that has closed a standard stream counts on its next open() getting that number.
  explicit Descriptor(long number) : number_(static_cast<int>(number)) {
    if (number_ >= 0 && number_ <= STDERR_FILENO)
      close(std::exchange(number_, fcntl(number_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
    file_ = file_at(number_);
  }

  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), file_(std::move(other.file_)) {}
  Descriptor& operator=(Descriptor&&) = delete;

  ~Descriptor() {
    if (get() >= 0) close(number_);
  }

  // Negative if there is none. A program may close every descriptor, and then use the number for its own
  // file.
  int get() const { return number_ >= 0 && file_at(number_) == file_ ? number_ : -1; }

  ino_t inode() const { return file_.second; }

 private:
  static std::pair<dev_t, ino_t> file_at(int number) {
    struct stat status {};
    fstat(number, &status);
    return {status.st_dev, status.st_ino};
  }

  int number_;
  std::pair<dev_t, ino_t> file_;
};

}  // namespace offblas
