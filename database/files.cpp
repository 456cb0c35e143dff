// File access with descriptors that close on exec, since the process is not ours.
#include "database/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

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

fs::path xdg_directory(const char* variable, const char* under_home) {
  const auto absolute = [](const char* name) {
    const char* value = secure_getenv(name);
    return value != nullptr && value[0] == '/' ? fs::path(value) : fs::path();
  };
  if (const fs::path base = absolute(variable); !base.empty()) return base / "offblas";
  if (const fs::path home = absolute("HOME"); !home.empty()) return home / under_home / "offblas";
  return {};
}

}  // namespace

fs::path tuning_directory() { return xdg_directory("XDG_CONFIG_HOME", ".config"); }
fs::path kernel_cache_directory() { return xdg_directory("XDG_CACHE_HOME", ".cache"); }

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

void replace_file(const fs::path& path, std::string_view contents) {
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), path.string());
  const File file(fdopen(descriptor, "w"));
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0 || fsync(descriptor) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    const int error = errno;
    unlink(draft.c_str());
    throw std::system_error(error, std::generic_category(), path.string());
  }
}

}  // namespace offblas
