cmake_minimum_required(VERSION 3.22)
project(offblas VERSION 0.1.0 DESCRIPTION "A drop-in BLAS that runs on OpenCL devices" LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(OFFBLAS_LOADER_LICENCE "" CACHE FILEPATH "The OpenCL loader's licence, to install the two with the product")

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(CLI11 REQUIRED)

if(NOT CMAKE_LIBRARY_ARCHITECTURE) # A compiler that is not Debian's may still be building for it.
  set(CMAKE_LIBRARY_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
endif()

string(REPLACE "." "_" version_tag "${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_compile_options(-ffp-contract=off) # Host code rounds alike on every processor.
add_compile_definitions(OFFBLAS_VERSION="${PROJECT_VERSION}" OFFBLAS_VERSION_TAG="${version_tag}"
                        OFFBLAS_ENGINE_FILE="liboffblas_engine.so" OFFBLAS_WORKER_FILE="offblas-worker"
                        OFFBLAS_MULTIARCH="${CMAKE_LIBRARY_ARCHITECTURE}")
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

# A source file that holds the given files, for FUNCTION in HEADER to return.
function(embed output header function)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${ARGN}" -DOUTPUT=${output} -DHEADER=${header} -DFUNCTION=${function} -P
            ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
endfunction()

# For the code of the fronts, which must need neither libstdc++ nor anything at load time.
function(front_code target)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -U_GLIBCXX_ASSERTIONS)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    target_compile_options(${target} PRIVATE -mno-outline-atomics) # Those choose their instructions at load time.
  endif()
endfunction()

# The build tree has the layout of an installation. Libraries are never unloaded: threads run their code.
function(product_library target directory version_script)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory}
                                             LINK_DEPENDS ${version_script} SKIP_BUILD_RPATH ON)
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script} LINKER:-z,nodelete
                      LINKER:--no-undefined)
  install(TARGETS ${target} LIBRARY DESTINATION ${directory})
endfunction()

# From the bottom up: a folder includes only from those before it.
foreach(folder database kernels driver core host_cache offload netlib_api cli)
  add_subdirectory(${folder})
endforeach()
if(NOT SKBUILD)
  add_subdirectory(bench)
endif()
add_subdirectory(packaging)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
