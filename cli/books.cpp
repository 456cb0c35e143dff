// The file lasts as long as the launcher, which is why it needs no name and no cleaning up.
#include "cli/books.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <memory>
#include <random>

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

Books::Books(const Settings::Text& report)
    : file_(memfd_create(fmt::format("offblas-ledger-{:x}", std::random_device()()).c_str(), MFD_CLOEXEC)),
      ledger_(static_cast<Ledger*>(mapped(file_, 0, sizeof(Ledger)))) {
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

void Books::close() {
  if (ledger_ == nullptr) return;
  ledger_->is_closed = true;
  const Settings::Text& pattern = ledger_->report;
  std::map<std::string, std::vector<Index>> slots_by_path;
  const auto with_record = [&](Index slot, auto&& visit) {
    void* record = mapped(file_, Ledger::offset_of(slot), sizeof(Record));
    visit(*static_cast<const Record*>(record));
    munmap(record, sizeof(Record));
  };
  for (Index slot = 0; slot < std::min(ledger_->taken.load(), ledger_->slots); ++slot) {
    with_record(slot, [&](const Record& record) {
      Settings::Text path{};
      if (!is_stderr(pattern)) expand_report_path(pattern, record, path);
      if (record.processes > 0) slots_by_path[path.data()].push_back(slot);
    });
  }
  // Ranks keep their own files, and the path itself gets the whole job.
  if (const auto all = slots_by_path.find(pattern.data()); all != slots_by_path.end()) {
    for (const auto& [path, slots] : slots_by_path) {
      if (path != all->first) all->second.insert(all->second.end(), slots.begin(), slots.end());
    }
  }
  const bool is_for_each_process = std::strstr(pattern.data(), "%p") != nullptr;
  for (const auto& [path, slots] : slots_by_path) {
    const auto sum = std::make_unique<Record>();
    for (const Index slot : slots) with_record(slot, [&](const Record& record) { sum->add(record); });
    if (!is_for_each_process) {
      sum->began = began_;
      sum->ended = seconds_since_boot();
    }
    write_report(*sum, pattern);
  }
  if (slots_by_path.empty() && is_stderr(pattern)) {
    std::fputs(
        "offblas: no BLAS call was seen. The program made none, has its BLAS linked in statically, or "
        "called\n"
        "only routines that offblas does not take.\n",
        stderr);
  }
}

}  // namespace offblas
