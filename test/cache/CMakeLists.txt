add_executable(cache_test allocator_test.cpp blind_spot_test.cpp changes_test.cpp claims_test.cpp
                          model_test.cpp)
target_link_libraries(cache_test PRIVATE host_cache GTest::gtest_main ${CMAKE_DL_LIBS})

set(settings TESTED_BLAS=$<TARGET_FILE:blas> OFFBLAS_REPORT=/dev/null OFFBLAS_MODE=device OFFBLAS_MEMORY=64M)
offblas_test(cache.never_stale COMMAND cache_test --gtest_filter=-*HundredThousand* ENVIRONMENT ${settings})
offblas_test(cache.a_hundred_thousand_operands COMMAND cache_test --gtest_filter=*HundredThousand*
             ENVIRONMENT ${settings} CONFIGURATIONS long)
python_test(cache.resident_routines test_resident_routines.py)
