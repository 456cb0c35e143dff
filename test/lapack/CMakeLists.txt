python_test(lapack.blas_and_cblas_testers test_blas_testers.py)
python_test(lapack.factorisations test_factorisations.py)
python_test(lapack.spectra test_spectra.py)
python_test(lapack.spectra_simulated test_spectra_simulated.py CONFIGURATIONS long)

set(netlib ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/netlib.py)
set(preloaded ${netlib} --preload $<TARGET_FILE:offblas> --most-misses 0)
offblas_test(lapack.linear_equations_in_double COMMAND ${preloaded} --only "^d[.]lin")
offblas_test(lapack.linear_equations COMMAND ${preloaded} --only "[.]lin" CONFIGURATIONS long)

set(drivers "[.](sep|se2|sg|svd)$")
offblas_test(lapack.spectral_drivers COMMAND ${preloaded} --lapack-only --only ${drivers} CONFIGURATIONS long)

set(suite ${netlib} $<TARGET_FILE:blas>)
offblas_test(lapack.whole_suite COMMAND ${suite} CONFIGURATIONS long) # For `ctest -C long`.
