# For find_package(offblas): offblas::blas is libblas.so.3 and its headers.
if(NOT TARGET offblas::blas)
  get_filename_component(_offblas_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH) # /lib may be a link to /usr/lib.
  get_filename_component(_offblas_prefix "${_offblas_prefix}/../../.." ABSOLUTE)
  add_library(offblas::blas SHARED IMPORTED)
  # Installing a program drops CMake's own run path, and the loader would then find the system's libblas.so.3.
  set_target_properties(
    offblas::blas
    PROPERTIES IMPORTED_LOCATION "${_offblas_prefix}/lib/offblas/libblas.so.3"
               IMPORTED_SONAME libblas.so.3
               INTERFACE_INCLUDE_DIRECTORIES "${_offblas_prefix}/include;${_offblas_prefix}/include/offblas"
               INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_offblas_prefix}/lib/offblas")
  unset(_offblas_prefix)
endif()
