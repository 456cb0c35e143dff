// The launcher's side of the ledger: opening it for a program, and adding it up when that has ended.
#pragma once

#include "offload/front/ledger.hpp"

namespace offblas {

class Books {
 public:
  // Tells the environment. `report` is as OFFBLAS_REPORT has it.
  explicit Books(const Settings::Text& report);

  // Writes one report for each destination: the sum of the processes that it stands for.
  void close();

 private:
  int file_;
  Ledger* ledger_;
  double began_ = seconds_since_boot();
};

}  // namespace offblas
