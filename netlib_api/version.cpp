// Both fronts export this, which is also how one recognises the other.
extern "C" [[gnu::visibility("default")]] const char* offblas_version() { return OFFBLAS_VERSION; }
