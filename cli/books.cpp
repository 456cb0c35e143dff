// The file lasts as long as the launcher, which is why it needs no name and no cleaning up.
#include "cli/books.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <utility>

#include "offload/front/report.hpp"

namespace offblas {
namespace {

constexpr Index most_processes = 1 << 20;

void* mapped(int file, Index offset, size_t bytes) {
  void* part = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  if (part == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "keeping the report's counts");
  return part;
}

}  // namespace

Books::Books(const Settings::Text& report, bool adds_a_table)
    : file_(memfd_create(fmt::format("offblas-ledger-{:x}", std::random_device()()).c_str(), MFD_CLOEXEC)),
      ledger_(static_cast<Ledger*>(mapped(file_, 0, sizeof(Ledger)))),
      adds_a_table_(adds_a_table) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const auto bytes = static_cast<Index>(std::min<rlim_t>(limit.rlim_cur, Ledger::offset_of(most_processes)));
  if (bytes < Ledger::offset_of(0) || ftruncate(file_, bytes) != 0) {
    ledger_ = nullptr;  // Each process reports for itself.
    return;
  }
  ledger_->slots = bytes / Ledger::slot_bytes - 1;
  ledger_->report = report;
  anchor_report_path(ledger_->report);
  const std::string path =
      fmt::format("/proc/{}/fd/{}", std::filesystem::read_symlink("/proc/self").string(), file_);
  setenv("OFFBLAS_REPORT", ledger_->report.data(), 1);
  setenv(ledger_variable, (path + " " + std::filesystem::read_symlink(path).string()).c_str(), 1);
}

// Some sandboxes drop the lock early, and in another namespace the number may be no process's.
bool Books::has_ended(Index number, const Record& record) const {
  flock lock = Ledger::lock_at(Ledger::offset_of(number), F_WRLCK);
  return record.processes > 0 && kill(record.process_id, 0) != 0 && errno == ESRCH &&
         fcntl(file_, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

// Ranks keep their own files, and the path itself gets the whole job.
void Books::add_up(const Record& record) {
  whole_->add(record);
  const Settings::Text& pattern = ledger_->report;
  Settings::Text path = pattern;
  if (stream_named(pattern) == nullptr) expand_report_path(pattern, record, path = {});
  if (std::string_view(path.data()) == pattern.data()) {
    has_a_path_for_the_whole_ = true;
  } else if (std::strstr(pattern.data(), "%p") != nullptr) {
    const auto own = std::make_unique<Record>();
    own->add(record);
    write_report(*own, pattern);
  } else {
    parts_[path.data()].add(record);
  }
}

// Within so short a time, processes that were each busy for part of it are taken to have been so
// independently.
void Books::update() {
  if (ledger_ == nullptr) return;
  for (; slots_seen_ < std::min(ledger_->taken.load(), ledger_->slots); ++slots_seen_)
    open_slots_[slots_seen_] = {
        static_cast<Record*>(mapped(file_, Ledger::offset_of(slots_seen_), sizeof(Record)))};
  const Index now = nanoseconds_now();
  const auto interval = static_cast<double>(std::max(now - std::exchange(last_update_, now), Index{1}));
  double idle_share = 1;
  for (auto next = open_slots_.begin(); next != open_slots_.end();) {
    const auto current = next++;
    auto& [number, slot] = *current;
    const Index busy = slot.record->activity.busy_nanoseconds(now);
    idle_share *=
        1 - std::clamp(static_cast<double>(busy - std::exchange(slot.busy_nanoseconds, busy)) / interval, 0.0,
                       1.0);
    if (!has_ended(number, *slot.record)) continue;
    add_up(*slot.record);
    munmap(const_cast<Record*>(slot.record), sizeof(Record));
    fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, Ledger::offset_of(number),
              Ledger::slot_bytes);
    open_slots_.erase(current);
  }
  busy_nanoseconds_ += static_cast<Index>((1 - idle_share) * interval);
}

void Books::write(Record& sum, const Settings::Text& destination) const {
  sum.began = began_;
  sum.ended = seconds_since_boot();
  if (sum.processes > 1) sum.limit_busy_time(busy_nanoseconds_);
  write_report(sum, destination);
}

void Books::close() {
  if (ledger_ == nullptr) return;
  ledger_->is_closed = true;
  update();
  for (const auto& [number, slot] : open_slots_) {
    if (slot.record->processes > 0) add_up(*slot.record);
  }
  for (auto& [path, sum] : parts_) write(sum, ledger_->report);
  if (has_a_path_for_the_whole_) write(*whole_, ledger_->report);
  if (adds_a_table_ && whole_->processes > 0) write(*whole_, {"stderr"});
  if (whole_->processes == 0 && (adds_a_table_ || stream_named(ledger_->report) != nullptr))
    std::fputs(
        "offblas: no BLAS call was seen, so it could see into none of the run; docs/unseen.md says why that "
        "can be.\n",
        stderr);
}

}  // namespace offblas
