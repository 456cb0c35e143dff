// What `offblas run --report` prints.
#pragma once

#include <filesystem>
#include <string>

namespace offblas {

// Adds up the JSON reports in a directory, one from each process. `exited` is false if a signal ended the
// program.
std::string summarise_reports(const std::filesystem::path& directory, bool exited);

}  // namespace offblas
