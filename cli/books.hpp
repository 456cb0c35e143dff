// The launcher's side of the ledger: opening it for a program, following that, and adding it up at the end.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "offload/front/ledger.hpp"

namespace offblas {

class Books {
 public:
  // Tells the environment. `report` is as OFFBLAS_REPORT has it.
  Books(const Settings::Text& report, bool adds_a_table);

  // Notes how busy the processes have been since the last time, and frees the slots of those that have ended.
  void update();

  // Writes one report for each destination: the sum of the processes that it stands for.
  void close();

 private:
  struct Slot {
    const Record* record;
    Index busy_nanoseconds = 0;
  };

  bool has_ended(Index number, const Record& record) const;
  void add_up(const Record& record);
  void write(Record& sum, const Settings::Text& destination) const;

  int file_;
  Ledger* ledger_;
  bool adds_a_table_;
  double began_ = seconds_since_boot();

  Index slots_seen_ = 0;
  std::map<Index, Slot> open_slots_;
  Index last_update_ = nanoseconds_now();
  Index busy_nanoseconds_ = 0;  // With any process in a call.

  std::unique_ptr<Record> whole_ = std::make_unique<Record>();
  bool has_a_path_for_the_whole_ = false;
  std::map<std::string, Record> parts_;  // By path, as for each rank.
};

}  // namespace offblas
