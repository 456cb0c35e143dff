add_library(
  core STATIC
  device.cpp program_names.cpp queue.cpp rehearsal.cpp
  blas/elementwise.cpp blas/emulated_gemm.cpp blas/gemm.cpp blas/native_gemm.cpp
  blas/product.cpp blas/triangular.cpp
  lapack/algorithm.cpp lapack/cholesky.cpp lapack/inverse.cpp lapack/lu.cpp lapack/panel.cpp lapack/qr.cpp
  lapack/band_solver.cpp lapack/eigen.cpp lapack/merge_plan.cpp lapack/svd.cpp lapack/two_sided.cpp
  lapack/condition.cpp lapack/grading.cpp lapack/hessenberg.cpp lapack/indefinite.cpp lapack/indefinite_factors.cpp
  lapack/linear_model.cpp lapack/out_of_place.cpp lapack/qr_solve.cpp
  lapack/balance.cpp lapack/eigenvectors.cpp lapack/qr_iteration.cpp lapack/schur.cpp lapack/sylvester.cpp
  lapack/fold.cpp lapack/pivoted_cholesky.cpp lapack/pivoted_qr.cpp
  stack/kernels.cpp)
target_link_libraries(core PUBLIC kernels driver)
