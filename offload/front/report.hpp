// The report. The front has it, so that it exists even where the engine never loaded, and so does `offblas
// run`.
#pragma once

#include <cstdio>

#include "offload/front/record.hpp"
#include "offload/front/settings.hpp"

namespace offblas {

// docs/report.md describes both.
void print_json(std::FILE* file, const Record& record);
void print_table(std::FILE* file, const Record& record);

// Why no call can run on a device, and the cure. Null for a route that is no such obstacle.
const char* explanation_of(Route route);

// The stream of a destination that gets the table. Null for a path.
std::FILE* stream_named(const Settings::Text& destination);

// Makes a relative path absolute, since the program may change its directory before it exits.
void anchor_report_path(Settings::Text& destination);

// Fills in the process id and the rank.
void expand_report_path(const Settings::Text& pattern, const Record& record, Settings::Text& path);

// The table for a stream, and otherwise JSON.
void write_report(const Record& record, const Settings::Text& destination);

}  // namespace offblas
