// Which libraries give the names of our extensions the arguments that we do.
#pragma once

#include <string_view>

#include "netlib_api/libraries.hpp"

namespace offblas {

// Whether the library's definition of `name`, which is a spelling of `routine`, is known to.
bool shares_our_signature(const Library& library, std::string_view routine, const char* name,
                          Flavour flavour);

}  // namespace offblas
