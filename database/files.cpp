// File access with descriptors that close on exec, since the process is not ours.
#include "database/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace offblas {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

using File = std::unique_ptr<std::FILE, CloseFile>;

fs::path xdg_directory(char* const* environment, const char* variable, const char* under_home) {
  const auto absolute = [&](const char* name) {
    const char* value = getauxval(AT_SECURE) == 0 ? variable_in(environment, name) : nullptr;
    return value != nullptr && value[0] == '/' ? fs::path(value) : fs::path();
  };
  if (const fs::path base = absolute(variable); !base.empty()) return base / "offblas";
  if (const fs::path home = absolute("HOME"); !home.empty()) return home / under_home / "offblas";
  return {};
}

}  // namespace

fs::path tuning_directory(char* const* environment) {
  return xdg_directory(environment, "XDG_CONFIG_HOME", ".config");
}
fs::path kernel_cache_directory(char* const* environment) {
  return xdg_directory(environment, "XDG_CACHE_HOME", ".cache");
}

const char* variable_in(char* const* environment, std::string_view name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
      return *environment + name.size() + 1;
  }
  return nullptr;
}

bool prepare_private(const fs::path& directory) {
  std::error_code checked_below;
  fs::create_directories(directory.parent_path(), checked_below);
  mkdir(directory.c_str(), S_IRWXU);
  struct stat status {};
  return stat(directory.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string digest(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(text));
}

std::vector<fs::path> files_in(const fs::path& directory, const char* pattern) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
  std::vector<fs::path> paths;
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (fnmatch(pattern, entry->d_name, 0) == 0) paths.push_back(directory / entry->d_name);
  }
  std::ranges::sort(paths);
  return paths;
}

std::string read_file(const fs::path& path, size_t most_bytes) {
  if (!fs::is_regular_file(path)) throw std::invalid_argument("it is missing, or not a regular file");
  const File file(std::fopen(path.c_str(), "re"));
  if (!file) throw std::system_error(errno, std::generic_category());
  std::string contents;
  std::array<char, 4096> chunk{};
  while (const size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (contents.append(chunk.data(), size).size() > most_bytes)
      throw std::invalid_argument(fmt::format("it is larger than {} MiB", most_bytes >> 20));
  }
  return contents;
}

static void replace(const fs::path& path, std::string_view contents, bool is_durable) {
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), path.string());
  const File file(fdopen(descriptor, "w"));
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0 || (is_durable && fsync(descriptor) != 0) ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int error = errno;
    unlink(draft.c_str());
    throw std::system_error(error, std::generic_category(), path.string());
  }
}

void replace_file(const fs::path& path, std::string_view contents) { replace(path, contents, true); }

void replace_in_cache(const fs::path& path, std::string_view contents) {
  constexpr std::chrono::hours life_of_a_draft(1);
  replace(path, contents, false);
  for (const fs::path& draft : files_in(path.parent_path(), "*.*.??????")) {
    std::error_code gone;
    if (fs::last_write_time(draft, gone) < fs::file_time_type::clock::now() - life_of_a_draft && !gone)
      fs::remove(draft, gone);
  }
}

}  // namespace offblas
