// Combining sheets: newer measurements over older ones, and defaults from the measured devices.
#pragma once

#include "database/sheet.hpp"

namespace offblas {

// Gives `sheet` the link and entries of `news`, in place of its own for the same family, precision and
// variant.
void overlay(Sheet& sheet, const Sheet& news);

// Updates the architecture and vendor defaults among `sheets`, or adds them, from the devices among them.
void derive_defaults(std::vector<Sheet>& sheets);

}  // namespace offblas
