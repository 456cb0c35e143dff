// The system calls, and what counts as proof.
#include "host_cache/resident/write_tracker.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <span>
#include <utility>

#include "host_cache/extent.hpp"

namespace offblas {
namespace {

// The interface of Linux 6.7, which the headers of older systems lack.
constexpr int only_in_user_mode = 1;
constexpr __u64 protects_unpopulated = 1 << 13;
constexpr __u64 resolves_by_itself = 1 << 15;
constexpr __u64 fails_unless_watched = 2;
enum Category : __u64 { watched = 1, written = 2, of_a_file = 4, present = 8, away = 16, huge = 64 };

struct Region {
  Index begin, end;
  __u64 categories;
};

struct Scan {
  Scan(Range pages, std::span<Region> found, __u64 wanted, __u64 unwanted)
      : begin(pages.begin),
        end(pages.end),
        regions(address_of(found.data())),
        capacity(found.size()),
        inverted(unwanted),
        required(wanted | unwanted),
        reported(required | present | huge) {}

  __u64 size = sizeof(Scan);
  __u64 flags = fails_unless_watched;
  Index begin, end, reached = 0, regions;
  __u64 capacity, most_pages = 0, inverted, required, any_of = 0, reported;
};

constexpr unsigned long pagemap_scan = _IOWR('f', 16, Scan);

uffdio_range range_of(Range pages) {
  return {static_cast<__u64>(pages.begin), static_cast<__u64>(pages.size())};
}

int control(const Descriptor& file, unsigned long request, void* argument) {
  return ioctl(file.get(), request, argument);
}

}  // namespace

WriteTracker::WriteTracker()
    : faults_(syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | only_in_user_mode)),
      page_map_(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) {
  uffdio_api api{UFFD_API, protects_unpopulated | resolves_by_itself};
  if (control(faults_, UFFDIO_API, &api) != 0) {
    obstacle_ = errno == EBADF ? "userfaultfd is refused, as it is by Docker's default seccomp profile"
                               : "write tracking needs Linux 6.7 or later, and 6.10 on Arm";
  } else if (!passes_self_test()) {
    obstacle_ = "write tracking fails its self-test, or /proc/self/pagemap cannot be read";
  }
}

bool WriteTracker::passes_self_test() const {
  const Index page = getpagesize();
  // The outer two pages are left out of reach, so that the others merge with no mapping of the program.
  void* memory = mmap(nullptr, 6 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return false;
  const auto pages = [&](Index first, Index end) {
    return Range{first * page, end * page}.shifted(address_of(memory));
  };
  const auto place = [&](Index number) { return bytes_at(pages(number, number).begin); };
  const auto finds = [&](const std::vector<Range>& expected) { return changes(pages(1, 5)) == expected; };
  const auto map = [&](Index first, Index count) {
    return mmap(place(first), count * page, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) != MAP_FAILED;
  };
  bool passes = map(1, 4) && watch(pages(1, 5)) && arm(pages(1, 5)) && finds({});
  if (passes) *static_cast<volatile std::byte*>(place(2)) = std::byte{1};
  passes = passes && finds({pages(2, 3)}) && madvise(place(4), page, MADV_DONTNEED) == 0 &&
           finds({pages(2, 3), pages(4, 5)}) && map(1, 1) && !changes(pages(1, 5));
  munmap(memory, 6 * page);
  return passes;
}

bool WriteTracker::watch(Range mapping) const {
  uffdio_register request{range_of(mapping), UFFDIO_REGISTER_MODE_WP};
  return control(faults_, UFFDIO_REGISTER, &request) == 0;
}

void WriteTracker::unwatch(Range mapping) const {
  uffdio_range request = range_of(mapping);
  control(faults_, UFFDIO_UNREGISTER, &request);
}

bool WriteTracker::is_watched(Index page) const {
  std::array<Region, 1> found{};
  Scan scan({page, page + getpagesize()}, found, watched, 0);
  return control(page_map_, pagemap_scan, &scan) == 1;
}

bool WriteTracker::arm(Range pages) const {
  uffdio_writeprotect request{range_of(pages), UFFDIO_WRITEPROTECT_MODE_WP};
  return control(faults_, UFFDIO_WRITEPROTECT, &request) == 0;
}

void WriteTracker::disarm(Range pages) const {
  uffdio_writeprotect request{range_of(pages), 0};
  control(faults_, UFFDIO_WRITEPROTECT, &request);
}

// A page that is merely not written may have been dropped, unmapped, or changed through another mapping. So
// the scan lists the pages that are sound, and all else has changed. The kernel takes pages away for a moment
// as it compacts memory. Reading waits for those, and then they get a second look.
std::optional<std::vector<Range>> WriteTracker::changes(Range pages, Index* small_page_bytes,
                                                        bool is_second_look) const noexcept try {
  std::vector<Range> changed;
  std::array<Region, 64> sound{};
  Index known = pages.begin;
  for (int count = sound.size(); count == std::ssize(sound) && known < pages.end;) {
    Scan scan({known, pages.end}, sound, watched, written | of_a_file);
    scan.any_of = is_second_look ? present : present | away;
    count = control(page_map_, pagemap_scan, &scan);
    if (count < 0) return {};
    for (const Region& region : std::span(sound).first(count)) {
      if (region.begin > known) changed.push_back({known, region.begin});
      known = region.end;
      if ((region.categories & present) == 0) {
        bring_in({region.begin, region.end});
        const auto more = changes({region.begin, region.end}, small_page_bytes, true);
        if (!more) return {};
        changed.insert(changed.end(), more->begin(), more->end());
      } else if (small_page_bytes != nullptr && (region.categories & huge) == 0) {
        *small_page_bytes += region.end - region.begin;
      }
    }
  }
  if (known < pages.end) changed.push_back({known, pages.end});
  return changed;
} catch (const std::bad_alloc&) {
  return {};
}

bool bring_in(Range pages) {
  constexpr int populate_for_reading = 22;  // Older headers lack MADV_POPULATE_READ.
  return madvise(bytes_at(pages.begin), pages.size(), populate_for_reading) == 0;
}

}  // namespace offblas
