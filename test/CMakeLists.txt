find_package(GTest REQUIRED)
set(system_libraries /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set(REFERENCE_BLAS ${system_libraries}/blas/libblas.so.3 CACHE FILEPATH "Reference BLAS 3.11, the tests' oracle")
set(TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest and NumPy")
add_compile_options(-O1)

# Tests keep away from the user's tuning files, and share compiled kernels with each other. PoCL would
# compile each of those a second time, for its work-group size. OpenBLAS's idle threads would spin on the cores
# that the other tests need.
function(offblas_test name)
  cmake_parse_arguments(TEST "" "CONFIGURATIONS" "COMMAND;ENVIRONMENT" ${ARGN})
  add_test(NAME ${name} COMMAND ${TEST_COMMAND} CONFIGURATIONS ${TEST_CONFIGURATIONS})
  set(environment
      XDG_CONFIG_HOME=${CMAKE_BINARY_DIR}/test/config XDG_CACHE_HOME=${CMAKE_BINARY_DIR}/test/kernels PYTHONDONTWRITEBYTECODE=1 POCL_WORK_GROUP_SPECIALIZATION=0
      OPENBLAS_THREAD_TIMEOUT=4 BUILD_DIRECTORY=${CMAKE_BINARY_DIR} REFERENCE_BLAS=${REFERENCE_BLAS} ${TEST_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 3600)
endfunction()

# Further arguments add to the environment, up to CONFIGURATIONS.
function(python_test name file)
  offblas_test(${name} COMMAND ${TEST_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file}
               ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/test ${ARGN})
endfunction()

# The cases that the expression chooses, as pytest's -k does, make a long test of their own.
function(python_test_in_two name long_name file expression)
  python_test(${name} ${file} "PYTEST_ADDOPTS=-k 'not (${expression})'")
  python_test(${long_name} ${file} "PYTEST_ADDOPTS=-k '${expression}'" CONFIGURATIONS long)
endfunction()

add_subdirectory(routines)
add_subdirectory(cache)
add_subdirectory(drivers)
add_subdirectory(lapack)
add_subdirectory(programs)
add_subdirectory(routing)
add_subdirectory(stress)
add_subdirectory(unit)
if(CMAKE_CROSSCOMPILING)
  add_subdirectory(aarch64)
endif()
