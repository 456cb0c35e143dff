python_test(lapack.blas_and_cblas_testers test_blas_testers.py)

set(suite ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/netlib.py $<TARGET_FILE:blas>)
offblas_test(lapack.double_precision COMMAND ${suite} --only "^d[.]")
offblas_test(lapack.whole_suite COMMAND ${suite} CONFIGURATIONS long) # For `ctest -C long`.
