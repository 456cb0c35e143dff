find_package(OpenMP REQUIRED COMPONENTS CXX)
add_library(failing_opencl MODULE failing_opencl.cpp)
add_library(failing_malloc MODULE failing_malloc.cpp)
add_executable(guest guest.cpp)
target_link_libraries(guest PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

foreach(topic device_faults devices files first_run guest host_memory host_signals start vetting worker)
  python_test(stress.${topic} test_${topic}.py)
endforeach()
python_test(stress.soak test_soak.py::test_mixed_calls_are_all_right)
python_test(stress.far_offsets test_size.py::test_columns_that_lie_far_apart)

python_test(stress.five_minute_soak test_soak.py::test_memory_is_flat_for_five_minutes_beside_another_process
            CONFIGURATIONS long)
python_test(stress.every_call_fails test_device_faults.py FAULT_STRIDE=1 CONFIGURATIONS long)
python_test(stress.two_hundred_runs test_guest.py RUNS=200 CONFIGURATIONS long)
set_tests_properties(stress.every_call_fails PROPERTIES TIMEOUT 14400)
