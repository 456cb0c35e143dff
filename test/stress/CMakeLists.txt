find_package(OpenMP REQUIRED COMPONENTS CXX)
add_library(failing_opencl MODULE failing_opencl.cpp)
add_executable(guest guest.cpp)
target_link_libraries(guest PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

foreach(topic device_faults files guest soak)
  python_test(stress.${topic} test_${topic}.py)
endforeach()
python_test(stress.far_offsets test_size.py::test_columns_that_lie_far_apart)

set(pytest ${TEST_PYTHON} -m pytest -q -p no:cacheprovider)
set(path PYTHONPATH=${PROJECT_SOURCE_DIR}/test)
offblas_test(stress.every_call_fails COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_device_faults.py
             ENVIRONMENT ${path} FAULT_STRIDE=1 CONFIGURATIONS long)
offblas_test(stress.two_hundred_runs COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_guest.py
             ENVIRONMENT ${path} RUNS=200 CONFIGURATIONS long)
