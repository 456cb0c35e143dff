file(GLOB sources CONFIGURE_DEPENDS *.cl)
embed(${CMAKE_CURRENT_BINARY_DIR}/kernel_sources.cpp kernels/sources.hpp kernel_sources ${sources})
add_library(kernels STATIC kernel_sources.cpp)
