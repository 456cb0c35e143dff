// Starting a process that the program never notices.
#pragma once

#include <filesystem>

namespace offblas {

// It has `file` as its only descriptor, and the worker's lock on that. It has a session of its own, no
// preload, and every signal blocked. `wait` does not see it, and no fork handler runs. Throws
// std::system_error.
void spawn_worker(const std::filesystem::path& program, int file, char* const* environment);

}  // namespace offblas
