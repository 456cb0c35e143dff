add_executable(write_sources EXCLUDE_FROM_ALL write_sources.cpp)
target_link_libraries(write_sources PRIVATE core)

python_test(drivers.intel_cpu test_intel_cpu.py CONFIGURATIONS long)
python_test(drivers.compilers test_compilers.py CONFIGURATIONS compilers) # For scripts/compile-for-gpus.
