// `offblas merge`: adds users' tuning files to a source tree's database.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "database/database.hpp"
#include "database/derive.hpp"
#include "database/files.hpp"

namespace offblas {
namespace {

namespace fs = std::filesystem;

Sheet read_or_explain(const fs::path& path) try {
  return read_sheet(path);
} catch (const std::exception& error) {
  throw std::runtime_error(fmt::format("{}: {}", path.string(), error.what()));
}

}  // namespace

int merge(const std::vector<fs::path>& files, const fs::path& directory) {
  std::vector<fs::path> paths;
  for (const auto& file : fs::directory_iterator(directory)) {
    if (file.path().extension() == ".json") paths.push_back(file.path());
  }
  std::ranges::sort(paths);
  std::vector<Sheet> sheets(paths.size());
  std::ranges::transform(paths, sheets.begin(), read_or_explain);
  const std::vector<Sheet> before = sheets;

  for (const fs::path& file : files) {
    const Sheet news = read_or_explain(file);
    if (level_of(news.device) != Level::device)
      throw std::runtime_error(file.string() + ": it names no device");
    auto sheet = std::ranges::find(sheets, lower_case(news.device.name),
                                   [](const Sheet& each) { return lower_case(each.device.name); });
    if (sheet == sheets.end()) sheet = sheets.insert(sheet, {news.device, {}, {}});
    overlay(*sheet, news);
  }
  derive_defaults(sheets);

  for (size_t i = 0; i < sheets.size(); ++i) {
    if (i < before.size() && sheets[i] == before[i]) continue;
    const fs::path path = i < paths.size() ? paths[i] : directory / file_name_for(sheets[i].device);
    replace_file(path, format_sheet(sheets[i]));
    fs::permissions(path, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
    fmt::print("Wrote {}\n", path.string());
  }
  return 0;
}

}  // namespace offblas
