// The user's files: where they live, and reading and replacing them whole.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace offblas {

// Both are empty where there is no home, and in a set-uid program.
std::filesystem::path tuning_directory(char* const* environment = environ);
std::filesystem::path kernel_cache_directory(char* const* environment = environ);

// As getenv, for any list of NAME=VALUE.
const char* variable_in(char* const* environment, std::string_view name);

// Makes the directory if need be. Returns whether nobody else can write to it: the cache holds code.
bool prepare_private(const std::filesystem::path& directory);

// Sixteen letters that stand for the text in a file's name.
std::string digest(std::string_view text);

// Those whose names match a shell pattern, in order; none if the directory cannot be read. std::filesystem's
// iterator ends the process when memory runs out.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& directory, const char* pattern);

// Throws std::exception if the file cannot be read, is not a regular file, or has over `most_bytes`.
std::string read_file(const std::filesystem::path& path, size_t most_bytes);

// Readers see the old contents or the new, never a mixture. The file is private to its owner.
// A process that is killed meanwhile leaves a draft, named as the file is with a suffix.
void replace_file(const std::filesystem::path& path, std::string_view contents);

// The same for a file whose readers check it, so it does not wait for the disk. Abandoned drafts are removed.
void replace_in_cache(const std::filesystem::path& path, std::string_view contents);

}  // namespace offblas
