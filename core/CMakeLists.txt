add_library(
  core STATIC
  device.cpp queue.cpp
  blas/elementwise.cpp blas/gemm.cpp blas/prepare.cpp blas/product.cpp blas/triangular.cpp
  lapack/cholesky.cpp lapack/inverse.cpp lapack/lapack.cpp lapack/lu.cpp lapack/panel.cpp lapack/qr.cpp)
target_link_libraries(core PUBLIC kernels driver)
