// The tuner's side that touches the device: building, checking and timing one candidate.
#pragma once

#include "cli/worker.hpp"
#include "database/database.hpp"
#include "driver/opencl/survey.hpp"

namespace offblas {

// Answers these requests:
//   {"do": "describe"}                                      the device
//   {"do": "build", "sheet": text}                          makes the sheet's one entry the candidate
//   {"do": "time"}                                          {"seconds", "rate"} of the candidate, if it is
//   right
//   {"do": "link", "chunk_kib": n, "copy_threads": n}       {"bytes_per_second", "latency_seconds"}
Worker::Handler open_trials(std::vector<Source> sources);

}  // namespace offblas
