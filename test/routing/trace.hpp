// A program's calls with their times on both sides, as bench/record.py writes them. Its lines are
//   kind ROUTINE SHAPE ELEMENT THREADS FLOPS BYTES CHAIN_SECONDS SWEPT_BYTES CPU_EFFICIENCY CPU_OVERHEAD
//   call KIND CALLERS REPEATED_BYTES GAP CPU CALM CROWDED
// The last four are in microseconds, and those of the device are with the repeated bytes resident.
#pragma once

#include <istream>
#include <vector>

#include "offload/front/record.hpp"
#include "offload/routing/terms.hpp"

namespace offblas::test {

struct Times {
  double cpu = 0;
  double calm = 0;
  double crowded = 0;
};

struct Trace {
  struct Kind {
    Call call;
    int threads = 0;
    Times mean;
    int count = 0;
  };

  struct Step {
    size_t kind = 0;
    int callers = 1;
    double repeated_bytes = 0;
    double gap = 0;
    Times times;
  };

  Trace(std::string name, std::istream&& text) : name(std::move(name)) {
    for (std::string word; text >> word;) word == "kind" ? read_kind(text) : read_step(text);
    if (!text.eof() || steps.empty()) throw std::runtime_error("cannot read the trace " + this->name);
  }

  std::string name;
  std::vector<Kind> kinds;
  std::vector<Step> steps;

 private:
  void read_kind(std::istream& file) {
    Kind& kind = kinds.emplace_back();
    Call& call = kind.call;
    std::string routine;
    int element = 0;
    file >> routine >> call.shape >> element >> kind.threads >> call.flops >> call.bytes >>
        call.chain_seconds >> call.swept_bytes >> call.cpu_efficiency >> call.cpu_overhead_seconds;
    call.element = static_cast<Element>(element);
    call.library = element + 16 * kind.threads;
    call.routine = key_of(routine) + call.library;
  }

  void read_step(std::istream& file) {
    Step& step = steps.emplace_back();
    file >> step.kind >> step.callers >> step.repeated_bytes >> step.gap;
    step.gap *= 1e-6;
    Kind& kind = kinds.at(step.kind);
    ++kind.count;
    for (const auto side : {&Times::cpu, &Times::calm, &Times::crowded}) {
      file >> step.times.*side;
      step.times.*side *= 1e-6;
      kind.mean.*side += (step.times.*side - kind.mean.*side) / kind.count;
    }
  }
};

}  // namespace offblas::test
