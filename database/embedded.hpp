// Files that the build embeds, by name.
#pragma once

#include <map>
#include <string_view>

namespace offblas {

using EmbeddedFiles = std::map<std::string_view, std::string_view>;

// The contents of database/devices/.
const EmbeddedFiles& shipped_sheets();

}  // namespace offblas
