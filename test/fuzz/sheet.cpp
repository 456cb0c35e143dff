// A tuning file is refused with a reason, or is one that can be checked against a device and written back.
#include "database/sheet.hpp"

#include <cstdlib>
#include <stdexcept>

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  offblas::Sheet sheet;
  try {
    sheet = offblas::parse_sheet({data, size});
  } catch (const std::exception&) {
    return 0;
  }
  for (const offblas::Entry& entry : sheet.entries)
    offblas::fits(entry.family, entry.precision, entry.tuning, {});
  if (offblas::parse_sheet(offblas::format_sheet(sheet)).entries.size() != sheet.entries.size()) std::abort();
  return 0;
}
