// `offblas run`: starting a program under the preload.
#pragma once

#include <filesystem>

namespace offblas {

// `arguments` begins at the word "run". Returns only if the program could not be started, or was waited for.
int run_program(const std::filesystem::path& preload, int count, char** arguments);

}  // namespace offblas
