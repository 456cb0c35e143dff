add_library(hide_blas MODULE hide_blas.cpp)
add_library(mend_pdlacon MODULE mend_pdlacon.cpp)
foreach(topic command control layers libblas names numpy own_libraries report run settings)
  python_test(programs.${topic} test_${topic}.py)
endforeach()

python_test_in_two(programs.stacks programs.stacks_in_single_and_wide test_stacks.py "float32 or complex64 or slow")

# Other people's programs and tools.
foreach(topic hosts mpi packages python)
  python_test(programs.${topic} test_${topic}.py)
endforeach()
python_test_in_two(programs.newest programs.newest_suite_on_the_device test_newest.py own_tests_pass_on_the_device)
set_tests_properties(programs.newest programs.newest_suite_on_the_device PROPERTIES RESOURCE_LOCK newest_environment)
set_tests_properties(programs.mpi PROPERTIES PROCESSORS 2) # Its ranks spin while they wait.
foreach(topic clone conda julia other_packages their_suites wheel)
  python_test(programs.${topic} test_${topic}.py CONFIGURATIONS long)
endforeach()
