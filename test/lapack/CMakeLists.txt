python_test(lapack.blas_and_cblas_testers test_blas_testers.py)
offblas_test(lapack.whole_suite COMMAND ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/netlib.py $<TARGET_FILE:blas>)
