add_library(core STATIC ../driver/choice.cpp lapack/cholesky.cpp ../driver/opencl/compiler.cpp device.cpp blas/elementwise.cpp blas/gemm.cpp lapack/inverse.cpp lapack/lapack.cpp lapack/lu.cpp lapack/panel.cpp
                        blas/prepare.cpp blas/product.cpp lapack/qr.cpp queue.cpp ../driver/opencl/survey.cpp blas/triangular.cpp)
target_link_libraries(core PUBLIC kernels database OpenCL::OpenCL)
