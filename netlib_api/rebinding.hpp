// Putting the preload in front of a program that started without it.
#pragma once

#include "netlib_api/libraries.hpp"

namespace offblas {

// Points the loaded libraries' imports of our routines at us, and joins the global scope for later libraries.
// Slots are never put back: in `cpu` mode each call goes on to where its slot pointed.
void rebind_imports();

// The library that the caller's import of `symbol` was bound to, if we have changed that. With no caller, any
// importer's.
Library library_before_rebinding(const char* symbol, const void* caller);

}  // namespace offblas
