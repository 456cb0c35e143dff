find_package(OpenMP REQUIRED COMPONENTS CXX)
add_library(failing_opencl MODULE failing_opencl.cpp)
add_library(failing_malloc MODULE failing_malloc.cpp)
add_executable(guest guest.cpp)
target_link_libraries(guest PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

foreach(topic devices files first_run guest host_memory host_signals start worker)
  python_test(stress.${topic} test_${topic}.py)
endforeach()
set(other_faults "any_call and (one_error or memory_stays_out or (larger and memory_runs_short))")
python_test_in_two(stress.device_faults stress.more_device_faults test_device_faults.py
                   "(${other_faults}) or (comes_whole and (sygvd or gelss or gees))")
python_test_in_two(stress.vetting stress.vetting_of_each_family test_vetting.py
                   "(takes_every_call and not (dgemm or dgetrf or dpotrf)) or gemm_few")
# Its cases compile into caches of their own and compute little. PoCL compiles three times as fast this way.
set_property(TEST stress.vetting APPEND PROPERTY ENVIRONMENT POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)

# These often sleep, so they go early, while CI's linters can use the time.
set_tests_properties(stress.device_faults stress.guest stress.start stress.worker PROPERTIES COST 500
                     DEPENDS routines.on_the_device)
# As the last to start, this long one would leave the other cores idle.
set_tests_properties(stress.vetting PROPERTIES COST 400 DEPENDS routines.on_the_device)
python_test(stress.soak test_soak.py::test_mixed_calls_are_all_right)
python_test(stress.far_offsets test_size.py::test_columns_that_lie_far_apart)

python_test(stress.five_minute_soak test_soak.py::test_memory_is_flat_for_five_minutes_beside_another_process
            CONFIGURATIONS long)
python_test(stress.scarce_memory test_scarce_memory.py CONFIGURATIONS long)
python_test(stress.two_hundred_runs test_guest.py RUNS=200 CONFIGURATIONS long)

# A call that is larger than the device makes tens of thousands of calls to it, and each failure needs a new worker.
python_test(stress.every_call_fails test_device_faults.py FAULT_STRIDE=1
            "PYTEST_ADDOPTS=-k 'not larger_than_the_device'" CONFIGURATIONS long)
python_test(stress.every_streamed_call_fails test_device_faults.py FAULT_STRIDE=1
            "PYTEST_ADDOPTS=-k larger_than_the_device" CONFIGURATIONS longest)
set_tests_properties(stress.every_call_fails PROPERTIES TIMEOUT 14400)
set_tests_properties(stress.every_streamed_call_fails PROPERTIES TIMEOUT 172800)
