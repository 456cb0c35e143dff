// The report at exit. It is written by the front, so that it exists even where the engine never loaded.
#pragma once

#include "offload/front/process.hpp"

namespace offblas {

// Makes a relative path absolute, since the program may change its directory before it exits.
void anchor_report_path(Settings::Text& destination);

void write_report(const Process& process);

}  // namespace offblas
