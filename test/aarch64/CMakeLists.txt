# For scripts/test-aarch64. Checking a large result takes minutes under the emulator, so this is a part of the LAPACK tests.
set(lapack ../lapack/test_)
python_test(aarch64.factorisations ${lapack}factorisations.py "PYTEST_ADDOPTS=-k 'lu-d-64 or qr-d or spelling'")
python_test(aarch64.spectra ${lapack}spectra.py "PYTEST_ADDOPTS=-k 'eigen_options-z or svd_options-d-32'")
python_test(aarch64.schur ${lapack}schur.py "PYTEST_ADDOPTS=-k '64_bit or singular_and_special'")
python_test(aarch64.enable ../programs/test_python.py "PYTEST_ADDOPTS=-k debians_packages" POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)
