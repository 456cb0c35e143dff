add_library(hide_blas MODULE hide_blas.cpp)
add_library(failing_opencl MODULE failing_opencl.cpp)
foreach(topic command device_failure layers libblas numpy run settings)
  python_test(programs.${topic} test_${topic}.py)
endforeach()

# Other people's programs and tools.
foreach(topic hosts packages python)
  python_test(programs.${topic} test_${topic}.py)
endforeach()
foreach(topic clone conda)
  python_test(programs.${topic} test_${topic}.py CONFIGURATIONS long)
endforeach()
