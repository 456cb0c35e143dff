set(in_double "(failures or -d- or -z-) and not emulated and not (reference_does and cblas-z)")
python_test(lapack.blas_and_cblas_testers test_blas_testers.py "PYTEST_ADDOPTS=-k '${in_double}'")
python_test(lapack.blas_and_cblas_testers_in_other_precisions test_blas_testers.py "PYTEST_ADDOPTS=-k 'not (${in_double})'"
            CONFIGURATIONS long)

add_library(guarded_call MODULE guarded_call.cpp)

set(single_or_slow "-s- or -c- or longer_than_the_ring")
foreach(topic factorisations solvers spectra)
  python_test(lapack.${topic} test_${topic}.py "PYTEST_ADDOPTS=-k 'not (${single_or_slow})'")
  python_test(lapack.${topic}_in_single test_${topic}.py "PYTEST_ADDOPTS=-k '(${single_or_slow})'" CONFIGURATIONS long)
endforeach()
set(long_ones "single or large or (complex and not bounds)")
python_test(lapack.schur test_schur.py "PYTEST_ADDOPTS=-k 'not (${long_ones})'")
python_test(lapack.schur_in_other_precisions test_schur.py "PYTEST_ADDOPTS=-k '${long_ones}'" CONFIGURATIONS long)
python_test(lapack.larger_than_the_device test_streaming.py "PYTEST_ADDOPTS=-k 'not (single or complex)'")
python_test(lapack.larger_than_the_device_in_other_precisions test_streaming.py "PYTEST_ADDOPTS=-k 'single or complex'"
            CONFIGURATIONS long)
python_test(lapack.arguments test_arguments.py "PYTEST_ADDOPTS=-k 'not device_too[c]'")
python_test(lapack.arguments_in_single_complex test_arguments.py "PYTEST_ADDOPTS=-k device_too[c]" CONFIGURATIONS long)
set(long_ones "single or complex or large_matrices")
python_test(lapack.digits test_digits.py "PYTEST_ADDOPTS=-k 'not (${long_ones})'")
python_test(lapack.digits_in_other_precisions_and_large test_digits.py "PYTEST_ADDOPTS=-k '${long_ones}'" CONFIGURATIONS long)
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
