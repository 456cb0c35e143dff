set(in_double "(failures or -d- or -z-) and not emulated and not (reference_does and cblas-z)")
python_test_in_two(lapack.blas_and_cblas_testers lapack.blas_and_cblas_testers_in_other_precisions test_blas_testers.py
                   "not (${in_double})")

add_library(guarded_call MODULE guarded_call.cpp)

foreach(topic factorisations solvers spectra)
  python_test_in_two(lapack.${topic} lapack.${topic}_in_single test_${topic}.py "(-s- or -c- or longer_than_the_ring)")
endforeach()
python_test_in_two(lapack.schur lapack.schur_in_other_precisions test_schur.py
                   "single or large or (complex and not bounds)")
python_test_in_two(lapack.larger_than_the_device lapack.larger_than_the_device_in_other_precisions test_streaming.py
                   "single or complex")
python_test_in_two(lapack.arguments lapack.arguments_in_single_and_counted test_arguments.py
                   "device_too[s] or device_too[c] or counting")
python_test_in_two(lapack.digits lapack.digits_in_other_precisions_and_large test_digits.py
                   "single or complex or large_matrices")
python_test(lapack.linear_models test_linear_models.py)
python_test(lapack.under_oclgrind test_oclgrind.py CONFIGURATIONS long)

set(netlib ${TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/netlib.py)
set(preloaded ${netlib} --preload $<TARGET_FILE:offblas> --most-misses 0)
offblas_test(lapack.linear_equations_in_double COMMAND ${preloaded} --only "^d[.]lin")
offblas_test(lapack.linear_equations COMMAND ${preloaded} --only "[.]lin" CONFIGURATIONS long)
offblas_test(lapack.linear_equations_of_every_size COMMAND ${preloaded} --lapack-only --only "[.]lin" CONFIGURATIONS long)
offblas_test(lapack.linear_equations_emulated COMMAND ${preloaded} --emulated --only "^d[.]lin" CONFIGURATIONS long)

set(drivers "[.](nep|ed|ec|gd|sep|se2|sg|svd)$")
offblas_test(lapack.spectral_drivers COMMAND ${preloaded} --lapack-only --only ${drivers} CONFIGURATIONS long)

set(suite ${netlib} $<TARGET_FILE:blas>)
offblas_test(lapack.whole_suite COMMAND ${suite} CONFIGURATIONS long) # For `ctest -C long`.
