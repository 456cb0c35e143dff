// A process's side of the ledger. It keeps no descriptor.
#include "offload/front/ledger.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace offblas {
namespace {

// On another machine, or in another container, the path may lead to any file at all. So the link is read
// first.
void* map_part(const Settings& settings, Index offset, size_t bytes) {
  auto path = settings.ledger;
  char* space = std::strchr(path.data(), ' ');
  if (space == nullptr) return nullptr;
  *space = '\0';
  decltype(path) target{};
  if (readlink(path.data(), target.data(), target.size() - 1) < 0 ||
      std::strcmp(target.data(), space + 1) != 0)
    return nullptr;
  const int file = open(path.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  // The lock lasts as long as the mapping.
  flock in_use = Ledger::lock_at(offset, F_RDLCK);
  fcntl(file, F_OFD_SETLK, &in_use);
  void* part = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  close(file);
  return part != MAP_FAILED ? part : nullptr;
}

}  // namespace

Ledger* open_ledger(const Settings& settings) {
  auto* ledger = static_cast<Ledger*>(map_part(settings, 0, sizeof(Ledger)));
  if (ledger == nullptr || std::strcmp(ledger->report.data(), settings.report.data()) == 0) return ledger;
  munmap(ledger, sizeof(Ledger));
  return nullptr;
}

Record* take_record(const Settings& settings, Ledger& ledger) {
  const Index slot = ledger.taken++;
  return slot < ledger.slots && !ledger.is_closed
             ? static_cast<Record*>(map_part(settings, Ledger::offset_of(slot), sizeof(Record)))
             : nullptr;
}

}  // namespace offblas
