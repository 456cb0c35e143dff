add_library(hide_blas MODULE hide_blas.cpp)
add_library(mend_pdlacon MODULE mend_pdlacon.cpp)
foreach(topic command control layers libblas names numpy own_libraries report run settings)
  python_test(programs.${topic} test_${topic}.py)
endforeach()

set(single_or_slow "float32 or complex64 or slow")
python_test(programs.stacks test_stacks.py "PYTEST_ADDOPTS=-k 'not (${single_or_slow})'")
python_test(programs.stacks_in_single_and_wide test_stacks.py "PYTEST_ADDOPTS=-k '(${single_or_slow})'"
            CONFIGURATIONS long)

# Other people's programs and tools.
foreach(topic hosts mpi newest packages python)
  python_test(programs.${topic} test_${topic}.py)
endforeach()
set_tests_properties(programs.mpi PROPERTIES PROCESSORS 2) # Its ranks spin while they wait.
foreach(topic clone conda julia other_packages their_suites wheel)
  python_test(programs.${topic} test_${topic}.py CONFIGURATIONS long)
endforeach()
